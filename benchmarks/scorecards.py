"""Scorecards beside optbinning's, on five folds of each two-class table.

Run it as `python -m benchmarks.scorecards`. Times are CPU seconds on one thread, to fit and score
all five folds once the libraries have loaded.
"""

import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

import catsieve as cs
from benchmarks.environments import run_peer
from benchmarks.tables import path_of, print_row, print_table

EVENTS = {
    "adult": ">50K",
    "bank-marketing": "yes",
    "credit-data": "bad",
    "default": "Yes",
    "german-credit": "bad",
}
FOLDS = 5


def ours(table, event):
    """The seconds; and the mean AUC, the mean number of columns and the most lines of SQL."""
    target, folds = table.columns[-1], np.arange(len(table)) % FOLDS
    seconds, figures, lines = 0, [], []
    for fold in range(FOLDS):
        fitting, held = table.filter(folds != fold), table.filter(folds == fold)
        start = time.process_time()
        card = cs.scorecard(fitting, target, event=event, threads=1)
        scores = card.score(held)
        seconds += time.process_time() - start
        figures.append((roc_auc_score(held[target] != event, scores), len(card.features)))
        lines.append(len(card.to_sql("t").splitlines()))
    return seconds, *np.mean(figures, 0).tolist(), max(lines)


def compare(name, folder, with_peer):
    table = cs.read(path_of(name))
    table = table[np.random.default_rng(0).permutation(len(table))]
    seconds, auc, columns, lines = ours(table, EVENTS[name])
    table.write_csv(path := folder / f"{name}.csv")
    peer = with_peer and run_peer(
        "optbinning", "optbinning_scorecard.py", path, EVENTS[name], FOLDS
    )
    their_auc, their_columns, their_seconds = (
        (*peer["answer"], peer["seconds"]) if peer else [np.nan] * 3
    )
    return [name, auc, their_auc, columns, their_columns, seconds, their_seconds, lines]


def main():
    warnings.simplefilter("ignore", cs.UnseenLevelWarning)
    ours(cs.read(path_of("credit-data")), "bad")  # loads the compiled kernels
    headers = [
        f"{what}, {who}" for what in ("AUC", "Columns", "Seconds") for who in ("ours", "peer")
    ]
    with TemporaryDirectory() as folder:
        found = (compare(name, Path(folder), "--alone" not in sys.argv) for name in EVENTS)
        rows = print_table(["Table", *headers, "Lines of SQL"], found)
    print_row(["mean", *np.mean([row[1:] for row in rows], 0).tolist()])


if __name__ == "__main__":
    main()
