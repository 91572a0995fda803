"""`select` beside LightGBM's defaults: `python -m benchmarks.boosting [real] [many] [floats]`.

Both sides have every core. Each time is the best of three, by the clock and by the processor.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl

import catsieve as cs
from benchmarks.environments import run_peer
from benchmarks.peers.timing import clock_and_processor
from benchmarks.quality import IDENTIFIERS, TABLES, dense_codes, held_out_tau, load
from benchmarks.tables import print_row, print_table, verdict, workload

HEADERS = ["catsieve (s)", "CPU s", "LightGBM (s)", "CPU s", "ratio", "by CPU"]


def lightgbm(table, fitted):
    """Its seconds to fit the first rows and to predict any others, from coded labels."""
    table = table.drop(IDENTIFIERS, strict=False)
    labels = [at for at, dtype in enumerate(table.dtypes[:-1]) if not dtype.is_numeric()]
    columns = [one if one.dtype.is_numeric() else dense_codes(one) for one in table]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.npy")
        np.save(path, np.stack([one.cast(pl.Float64).to_numpy() for one in columns]))
        found = run_peer("lightgbm", "lightgbm_default.py", path, fitted, *labels)
    return found["seconds"] if found else [np.nan, np.nan]


def compared(ours, theirs):
    return *ours, *theirs, *(f"{ratio:.1f}x" for ratio in np.divide(theirs, ours))


def real():
    """`select` and `predict_proba` on the ten tables."""

    def timed(name):
        table, fitted = load(name, seed=0)

        def job():
            profile = cs.select(table[:fitted], table.columns[-1])
            return profile.classes, profile.predict_proba(table[fitted:])

        seconds, answer = clock_and_processor(job)
        return (
            name,
            held_out_tau(table, fitted, *answer),
            *compared(seconds, lightgbm(table, fitted)),
        )

    rows = print_table(["table", "tau", *HEADERS], map(timed, TABLES))
    tau, *seconds = np.sum([row[1:6] for row in rows], 0).tolist()
    print_row(("all", tau / len(rows), *compared(seconds[:2], seconds[2:])))


def many_relevant(are_floats, rows=1_000_000):
    """Two classes that depend on 20 of 40 columns."""
    rng = np.random.default_rng(0)
    if are_floats:
        x = rng.normal(size=(40, rows))
        odds = rng.choice([-1, 1], 20) * rng.uniform(0.2, 0.6, 20) @ x[:20]
    else:
        x = [rng.integers(0, 2 + at * 3 % 11, rows, np.int8) for at in range(40)]
        odds = sum(rng.normal(0, 0.5, 12)[column] for column in x[:20])
    table = pl.DataFrame({f"x{at}": column for at, column in enumerate(x)})
    table = table if are_floats else table.cast(pl.String).cast(pl.Categorical)
    return table.with_columns(y=(odds + rng.logistic(size=rows) > 0).astype(np.int8))


def many():
    """With 20 relevant columns of 40, on a million rows."""

    def timed(kind):
        table = many_relevant(kind == "floats")
        theirs = lightgbm(table, len(table))
        ours, profile = clock_and_processor(lambda: cs.select(table, "y"))
        yield kind, "`select`", len(profile.features), *compared(ours, theirs)
        ours, _ = clock_and_processor(lambda: cs.select(table, "y").held_out_tau)
        yield kind, "with `held_out_tau`", len(profile.features), *compared(ours, theirs)

    rows = (row for kind in ("labels", "floats") for row in timed(kind))
    print_table(["columns", "job", "chosen", *HEADERS], rows)


def floats():
    """Five floats over 16 coded columns."""

    def timed(rows):
        def seconds(name, width):
            x, y = workload(name, rows=rows, width=width)
            return clock_and_processor(lambda: cs.select(x, y))[0][0]

        slow, quick = seconds("numeric", 5), seconds("tall", 16)
        return f"{rows:,}", slow, quick, f"{slow / quick:.1f}x, {verdict(slow <= 5 * quick)}"

    headers = ["rows", "five floats (s)", "16 coded (s)", "ratio (limit 5x)"]
    print_table(headers, map(timed, (100_000, 1_000_000, 10_000_000)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", cs.UnseenLevelWarning)
    parts = {"real": real, "many": many, "floats": floats}
    for part in sys.argv[1:] or parts:
        parts[part]()
