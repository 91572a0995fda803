"""More columns than the guard admits, for a model downstream."""

from collections.abc import Sequence

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Floats, best_first, first_best
from catsieve.counting.counts import Tables
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import binned_gains
from catsieve.selection.stage import Stage


def fill(stage: Stage, count: int) -> list[int]:
    """Name `count` more columns for a finished search, each the one that adds most to the others.

    Nothing beats chance given all the chosen columns, so a candidate is judged beside each of them
    in turn. Its score is the geometric mean of what it adds on average, which favours partners,
    and at least, which rules out copies.
    """
    screen, counter = stage.screen, stage.screen.counter
    by_worth = screen.columns[best_first(screen.alone.worth)]
    free = by_worth[~np.isin(by_worth, list(stage.picks))]
    columns = np.sort(free[: max(budgets.SHORTLIST, 4 * count)])
    lookups = {
        axis.codes.column: axis.even(tuning.COARSE_LABELS).view.bin_of_each_code()
        for axis in screen.axes(columns.tolist())
    }
    scales = screen.target.yardstick.scales * np.ones(counter.root.classes)

    def beside(given: Sequence[int]) -> Floats:
        """The gain beyond chance: halfway between that in each cell and that over them all."""
        cells = counter.cells(axis.even(tuning.COARSE_LABELS).view for axis in screen.axes(given))
        baseline = Baseline.of(cells, scales, counter.schema.weighted)

        def score(tables: Tables) -> Floats:
            own = [lookups[column] for column in tables.columns.tolist()]
            gains = binned_gains(baseline, tables, np.arange(len(own)), own)
            return (gains.pooled.excess + gains.cellwise.excess) / 2

        return np.concatenate(counter.scan(cells, columns, score))

    scores = [beside([column]) for column in stage.picks] or [beside([])]
    added: list[int] = []
    while len(added) < count:
        scores += [beside([column]) for column in added[-1:]]
        least = np.min(scores, 0)
        score = np.where(least > 0, np.sqrt(np.abs(least * np.mean(scores, 0))), least)
        added.append(int(columns[first_best(np.where(np.isin(columns, added), -np.inf, score))]))
    return added
