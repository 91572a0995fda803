"""More columns than the guard admits, for a model downstream."""

from dataclasses import replace

import numpy as np

from catsieve.arrays import Floats
from catsieve.binning.choice import Choice
from catsieve.measures.worth import best_first, first_best
from catsieve.selection.stepwise import Stepwise

_MOST_CANDIDATES = 256


def fill(search: Stepwise, count: int) -> list[Choice]:
    """Add `count` columns to a finished search, each the one that adds most to the others.

    The chosen columns' cells are too thin by now, so a candidate is judged beside each chosen
    column in turn. Its score is the geometric mean of what it adds on average, which favours
    partners, and at least, which rules out copies. A `Choice` has that score as its worth, and
    bins fitted to the column alone.
    """
    screen = search.screen
    free = screen.columns[~np.isin(screen.columns, list(search.columns))]
    promise = np.maximum(screen.scan(screen.start, free)[0], screen.promise[free])
    columns = np.sort(free[best_first(promise)[: max(_MOST_CANDIDATES, 4 * count)]])

    def beside(choice: Choice) -> Floats:
        return screen.scan(screen.refined(screen.start, choice.binning.view), columns)[0]

    scores = [beside(pick.choice) for pick in search.picks] or [
        screen.scan(screen.start, columns)[0]
    ]
    taken = np.zeros(len(columns), bool)
    added: list[Choice] = []
    while len(added) < count:
        if added:
            scores.append(beside(added[-1]))
        least = np.min(scores, 0)
        score = np.where(least > 0, np.sqrt(np.abs(least * np.mean(scores, 0))), least)
        best = first_best(np.where(taken, -np.inf, score))
        taken[best] = True
        [choice] = screen.choose(screen.start, [int(columns[best])])
        added.append(replace(choice, worth=float(score[best])))
    return added
