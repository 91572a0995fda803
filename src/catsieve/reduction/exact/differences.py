"""Testing choices of columns against the table, and learning from those that fail.

The columns in which two rows with different outcomes differ are a *difference set*, and the
reducts are the minimal sets that hit them all. There may be one for every pair of rows, so they
are found only as needed. They come from cells alone, which makes the course of a search
independent of the order of the rows and the names of the levels.
"""

import operator
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from catsieve.arrays import Floats
from catsieve.reduction.counting.seam import UnsettledCells
from catsieve.reduction.exact.tree import Tree
from catsieve.reduction.goal import Goal


class Explorer:
    """Walks the choices of columns that might make some cells meet a goal."""

    def __init__(self, cells: UnsettledCells, goal: Goal, costs: Floats) -> None:
        self.tree = Tree(costs)
        self._goal = goal
        self._chosen: list[int] = []
        self._forks = [(0, cells)]  # the cells of some prefixes of the last choice, by length
        self._appearances = np.zeros(len(costs), np.int64)

    def walk(self, ceiling: float) -> Iterator[tuple[list[int], bool]]:
        """Choices, each with whether it meets the goal. A slow walk gives empty ones meanwhile.

        Those that do are all the minimal ones that cost less than the tree's ceiling, once each.
        """
        for chosen in self.tree.walk(ceiling):
            yield ([], False) if chosen is None else (chosen, self.test(chosen))

    def test(self, chosen: list[int]) -> bool:
        """Whether a choice meets the goal. If it does not, the tree learns sets that it misses."""
        cells = self._cells_of(chosen)
        if self._goal.is_met(cells):
            return True
        self._learn(cells, chosen)
        return False

    def _cells_of(self, chosen: list[int]) -> UnsettledCells:
        """Start from the cells where the walk last forked, and keep those of the new fork."""
        shared = sum(takewhile(bool, map(operator.eq, chosen, self._chosen)))
        while self._forks[-1][0] > shared:
            self._forks.pop()
        depth, cells = self._forks[-1]
        if depth < shared:
            cells = cells.refine(chosen[depth:shared])
            self._forks.append((shared, cells))
        self._chosen = chosen
        return cells.refine(chosen[shared:])

    def _learn(self, cells: UnsettledCells, chosen: list[int]) -> None:
        """Mend a choice column by column, and keep a minimal difference set from each step.

        Columns that are in many sets are tried first, so that a new set tends to lack them.
        """
        is_free = np.ones(len(self._appearances), bool)
        is_free[chosen] = False
        while not self._goal.is_met(cells):
            order = np.argsort(-self._appearances, kind="stable")
            _, difference = self._goal.fall_short(cells, order[is_free[order]].tolist())
            self.tree.add(difference)
            self._appearances[difference] += 1
            is_free[difference[0]] = False
            cells = cells.refine(difference[:1])
