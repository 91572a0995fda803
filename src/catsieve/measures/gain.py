"""The error that a column removes when it splits the present cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.counting.counts import Tables
from catsieve.limits import check_limit
from catsieve.measures.baseline import Baseline, Layout
from catsieve.measures.chance import Statistic
from catsieve.measures.gain_kernel import score_splits

_CELLWISE, _POOLED = slice(0, 4), slice(4, 8)
_MOST_SUMS = 2**28


@dataclass(frozen=True)
class Gains:
    """Two measures of each of several splits, in units of the baseline's error.

    `cellwise` lets the column act differently in each cell; over the initial error it is the gain
    in tau. `pooled` is the part that is the same in all cells, as in a Mantel-Haenszel test. It
    spends far fewer degrees of freedom, so it still sees a plain effect when cells are thin.
    """

    values: Floats
    balanced: Floats | None = None  # the same after `Baseline.balancing`, if rows are weighted

    @property
    def cellwise(self) -> Statistic:
        return Statistic(*self.values[:, _CELLWISE].T)

    @property
    def pooled(self) -> Statistic:
        return Statistic(*self.values[:, _POOLED].T)

    def cellwise_log_p(self) -> Floats:
        """The log p-value of each cellwise gain."""
        return self._log_p(_CELLWISE)

    def log_p(self) -> Floats:
        """The log p-value of the better of the two gains, allowing for there being two."""
        better: Floats = np.minimum(self._log_p(_CELLWISE), self._log_p(_POOLED))
        return better + log(2)

    def _log_p(self, fields: slice) -> Floats:
        """Weights may follow the column or the class, and each table's test survives one."""
        tables = [table for table in (self.values, self.balanced) if table is not None]
        log_p: Floats = np.max([Statistic(*one[:, fields].T).log_p_value() for one in tables], 0)
        return log_p

    def __getitem__(self, splits: Array) -> Gains:
        return Gains(self.values[splits], None if self.balanced is None else self.balanced[splits])

    @classmethod
    def join(cls, batches: Sequence[Gains]) -> Gains:
        """One after another."""
        values = np.concatenate([np.empty((0, 8)), *(batch.values for batch in batches)])
        balanced = [batch.balanced for batch in batches if batch.balanced is not None]
        return cls(values, np.concatenate(balanced) if balanced else None)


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

    def run(layout: Layout, weight: Floats, square: Floats) -> Floats:
        out = np.empty((len(spans), 8))
        entries = tables.state, tables.level, weight, square
        score_splits(layout, *entries, spans, codes, pooled, margins, out)
        return out

    balanced = None
    if baseline.layout.weighted:
        factors, even = baseline.balancing
        factor = factors[tables.state]
        balanced = run(even.layout, tables.weight * factor, tables.square * factor**2)
    values = run(baseline.layout, tables.weight, tables.square)
    return Gains(values, balanced)
