"""One reduct, with the steps that lead to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Floats
from catsieve.reduction.counting.seam import Patterns, UnsettledCells
from catsieve.reduction.criteria import Criterion
from catsieve.reduction.exact.cheapest import Cheapest
from catsieve.reduction.exact.clock import Clock
from catsieve.reduction.goal import Goal, ShareGoal
from catsieve.reduction.greedy import Greedy


@dataclass(frozen=True)
class Found:
    """A reduct's `columns`, which are among those of any start and those `added`, in order."""

    columns: list[int]
    core: list[int]
    added: list[int]
    is_proven: bool
    lower_bound: float | None


@dataclass(frozen=True)
class Reading:
    """The criterion's value for some columns, and its share of the way to that for all."""

    value: float
    share: float


def find_reduct(
    root: UnsettledCells,
    criterion: Criterion,
    keep: float,
    costs: Floats,
    clock: Clock | None,
    start: Sequence[int] = (),
) -> Found:
    """The greedy reduct, one mended from `start` or, given a clock, the cheapest."""
    goal = Goal() if keep == 1 else ShareGoal(root, criterion.impurity, keep)
    reached = root.refine(start)
    # The core lies within any columns that are enough, and the others settle most rows at once.
    suspects = start if start and goal.is_met(reached) else range(len(costs))
    core = goal.core(root.refine(sorted(set(range(len(costs))) - set(suspects))), suspects)
    # Free columns cannot make an answer dearer, so all are taken and the needless dropped last.
    free = np.setdiff1d(np.flatnonzero(costs == 0), core).tolist()
    cells = root.refine(core + free)
    greedy = Greedy(goal, criterion.impurity, costs)
    earlier = [column for column in start if column not in core + free]
    path = (
        greedy.mend(cells, earlier, reached.refine(core + free))
        if start
        else greedy.complete(cells)
    )
    added, needed, is_proven, bound = path.added, path.needed, False, None
    if clock is not None:
        best, paid = Cheapest(cells, greedy, needed), math.fsum(costs[core])
        best.search(clock, paid)
        is_proven, bound = best.is_proven, paid + best.lower_bound
        added, needed = [one for one in added if one in best.columns], best.columns
        added += sorted(set(needed) - set(added))
    if free:
        free = goal.prune(root.refine(core + needed), free)
    added = [column for column in core + free + added if column not in start]
    return Found(sorted(core + free + needed), core, added, is_proven, bound)


def read_criterion(
    patterns: Patterns, criterion: Criterion, steps: Sequence[list[int]]
) -> list[Reading]:
    """The criterion with no columns, and then after each step has added its columns."""
    cells = patterns.root
    excesses = [cells.excess(criterion.impurity)]
    for columns in steps:
        cells = cells.refine(columns)
        excesses.append(cells.excess(criterion.impurity) if columns else excesses[-1])
    floor, at_first = patterns.impurity(criterion.impurity), excesses[0]
    return [
        Reading(
            criterion.value(floor + excess),
            min(max(1 - excess / at_first, 0.0), 1.0) if at_first > 0 else 1.0,
        )
        for excess in excesses
    ]
