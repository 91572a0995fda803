"""Whether reducts and `redundancy` mislead: `python -m benchmarks.redundancy [PART ...]`."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.environments import run_peer
from benchmarks.peers.timing import best_of
from benchmarks.tables import path_of, print_table, read_categories, verdict, workload

RUNS = 100
NOISE = 0.02
RECODES = {"agegrp", "ageq", "kids", "siblings", "religion", "bigregion", "obama", "partners_rc"}


def _labels(random, rows, columns, levels):
    return random.integers(levels, size=(rows, columns))


# Tables of independent columns, from a random generator.
INDEPENDENT = {
    "1,000 x 20, two levels": lambda random: _labels(random, 1000, 20, 2),
    "1,000 x 20, five levels": lambda random: _labels(random, 1000, 20, 5),
    "50 x 20, three levels": lambda random: _labels(random, 50, 20, 3),
    "2,000 x 4, three levels": lambda random: _labels(random, 2000, 4, 3),
    "1,000 x 20, 3% ones": lambda random: random.random((1000, 20)) < 0.03,
    "500 x 12, floats": lambda random: random.normal(size=(500, 12)),
    "300 x 12, each row twice": lambda random: _labels(random, 300, 12, 5).repeat(2, axis=0),
}


def noise():
    def alarms(make, seed):
        table = make(np.random.default_rng(seed))
        target = table[:, 0] > table[:, 0].mean()
        with_target = cs.reduct(table[:, 1:], target).beats_chance
        return with_target, cs.reduct(table).beats_chance, bool(cs.redundancy(table).drop)

    def row(name, make):
        shares = np.mean([alarms(make, seed) for seed in range(RUNS)], axis=0)
        return name, *(f"{share:.0%}" for share in shares), f"5%, {verdict(shares.max() <= 0.05)}"

    headers = ["`beats_chance`, with a target", "without", "`drop` is not empty", "limit"]
    print_table(["independent columns", *headers], (row(*case) for case in INDEPENDENT.items()))


def real():
    def row(name):
        table = cs.read(path_of(name))
        found = cs.reduct(table, table.columns[-1])
        return name, len(found.features), found.beats_chance, f"{found.coverage:.1%}"

    names = "mushroom", "kr-vs-kp", "letter", "splice", "german-credit", "gss-2016"
    print_table(["table", "reduct", "`beats_chance`", "`coverage`"], map(row, names))
    found = cs.redundancy(path_of("gss-2016"), weights="wtssall")
    named = {*found.drop, *(name for names in found.stand_ins.values() for name in names)}
    is_met = set(found.drop) >= RECODES and "zodiac" not in named
    print(f"\ngss-2016 drops {', '.join(found.drop)}: {verdict(is_met)}")


def _plant(random, columns, sources, kind):
    """A function of some columns, with a share of its values replaced at random."""
    codes = tuple(columns[name] for name in sources)
    if kind == "sum":
        values = sum(one.astype(np.int64) for one in codes) % 4
    else:
        values = random.integers(4, size=[one.max() + 1 for one in codes])[codes]
    return np.where(
        random.random(len(values)) < NOISE, random.integers(4, size=len(values)), values
    )


def planted():
    def is_found(rows, size, kind, seed):
        random = np.random.default_rng(seed)
        table = dict(enumerate(_labels(random, rows, 30, 4).T))
        sources = sorted(random.choice(30, size, replace=False).tolist())
        table[30] = _plant(random, table, sources, kind)
        return cs.redundancy(table).stand_ins == {30: sources}

    def row(rows):
        cases = [(size, kind) for size in (2, 3) for kind in ("lookup", "sum")]
        found = ([is_found(rows, *case, seed) for seed in range(RUNS // 2)] for case in cases)
        return f"{rows:,}", *(f"{np.mean(one):.0%}" for one in found)

    headers = ["rows", "lookup of 2", "sum of 2", "lookup of 3", "sum of 3"]
    print_table(headers, map(row, (500, 2000, 20_000)))


def _with_functions(rows, width):
    """`tall`, with its last three columns replaced by functions of one, two and three others."""
    columns, random = workload("tall", rows=rows, width=width)[0], np.random.default_rng(0)
    sources = [3], [6, 7], [2, 9, 10]
    truth = dict(zip(range(width - 3, width), sources, strict=True))
    for column, some in truth.items():
        values = _plant(random, columns, [f"x{at}" for at in some], "lookup")
        columns[f"x{column}"] = values.astype(np.int8)
    return np.stack(list(columns.values())), truth


def speed():
    def row(rows, width, with_peer):
        columns, truth = _with_functions(rows, width)
        seconds, found = best_of(partial(cs.redundancy, dict(enumerate(columns))))
        theirs = None
        if with_peer:
            with TemporaryDirectory() as folder:
                np.save(path := Path(folder) / "table.npy", columns)
                theirs = run_peer("desbordante", "tane.py", path)
        right = sum(found.stand_ins.get(column) == some for column, some in truth.items())
        ours = f"{rows:,} x {width}", seconds, f"{right} of {len(found.drop)}"
        if theirs is None:
            return *ours, None, None
        right = sum([some, column] in theirs["answer"] for column, some in truth.items())
        return *ours, theirs["seconds"], f"{right} of {len(theirs['answer']):,}"

    shapes = (20_000, 20, True), (1_000_000, 50, False), (10_000_000, 50, False)
    headers = [
        "table",
        "`redundancy` (s)",
        "planted, of those found",
        "Tane (s)",
        "planted, of those found",
    ]
    print_table(headers, (row(*shape) for shape in shapes))


def updates():
    def row(name, table):
        target, cut = table.columns[-1], len(table) * 100 // 101
        earlier = cs.reduct(table[:cut], target)
        changes = len(cs.reduct(table, target, start=earlier).came)
        if changes:  # so time the next update, which needs none
            earlier = cs.reduct(table, target, start=earlier)
        calls = [partial(cs.reduct, table, target, start=start) for start in (None, earlier)]
        anew, update = np.min([[best_of(call, 1)[0] for call in calls] for _ in range(5)], axis=0)
        return name, changes, anew, update, f"{anew / update:.1f}x, {verdict(anew >= 3 * update)}"

    def tables():
        for rows, width in (100_000, 50), (1_000_000, 20):
            columns, target = workload("tall", rows=rows, width=width)
            yield f"tall, {rows:,} x {width}", pl.DataFrame({**columns, "y": target})
        for name in "connect-4", "letter", "mushroom":
            yield name, read_categories(name)

    headers = ["table", "columns that 1% more rows added", "new search (s)", "update (s)", "3x"]
    print_table(headers, (row(*case) for case in tables()))


PARTS = {part.__name__: part for part in (noise, real, planted, speed, updates)}


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for name in names or PARTS:
        PARTS[name]()
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
