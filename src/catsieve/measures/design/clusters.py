"""How much more a table's sums vary when rows come in groups than when they are independent.

There are two estimates, and a test takes the larger. The sandwich holds however a group's rows are
related, but is misled by a small bin that a rare outcome happens to miss. Moulton's factor is not,
but takes all the rows of a group as equally alike.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.measures.design.spread import Spread
from catsieve.measures.design.unit_sums import concentration, sum_columns

_TINY = 1e-100
# A design may seem to leave no noise at all, but that is itself an estimate.
LEAST_EFFECT = 0.05


@dataclass(frozen=True, eq=False)
class Clusters:
    """A table's sums in each sampling unit.

    A *contrast* gives each slot a score. Where `contrasts` is None, each slot is set against its
    cell.

    Attributes:
        sums: The weighted residuals, at [unit, slot, field].
        weight: The weights, at [unit, slot].
        square: The squared weights in each slot.
        scatter: The sum of all rows' squared weighted residuals.
        cell: For each slot, the cell whose mean its residuals are about.
        strata: Each unit's stratum, if there are any.
        are_pools: Whether each unit is a random pool of many groups.
    """

    sums: Floats
    weight: Floats
    square: Floats
    scatter: float
    cell: Ints
    strata: Ints | None
    are_pools: bool

    @cached_property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom, if a unit's variance goes with its size squared."""
        variances = self.weight.sum(1, keepdims=True) ** 2
        effective = 1 / float(concentration(variances)[0])
        return min(max(effective - 1, 1), self._spread(variances).freedom)

    def sandwich(self, contrasts: Floats | None = None) -> Spread:
        """How the contrasts vary, by field, from how the units differ about the slots' means.

        Residuals are scaled up for their leverage, as in MacKinnon and White's HC2. A slot that
        lies far more in one unit than its cell does would show no noise, so it keeps its cell's
        mean.
        """
        leverage, by_cell = (
            self.weight / (self._by_slot + _TINY),
            self._by_cell(self.weight[..., None])[..., 0],
        )
        is_fitted = (leverage - (by_cell / (by_cell.sum(0) + _TINY))[:, self.cell]).max(
            0
        ) <= 0.5 + 1e-9
        whole = 1 - concentration(by_cell)[self.cell]
        shown = np.where(is_fitted, 1 - leverage, whole.clip(0.5)).clip(1e-6)
        if self.strata is not None:  # their variances already allow for a mean
            shown = np.minimum(shown / (1 - 1 / max(len(shown), 2)), 1)
        left = self.sums - (leverage * is_fitted)[..., None] * self.sums.sum(0)
        deviations = self.centred(left / np.sqrt(shown)[..., None])
        return self._spread(deviations if contrasts is None else contrasts @ deviations)

    def moulton(self, contrasts: Floats | None = None) -> tuple[Floats, Floats]:
        """Moulton's design effect, and Rao and Scott's 1 + a² for how uneven it is.

        There is one of each for every contrast, or for all the slots together.
        """
        shares, bunching = self._shares, self.centred(self.weight[..., None])[..., 0]
        if contrasts is None:
            others = np.bincount(self.cell, self.square)[self.cell] - self.square
            scattered = (self.square * (1 - shares) ** 2 + others * shares**2) / (
                self._by_slot + _TINY
            )
            bunching = self._spread(bunching / np.sqrt(self._by_slot + _TINY)).deviations
            is_tall = len(bunching) > bunching.shape[1]
            products = bunching.T @ bunching if is_tall else bunching @ bunching.T
            first = np.array([products.trace() / (scattered.sum() + _TINY)])
            count = max(np.count_nonzero(shares) - self.cell.max() - 1, 1)
            second = np.array([(products**2).sum() * count / (scattered.sum() ** 2 + _TINY)])
        else:
            scattered = (contrasts - (contrasts @ shares)[:, None]) ** 2 @ self.square
            first = self._spread(bunching @ contrasts.T).variances / (scattered + _TINY)
            second = first**2
        likeness = self._likeness(first)
        apart = 1 - likeness
        mean = np.maximum(apart + likeness * first, LEAST_EFFECT)
        square = apart**2 + 2 * apart * likeness * first + likeness**2 * second
        return mean, np.maximum(square / mean**2, 1)

    def centred(self, by_slot: Floats) -> Floats:
        """Each slot's sums less its share of its cell's, since the cell's mean was estimated."""
        centred: Floats = by_slot - self._shares[:, None] * self._by_cell(by_slot)[:, self.cell]
        return centred

    @cached_property
    def _by_slot(self) -> Floats:
        by_slot: Floats = self.weight.sum(0)
        return by_slot

    @cached_property
    def _shares(self) -> Floats:
        """Each slot's share of its cell."""
        shares: Floats = self._by_slot / (np.bincount(self.cell, self._by_slot)[self.cell] + _TINY)
        return shares

    def _likeness(self, bunching: Floats) -> Floats:
        """The correlation of two residuals in one group, given the design effects of the slots.

        Pools hide the groups' size, so it is taken as the least that the design effects allow.
        """
        weight, sums = self._by_cell(self.weight[..., None]), self._by_cell(self.sums)
        shown = 1 - weight / (weight.sum(0) + _TINY) if self.strata is None else np.ones(1)
        effect = self._spread(sums / np.sqrt(shown.clip(1e-6))).variances.sum() / (
            self.scatter + _TINY
        )
        size = (
            np.maximum(bunching, effect)
            if self.are_pools
            else (weight**2).sum() / self.square.sum()
        )
        likeness = np.clip((effect - 1) / np.maximum(size - 1, 1e-6), 0, 1) * (size > 1 + 1e-6)
        return np.broadcast_to(likeness, bunching.shape)

    def _by_cell(self, sums: Floats) -> Floats:
        """From `sums[unit, slot, field]`, those of each cell."""
        if not self.cell.any():
            whole: Floats = sums.sum(1, keepdims=True)
            return whole
        fields, size = sums.shape[2], int(self.cell.max()) + 1
        slots = np.add.outer(self.cell * fields, np.arange(fields)).ravel()
        by_cell = sum_columns(sums.reshape(len(sums), -1), slots, size * fields)
        return by_cell.reshape(-1, size, fields)

    def _spread(self, sums: Floats) -> Spread:
        return Spread.of(sums.reshape(len(sums), -1), self.strata)
