"""More columns than the guard admits, for a model downstream."""

import numpy as np

from catsieve.arrays import Floats, best_first, first_best
from catsieve.counting.counts import View
from catsieve.selection.stage import Stage

_MOST_CANDIDATES = 256
_MOST_BINS = 12


def fill(stage: Stage, count: int) -> list[int]:
    """Name `count` more columns for a finished search, each the one that adds most to the others.

    Nothing beats chance given all the chosen columns, so a candidate is judged beside each of them
    in turn. Its score is the geometric mean of what it adds on average, which favours partners,
    and at least, which rules out copies.
    """
    screen = stage.screen
    free = screen.columns[~np.isin(screen.columns, list(stage.picks))]
    promise = screen.within(screen.start, free).worth
    columns = np.sort(free[best_first(promise)[: max(_MOST_CANDIDATES, 4 * count)]])

    def beside(view: View) -> Floats:
        return screen.within(screen.refined(screen.start, view), columns).worth

    scores = [beside(axis.even(_MOST_BINS).view) for axis in screen.axes(list(stage.picks))]
    scores = scores or [screen.within(screen.start, columns).worth]
    added: list[int] = []
    while len(added) < count:
        scores += [beside(axis.even(_MOST_BINS).view) for axis in screen.axes(added[-1:])]
        least = np.min(scores, 0)
        score = np.where(least > 0, np.sqrt(np.abs(least * np.mean(scores, 0))), least)
        added.append(int(columns[first_best(np.where(np.isin(columns, added), -np.inf, score))]))
    return added
