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
        """How the contrasts vary, by field, from how the units differ about their fitted effects.

        Residuals are scaled up for their leverage, as in MacKinnon and White's HC2. An effect that
        rests far more on one unit than its cell does would show no noise, so it is not fitted.
        """
        sums, weight, cell = self.sums, self.weight, self.cell
        if contrasts is not None:
            scores = contrasts - (contrasts @ self._shares)[:, None]
            sums, weight, cell = scores @ sums, weight @ scores.T**2, cell[:1]
        by_cell = self._by_cell(self.weight[..., None])[..., 0]
        leverage, of_cell = (one / (one.sum(0) + _TINY) for one in (weight, by_cell))
        is_fitted = (leverage - of_cell[:, cell]).max(0) <= 0.5 + 1e-9
        unfitted = (1 - concentration(by_cell)[cell]).clip(0.5)
        kept = np.where(is_fitted, 1 - leverage, unfitted).clip(1e-6)  # of a unit's variance
        if self.strata is not None:  # their variances already allow for a mean
            kept = np.minimum(kept / (1 - 1 / max(len(kept), 2)), 1)
        residuals = sums - (leverage * is_fitted)[..., None] * sums.sum(0)
        residuals /= np.sqrt(kept)[..., None]
        return self._spread(self.centred(residuals) if contrasts is None else residuals)

    def moulton(self, contrasts: Floats | None = None) -> tuple[Floats, Floats]:
        """Moulton's design effect, and Rao and Scott's 1 + a² for how uneven it is.

        There is one of each for every contrast, or for all the slots together. Both come from how
        unevenly the slots fall among the units, against how independent rows would.
        """
        shares, imbalance = self._shares, self.centred(self.weight[..., None])[..., 0]
        if contrasts is None:
            others = np.bincount(self.cell, self.square)[self.cell] - self.square
            independent = (self.square * (1 - shares) ** 2 + others * shares**2) / (
                self._by_slot + _TINY
            )
            imbalance = self._spread(imbalance / np.sqrt(self._by_slot + _TINY)).deviations
            is_tall = len(imbalance) > imbalance.shape[1]
            products = imbalance.T @ imbalance if is_tall else imbalance @ imbalance.T
            first = np.array([products.trace() / (independent.sum() + _TINY)])
            count = max(np.count_nonzero(shares) - self.cell.max() - 1, 1)
            second = np.array([(products**2).sum() * count / (independent.sum() ** 2 + _TINY)])
        else:
            independent = (contrasts - (contrasts @ shares)[:, None]) ** 2 @ self.square
            first = self._spread(imbalance @ contrasts.T).variances / (independent + _TINY)
            second = first**2
        correlation = self._intraclass_correlation(first)
        apart = 1 - correlation
        mean = np.maximum(apart + correlation * first, LEAST_EFFECT)
        square = apart**2 + 2 * apart * correlation * first + correlation**2 * second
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

    def _intraclass_correlation(self, imbalance: Floats) -> Floats:
        """The correlation of two residuals in one group, given the design effects of the slots.

        Pools hide the groups' size, so it is taken as the least that the design effects allow.
        """
        weight, sums = self._by_cell(self.weight[..., None]), self._by_cell(self.sums)
        kept = 1 - weight / (weight.sum(0) + _TINY) if self.strata is None else np.ones(1)
        effect = self._spread(sums / np.sqrt(kept.clip(1e-6))).variances.sum() / (
            self.scatter + _TINY
        )
        size = (
            np.maximum(imbalance, effect)
            if self.are_pools
            else (weight**2).sum() / self.square.sum()
        )
        correlation = np.clip((effect - 1) / np.maximum(size - 1, 1e-6), 0, 1) * (size > 1 + 1e-6)
        return np.broadcast_to(correlation, imbalance.shape)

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
