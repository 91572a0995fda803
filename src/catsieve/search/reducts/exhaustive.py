"""The searches that consider every reduct: to list them, or to find the cheapest."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from catsieve.counting.partition import Partition
from catsieve.search.reducts.differences import Explorer
from catsieve.search.reducts.goal import Goal
from catsieve.search.reducts.greedy import Greedy

logger = logging.getLogger("catsieve")

# A sum of costs is lower only if it is lower by more than its rounding.
_JUST_UNDER = 1 - 1e-13


def all_reducts(root: Partition, columns: int, max_size: float) -> Iterator[list[int]]:
    """Each reduct of at most `max_size` columns."""
    goal = Goal()
    core = goal.core(root, range(columns))
    explorer = Explorer(root.refine(core), goal, np.ones(columns))
    for chosen, is_met in explorer.walk(max_size + 1 - len(core)):
        if is_met:
            yield sorted(core + chosen)


@dataclass(frozen=True)
class Cheapest:
    """The best columns found. If they are not proven best, none cost less than `lower_bound`."""

    columns: list[int]
    is_proven: bool
    lower_bound: float


def cheapest(cells: Partition, greedy: Greedy, known: list[int], deadline: float) -> Cheapest:
    """The columns of least cost that make the cells meet the goal, as the `known` ones do.

    The ceiling on the cost rises by about a column a round, so that each round that ends empty
    proves a bound. `deadline` is on the clock of `time.monotonic`.
    """
    costs = greedy.costs
    best, least = known, math.fsum(costs[known])
    if not best:
        return Cheapest(best, True, least)
    explorer = Explorer(cells, greedy.goal, costs)
    bound, failures = float(costs[costs > 0].min()), 0
    while bound < least * _JUST_UNDER:
        ceiling = bound + least / len(best)
        for chosen, is_met in explorer.walk(min(ceiling, least * _JUST_UNDER)):
            if chosen and not is_met:
                failures += 1
                # Mending a failure now and then improves the answer that a time limit would get.
                if math.isqrt(failures) ** 2 == failures:
                    chosen, is_met = greedy.complete(cells, chosen).kept, True
            if is_met and (cost := math.fsum(costs[chosen])) < least * _JUST_UNDER:
                best, least = chosen, cost
                explorer.tree.ceiling = min(ceiling, least * _JUST_UNDER)
            if bound >= least * _JUST_UNDER:
                break
            if time.monotonic() >= deadline:
                return Cheapest(best, False, bound)
        bound = ceiling
        if bound < least:
            logger.info("The best reduct so far is within %.3g of the smallest.", least - bound)
    return Cheapest(best, True, least)
