"""What a sampling design does to the gain that noise would have.

Groups get two tests, and must pass both. One takes each group's residuals as they are, which holds
however rows are related but is misled by a small bin that a rare outcome happens to miss. The other
is the test for independent rows, with fewer of them by Moulton's factor.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catsieve.arrays import Array, Floats, Ints
from catsieve.counting.counts import Tables
from catsieve.limits import check_limit
from catsieve.measures.design.spread import Spread
from catsieve.measures.design.unit_sums import (
    MOST_SUMS,
    TOO_MANY_SUMS,
    UnitSums,
    concentration,
    sum_columns,
)
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import DesignEffects, Gains

# A design may seem to leave no noise at all, but that is itself an estimate.
_LEAST_EFFECT = 0.05
_LEAST_SHOWN = 0.5
_NO_EVIDENCE = 1.0, 1.0, 0.0, 1.0, 0.0, 1.0


def under_design(
    gains: Gains,
    baseline: Baseline,
    table: Tables,
    units: UnitSums | None,
    lookups: Sequence[Array] | Array,
) -> Gains:
    """The gains of the table's levels under each lookup, given the units' sums of its entries."""
    if units is None:
        return gains
    found, is_testable = [], units.freedom >= 1
    for lookup, mean in zip(lookups, gains.cellwise.mean, strict=True):
        split = _Split(baseline, table, units, lookup[table.level].astype(np.int64))
        found.append(split.effects(mean) if mean > 0 and is_testable else _NO_EVIDENCE)
    return replace(gains, design=DesignEffects(*np.array(found).T))


class _Split:
    """Each unit's `weight[unit, part]` and `sums[unit, part, field]` of residuals."""

    def __init__(self, baseline: Baseline, table: Tables, units: UnitSums, bins: Ints) -> None:
        from scipy.sparse import csr_array

        self.baseline, self.units = baseline, units
        size = int(bins.max()) + 1
        parts, part = np.unique(
            baseline.layout.cell[table.state] * size + bins, return_inverse=True
        )
        self.cell, self.bin = np.divmod(parts, size)
        offsets = baseline.offsets[table.state]
        fields = offsets.shape[1]
        check_limit(
            len(units.weight) * len(parts) * fields, MOST_SUMS, "sums by group", TOO_MANY_SUMS
        )
        slots = np.add.outer(part * fields, np.arange(fields)).ravel()
        spreading = csr_array((offsets.ravel(), slots, np.arange(len(part) + 1) * fields))
        self.sums = (units.weight @ spreading).reshape(-1, len(parts), fields)
        if units.totals is not None:
            self.sums[..., 0] += baseline.slope * sum_columns(units.totals, part, len(parts))
        self.weight = sum_columns(units.weight, part, len(parts))
        self.rows, self.squares = self.weight.sum(0), np.bincount(part, table.square)
        self.share = self.rows / baseline.layout.total[self.cell]
        self.cell_weight = sum_columns(self.weight, self.cell, len(baseline.cells))

    def effects(self, mean: float) -> tuple[float, ...]:
        """The fields of `DesignEffects`, given the mean gain of noise in independent rows."""
        units, totals = self.units, self.sums.sum(0)
        if not units.has_groups:
            lengths = np.sqrt((self._centred(self.sums) ** 2).sum(2) @ (1 / self.rows))
            [variance] = units.variances(lengths[:, None], np.array([mean]))
            return *[max(variance / mean, _LEAST_EFFECT)] * 2, *[-np.inf, 1.0] * 2
        deviations = self._deviations(totals)
        cellwise, chance = self._test(deviations, totals, self.rows)
        pooled = cellwise
        if len(self.baseline.cells) > 1:
            by_bin = [_sum_parts(one, self.bin) for one in (deviations, totals[None])]
            pooled, _ = self._test(by_bin[0], by_bin[1], np.bincount(self.bin, self.rows))
        return self._moulton(), chance / mean, *cellwise, *pooled

    def _deviations(self, totals: Floats) -> Floats:
        """Each group's sums about its parts' means, scaled up for what those means took.

        A part that lies mostly in one group would show no noise, so it keeps its cell's mean.
        """
        leverage = self.weight / self.rows
        is_fitted = leverage.max(0) <= 1 - _LEAST_SHOWN + 1e-9
        whole = 1 - concentration(self.cell_weight)[self.cell]
        shown = np.where(
            is_fitted, 1 - leverage, np.where(whole > 1e-9, whole.clip(_LEAST_SHOWN), 1)
        )
        if self.units.strata is not None:  # its variances already allow for a mean
            shown = np.minimum(shown / (1 - 1 / len(shown)), 1)
        left = self.sums - (leverage * is_fitted)[..., None] * totals
        deviations: Floats = self._centred(left) / np.sqrt(shown)[..., None]
        return deviations

    def _centred(self, sums: Floats) -> Floats:
        """Each part's sums less its share of its cell's, since the cell's mean was estimated."""
        centred: Floats = sums - self.share[:, None] * _sum_parts(sums, self.cell)[:, self.cell]
        return centred

    def _test(self, sums: Floats, totals: Floats, rows: Array) -> tuple[tuple[float, float], float]:
        """The test of the gain, and its mean on noise."""
        factors = np.repeat(1 / np.maximum(rows, 1e-300) * (rows > 0), sums.shape[2])
        spread = Spread.of(sums.reshape(len(sums), -1), self.units.strata)
        # At worst a group's variance goes with its size squared, and a few large ones lead.
        variances = self.cell_weight.sum(1, keepdims=True) ** 2
        freedom = max(1 / float(concentration(variances)[0]) - 1, 1)
        test = spread.wald_test(totals.ravel(), factors, freedom)
        return test, float(factors @ spread.variances)

    def _variance(self, sums: Floats) -> float:
        return float(Spread.of(sums.reshape(len(sums), -1), self.units.strata).variances.sum())

    def _moulton(self) -> float:
        """The design effect that follows from how alike a group's residuals and its bins are."""
        cells, share = self.baseline.cells, self.share
        size = float((self.cell_weight**2).sum() / cells.square.sum())
        if size < 1 + 1e-6:
            return 1.0
        noise = cells.square @ self.baseline.layout.noise
        likeness = (self._variance(_sum_parts(self.sums, self.cell)) / noise - 1) / (size - 1)
        others = cells.by_cell(cells.square)[self.cell] - self.squares
        scattered = (self.squares * (1 - share) ** 2 + others * share**2) @ (1 / self.rows)
        bunched = self._variance(self._centred(self.weight[..., None])[..., 0] / np.sqrt(self.rows))
        return max(1 + float(np.clip(likeness, 0, 1) * (bunched / scattered - 1)), _LEAST_EFFECT)


def _sum_parts(sums: Floats, groups: Ints) -> Floats:
    """From `sums[unit, part, field]`, those of each group of parts."""
    if not groups.any():
        whole: Floats = sums.sum(1, keepdims=True)
        return whole
    fields, size = sums.shape[2], int(groups.max()) + 1
    slots = np.add.outer(groups * fields, np.arange(fields)).ravel()
    return sum_columns(sums.reshape(len(sums), -1), slots, size * fields).reshape(-1, size, fields)
