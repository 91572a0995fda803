"""Segments beside scikit-learn's tree: `python -m benchmarks.segments [PART ...] [--seed N]`."""

import argparse
import time
import warnings
from itertools import chain

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import catsieve as cs
from benchmarks.quality import IDENTIFIERS, QUANTITIES, TABLES, held_out_tau, load
from benchmarks.tables import print_row, print_table, workload

LEAVES = 8
SAMPLES, SAMPLE_ROWS = 60, 2000


def one_hot(table):
    labels = [name for name, dtype in table.schema.items() if not dtype.is_numeric()]
    return (table.to_dummies(labels) if labels else table).cast(pl.Float32).to_numpy()


def tree(rows):
    least = max(rows // 100, 20)
    return DecisionTreeClassifier(max_leaf_nodes=LEAVES, min_samples_leaf=least, random_state=0)


def tau_beside_the_tree(name, seed):
    table, fitted = load(name, seed)
    found = cs.segments(table[:fitted], table.columns[-1], max_segments=LEAVES)
    ours = held_out_tau(table, fitted, found.classes, found.predict_proba(table[fitted:]))
    x = one_hot(table[:, :-1].drop(IDENTIFIERS, strict=False))
    peer = tree(fitted).fit(x[:fitted], table[:fitted, -1].to_numpy())
    return name, ours, held_out_tau(table, fitted, peer.classes_, peer.predict_proba(x[fitted:]))


def quality(seed):
    rows = print_table(
        ["table", "catsieve", "tree"], (tau_beside_the_tree(name, seed) for name in TABLES)
    )
    print_row(["mean", *np.mean([row[1:] for row in rows], 0)])


def sampled_errors(table, seed, **keywords):
    """Over small samples: the best segment's error as counted and as shown, and the coverage.

    Errors are against all the other rows, and an interval is widened by those rows' own noise.
    """
    target, errors, covered = table.columns[-1], [], []
    for draw in range(SAMPLES):
        table = table.sample(fraction=1, shuffle=True, seed=seed + draw)
        size = min(SAMPLE_ROWS, len(table) // 2)
        if len(found := cs.segments(table[:size], target, **keywords)) == 1:
            continue
        values = table[target] == keywords["of"] if "of" in keywords else table[target]
        rows = pl.DataFrame({"segment": found.assign(table), "y": values.cast(pl.Float64)})
        figures = {"mean": pl.mean("y"), "error": pl.std("y") / pl.len().sqrt()}
        counted, new = (
            one.group_by("segment").agg(**figures).sort("segment")
            for one in (rows[:size], rows[size:])
        )
        shown, low, high = found.to_frame().select("^(rate|mean)$", "low", "high").to_numpy().T
        misses = new["mean"].to_numpy() - shown
        errors.append([counted["mean"][0] - new["mean"][0], -misses[0]])
        reach = np.where(misses > 0, high - shown, shown - low)
        covered.extend(np.abs(misses) <= np.hypot(reach, 1.96 * new["error"].to_numpy()))
    return np.mean(errors, 0), f"{np.mean(covered):.0%}"


def rates(seed):
    """Errors are in points for the second most common class, or in percent of a quantity's mean."""

    def of_classes(name):
        table = load(name, seed)[0].drop(IDENTIFIERS, strict=False)
        second = table[:, -1].value_counts().sort("count", table.columns[-1], descending=True)[1, 0]
        errors, coverage = sampled_errors(table, seed, of=second)
        return name, *(f"{100 * one:+.1f}" for one in errors), coverage

    def of_quantity(name):
        table = load(name, seed, *QUANTITIES[name])[0].drop(IDENTIFIERS, strict=False)
        errors, coverage = sampled_errors(table, seed, numeric=table.columns[-1])
        percents = (f"{one / table[:, -1].mean():+.1%}" for one in errors)
        return f"{name}, `{table.columns[-1]}`", *percents, coverage

    rows = chain(map(of_classes, TABLES), map(of_quantity, QUANTITIES))
    print_table(["table", "counted", "shown", "covered"], rows)


def speed(seed):
    """In processor seconds, and without the time that the tree's one-hot columns take."""

    def seconds(work, *arguments):
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    def row(name):
        columns, target = workload(name, seed=seed)
        table = pl.DataFrame(columns)
        table = table.cast(pl.String).cast(pl.Categorical) if name == "tall" else table
        cs.segments(table[:100_000], target[:100_000])  # loads the kernels
        ours = seconds(cs.segments, table, target)
        theirs = seconds(tree(len(table)).fit, one_hot(table), target)
        return name, ours, theirs, theirs / ours

    print_table(["table", "catsieve", "tree", "ratio"], map(row, ["tall", "numeric"]))


def main():
    parts = {"quality": quality, "rates": rates, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cs.UnseenLevelWarning)
    for part in arguments.parts:
        parts[part](arguments.seed)
        print()


if __name__ == "__main__":
    main()
