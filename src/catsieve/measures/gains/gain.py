"""The error that a column removes when it splits the present cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.counting.counts import Tables
from catsieve.limits import check_limit
from catsieve.measures.chance import Statistic
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.kernels import score_splits, score_vectors

_CELLWISE, _POOLED = slice(0, 4), slice(4, 8)
_MOST_SUMS = 2**28


class DesignEffects(NamedTuple):
    """For each split, how a design changes its noise, as factors; and its test by group."""

    tested: Floats  # the factor by which the test for independent rows is corrected
    chance: Floats  # the factor on the mean gain, if the split is noise
    log_p: Floats  # of the test by group


@dataclass(frozen=True)
class Gains:
    """Two measures of each of several splits, in units of the baseline's error.

    `cellwise` lets the column act differently in each cell; over the initial error it is the gain
    in tau. `pooled` is the part that is the same in all cells, as in a Mantel-Haenszel test. It
    spends far fewer degrees of freedom, so it still sees a plain effect when cells are thin.
    """

    values: Floats
    balanced: Floats | None = None  # the same after `Baseline.balancing`, if rows are weighted
    design: DesignEffects | None = None

    @property
    def chance(self) -> Floats:
        """The mean cellwise gain of noise."""
        return self.cellwise.mean * (self.design.chance if self.design else 1.0)

    @property
    def cellwise(self) -> Statistic:
        return Statistic(*self.values[:, _CELLWISE].T)

    @property
    def pooled(self) -> Statistic:
        return Statistic(*self.values[:, _POOLED].T)

    def cellwise_log_p(self) -> Floats:
        """The log p-value of each cellwise gain."""
        # Weights may follow the column or the class, and each table's test survives one.
        tables = [table for table in (self.values, self.balanced) if table is not None]
        tests, by_group = [Statistic(*one[:, _CELLWISE].T) for one in tables], []
        if design := self.design:
            tests, by_group = [one.thinned(design.tested) for one in tests], [design.log_p]
        log_p: Floats = np.max([*(one.log_p_value() for one in tests), *by_group], 0)
        return log_p


def level_gains(baseline: Baseline, tables: Tables, sizes: Ints) -> Gains:
    """The gain of each column in `tables`, which have these numbers of levels."""
    spans = np.column_stack([tables.offsets[:-1], tables.offsets[1:], np.zeros_like(sizes), sizes])
    return _score(baseline, tables, spans, np.arange(sizes.max()))


def binned_gains(
    baseline: Baseline, tables: Tables, places: Ints, lookups: Sequence[Array]
) -> Gains:
    """For each i, the gain of the column at `places[i]` in `tables`, binned by `lookups[i]`."""
    lookup = np.concatenate(lookups)
    starts = np.cumsum([0, *map(len, lookups[:-1])])
    bins = np.maximum.reduceat(lookup, starts).astype(np.int64) + 1
    spans = np.column_stack([tables.offsets[places], tables.offsets[places + 1], starts, bins])
    return _score(baseline, tables, spans, lookup)


def _score(baseline: Baseline, tables: Tables, spans: Ints, lookup: Ints | Codes) -> Gains:
    most = int(spans[:, 3].max())
    check_limit(most * baseline.cells.classes, _MOST_SUMS, "levels times classes", "Group some.")
    pooled, margins = np.zeros((most, baseline.cells.classes)), np.zeros((most, 3))
    codes = lookup.astype(np.uint32)

    def run(base: Baseline, counts: Tables) -> Floats:
        out = np.empty((len(spans), 8))
        entries = counts.state, counts.level, counts.weight
        score_splits(base.layout, *entries, counts.square, spans, codes, pooled, margins, out)
        if base.residuals:
            sums = base.sums(counts)
            score_vectors(base.layout, *entries, sums, spans, codes, most, out)
        return out

    balanced = None
    if baseline.layout.weighted:
        factors, even = baseline.balancing
        factor = factors[tables.state]
        total = None if tables.total is None else tables.total * factor
        weight, square = tables.weight * factor, tables.square * factor**2
        balanced = run(even, replace(tables, weight=weight, square=square, total=total))
    return Gains(run(baseline, tables), balanced)
