"""What a sampling design does to the gain that noise would have."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from catsieve.counting.counts import Tables
from catsieve.limits import check_limit
from catsieve.measures.design.clusters import LEAST_EFFECT, Clusters
from catsieve.measures.design.unit_sums import MOST_SUMS, TOO_MANY_SUMS, UnitSums, sum_columns
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import DesignEffects, Gains


def under_design(gains: Gains, baseline: Baseline, table: Tables, units: UnitSums | None) -> Gains:
    """The gain of a table's levels, given the units' sums of its entries."""
    if units is None:
        return gains
    [mean], effects = gains.cellwise.mean, (1.0, 1.0, 0.0)
    if mean > 0 and units.freedom >= 1:
        clusters = _clusters(baseline, table, units)
        factors = 1 / np.maximum(clusters.weight.sum(0), 1e-300)
        if units.has_groups:
            spread, totals = clusters.sandwich(), clusters.sums.sum(0)
            factors = factors.repeat(totals.shape[1])
            log_p = spread.log_p_value(totals.ravel(), factors, clusters.freedom)
            effects = clusters.moulton()[0][0], factors @ spread.variances / mean, log_p
        else:
            lengths = np.sqrt((clusters.centred(clusters.sums) ** 2).sum(2) @ factors)
            [variance] = units.variances(lengths[:, None], np.array([mean]))
            effect = max(variance / mean, LEAST_EFFECT)
            effects = effect, effect, -np.inf
    return replace(gains, design=DesignEffects(*np.array([effects]).T))


def _clusters(baseline: Baseline, table: Tables, units: UnitSums) -> Clusters:
    """The units' residuals in each part: the entries that share a cell and a level."""
    from scipy.sparse import csr_array

    size, offsets = int(table.level.max()) + 1, baseline.offsets[table.state]
    parts, part = np.unique(
        baseline.layout.cell[table.state] * size + table.level, return_inverse=True
    )
    fields = offsets.shape[1]
    check_limit(len(units.weight) * len(parts) * fields, MOST_SUMS, "sums by group", TOO_MANY_SUMS)
    slots = np.add.outer(part * fields, np.arange(fields)).ravel()
    spreading = csr_array((offsets.ravel(), slots, np.arange(len(part) + 1) * fields))
    sums = (units.weight @ spreading).reshape(-1, len(parts), fields)
    if units.totals is not None:
        sums[..., 0] += baseline.slope * sum_columns(units.totals, part, len(parts))
    return Clusters(
        sums,
        sum_columns(units.weight, part, len(parts)),
        np.bincount(part, table.square).astype(np.float64),
        float(baseline.cells.square @ baseline.layout.noise),
        parts // size,
        units.strata,
        units.are_pools,
    )
