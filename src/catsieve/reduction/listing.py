"""Every reduct, one at a time."""

from collections.abc import Iterator

import numpy as np

from catsieve.reduction.counting.seam import UnsettledCells
from catsieve.reduction.differences import Explorer
from catsieve.reduction.goal import Goal


def all_reducts(root: UnsettledCells, columns: int, max_size: float) -> Iterator[list[int]]:
    """Each reduct of at most `max_size` columns."""
    goal = Goal()
    core = goal.core(root, range(columns))
    explorer = Explorer(root.refine(core), goal, np.ones(columns))
    for chosen, is_met in explorer.walk(max_size + 1 - len(core)):
        if is_met:
            yield sorted(core + chosen)
