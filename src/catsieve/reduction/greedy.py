"""The papers' search: from the core, forward until the goal is met, and then prune."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Floats
from catsieve.reduction.counting.seam import Impurity, UnsettledCells
from catsieve.reduction.goal import ROUNDING, Goal

# The excess is followed by subtracting gains, until it is this small a share of the last measured.
_TRUSTED_SHARE = 1e-4


@dataclass(frozen=True)
class Path:
    """Columns in the order they were added, and those of them that pruning left.

    `excesses` has, for some counts of added columns, the excess that so many left.
    """

    added: list[int]
    needed: list[int]
    excesses: dict[int, float]


@dataclass(frozen=True, eq=False)
class Greedy:
    """Ranks columns by the impurity they remove for their cost."""

    goal: Goal
    impurity: Impurity
    costs: Floats

    def complete(self, cells: UnsettledCells, start: Sequence[int] = ()) -> Path:
        """Add columns to `start` until the cells meet the goal, and prune the dearest first."""
        new, excesses = self._forward(cells.refine(start))
        added = [*start, *new]
        dearest_first = sorted(added, key=lambda column: -self.costs[column])
        return Path(
            added, self.goal.prune(cells, dearest_first), dict(enumerate(excesses, len(start)))
        )

    def mend(self, cells: UnsettledCells, start: Sequence[int], reached: UnsettledCells) -> Path:
        """Like `complete`, from the cells that `start` has `reached`, but keeping more of it."""
        new = self.goal.prune(reached, self._forward(reached)[0])
        return Path(new, self.goal.prune(cells, [*new, *start]), {})

    def _forward(self, cells: UnsettledCells) -> tuple[list[int], list[float]]:
        """The columns to add, and the excess before each.

        A step with no gain is still taken: in a parity, only the last column shows any.
        """
        added: list[int] = []
        excesses: list[float] = []
        candidates = np.arange(len(self.costs))
        excess = measured = 0.0
        while not self.goal.is_met(cells):
            if excess <= _TRUSTED_SHARE * measured:
                excess = measured = abs(cells.excess(self.impurity))
            excesses.append(float(excess))
            gains, new_cells = cells.gains(candidates, self.impurity)
            splits = new_cells > 0  # a column that splits no cell now never will
            candidates, gains, new_cells = candidates[splits], gains[splits], new_cells[splits]
            costs = self.costs[candidates]
            tied = np.flatnonzero((gains + ROUNDING * excess) / costs >= (gains / costs).max())
            best = tied[new_cells[tied].argmin()]
            added.append(int(candidates[best]))
            cells, excess = cells.refine(added[-1:]), excess - gains[best]
            candidates = np.delete(candidates, best)
        return added, excesses
