"""Segments beside scikit-learn's tree: `python -m benchmarks.segments [PART ...] [--seed N]`."""

import argparse
import time
import warnings

import numpy as np
import polars as pl
from sklearn.tree import DecisionTreeClassifier

import catsieve as cs
from benchmarks.quality import IDENTIFIERS, TABLES, held_out_tau, load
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


def rates(seed):
    """The best segment's rate less that on all other rows, in points, over many small samples."""

    def row(name):
        table, errors = load(name, seed)[0].drop(IDENTIFIERS, strict=False), []
        target = table.columns[-1]
        table = table.drop_nulls(target)
        second = table[target].value_counts().sort("count", target, descending=True)[1, 0]
        for draw in range(SAMPLES):
            table = table.sample(fraction=1, shuffle=True, seed=seed + draw)
            size = min(SAMPLE_ROWS, len(table) // 2)
            found = cs.segments(table[:size], target, of=second)
            if len(found) > 1:
                is_best = np.split(found.assign(table) == 1, [size])
                is_case = np.split((table[target] == second).to_numpy(), [size])
                counted, new = (
                    one[rows].mean() for one, rows in zip(is_case, is_best, strict=True)
                )
                errors.append([counted - new, found.to_frame()["rate"][0] - new])
        return name, *(f"{100 * one:+.1f}" for one in np.mean(errors, 0))

    print_table(["table", "counted", "shown"], map(row, TABLES))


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
