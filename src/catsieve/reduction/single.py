"""One reduct, with the steps that lead to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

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
    """A reduct's `columns`, which are among those of any start and those `added`, in order.

    `excesses` has that of some sets of columns which the search came by.
    """

    columns: list[int]
    core: list[int]
    added: list[int]
    is_proven: bool
    lower_bound: float | None
    excesses: dict[frozenset[int], float]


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
    excesses = {frozenset(core + free + added[:count]): one for count, one in path.excesses.items()}
    if not start and keep == 1:
        excesses[frozenset(core + free + added)] = 0.0
    if clock is not None:
        best, paid = Cheapest(cells, greedy, needed), math.fsum(costs[core])
        best.search(clock, paid)
        is_proven, bound = best.is_proven, paid + best.lower_bound
        added, needed = [one for one in added if one in best.columns], best.columns
        added += sorted(set(needed) - set(added))
    if free:
        free = goal.prune(root.refine(core + needed), free)
    added = [column for column in core + free + added if column not in start]
    return Found(sorted(core + free + needed), core, added, is_proven, bound, excesses)


def read_criterion(
    patterns: Patterns,
    criterion: Criterion,
    steps: Sequence[list[int]],
    known: Mapping[frozenset[int], float],
) -> list[Reading]:
    """The criterion with no columns, and then after each step has added its columns.

    Rows are only read for the sets of columns whose excess is not `known`.
    """
    cells, known = patterns.root, dict(known)
    reached, excesses = frozenset[int](), []
    for columns in accumulate(map(frozenset, steps), frozenset.union, initial=reached):
        if columns not in known:
            cells, reached = cells.refine(sorted(columns - reached)), columns
            known[columns] = cells.excess(criterion.impurity)
        excesses.append(known[columns])
    floor, at_first = patterns.impurity(criterion.impurity), excesses[0]
    return [
        Reading(
            criterion.value(floor + excess),
            min(max(1 - excess / at_first, 0.0), 1.0) if at_first > 0 else 1.0,
        )
        for excess in excesses
    ]
