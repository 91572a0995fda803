"""Pairs of columns that say more together than apart."""

from dataclasses import dataclass
from math import isqrt, log

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning.levels import Binning, Levels
from catsieve.counting.counter import Counter
from catsieve.measures.baseline import Baseline
from catsieve.table.coding import Ordered, even_bins

_QUANTILE_BINS = 4
_MOST_BINS = 32
_MOST_COUNTS = 2**22
_MOST_PAIRS = 6


@dataclass(frozen=True)
class Pair:
    """Two columns. The first is binned without a look at the target, to test the second."""

    first: Binning
    second: int


def promising_pairs(counter: Counter, baseline: Baseline, columns: Ints) -> list[Pair]:
    """The few pairs of columns whose interaction stands out most, if any does.

    `baseline` is that of no columns. This only ranks; the search tests what it proposes.
    """
    if len(columns) < 2:
        return []
    room = isqrt(_MOST_COUNTS // len(counter.schema.classes))
    binnings = _blind_binnings(counter, columns, room)
    views = [binning.view for binning in binnings]
    counts = counter.cross(views)
    starts = np.cumsum([0, *(view.size for view in views[:-1])])

    def by_pair(values: Floats) -> Floats:
        return np.add.reduceat(np.add.reduceat(values, starts, axis=0), starts, axis=1)

    rows = np.einsum("ijs->ij", counts)
    squares = np.einsum("ijs,ijs,s->ij", counts, counts, baseline.scales)
    explained = by_pair(squares / np.maximum(rows, 1e-300))
    explained -= (baseline.scales * baseline.cells.weight**2).sum() / baseline.layout.total[0]
    freedom = by_pair((rows > 0).astype(np.float64)) - 1
    first, second = np.triu_indices(len(views), 1)

    def beyond_each(values: Floats) -> Floats:
        joint: Floats = values[first, second] - values[first, first] - values[second, second]
        return joint

    # The cube root of a chi-squared over its mean is near normal (Wilson and Hilferty).
    spare = np.maximum(beyond_each(freedom), 1)
    ratio = beyond_each(explained) / (spare * baseline.error / baseline.layout.total[0])
    variance = 2 * baseline.layout.concentration[0] / (9 * spare)
    evidence = ((np.cbrt(ratio) - 1 + variance) / np.sqrt(variance)).astype(np.float32)
    best = np.argsort(-evidence, kind="stable")[:_MOST_PAIRS]
    least = np.sqrt(2 * log(len(evidence)))  # about the largest that noise gives
    return [
        Pair(binnings[one], binnings[other].levels.column)
        for at in best[evidence[best] > least]
        for one, other in [sorted((first[at], second[at]), key=lambda at: views[at].size)]
    ]


def _blind_binnings(counter: Counter, columns: Ints, room: int) -> list[Binning]:
    """Quantiles of numbers, and the commonest levels of labels, with about `room` bins in all."""
    codings = counter.schema.codings
    batches = counter.scan(counter.root, columns, lambda tables: tables)
    tables = [table for batch in batches for table in batch.each()]
    levels = [Levels.of(table, codings[table.columns[0]]) for table in tables]
    for most in range(_MOST_BINS, 1, -1):
        binnings = [_blind(one, most) for one in levels]
        if sum(binning.size for binning in binnings) <= room:
            break
    return binnings


def _blind(levels: Levels, most: int) -> Binning:
    coding = levels.coding
    if isinstance(coding, Ordered):
        may_be_codes = coding.may_be_codes and len(levels) <= 3 * _QUANTILE_BINS
        bins = even_bins(levels.weight, most if may_be_codes else min(most, _QUANTILE_BINS))
        return Binning(levels, bins, is_cut=True)
    if len(levels) <= most:
        return Binning(levels, np.arange(len(levels)), is_cut=False)
    is_common = levels.weight > np.sort(levels.weight)[-most] * (1 + 1e-9)
    return Binning(levels, np.cumsum(is_common) * is_common, is_cut=False)
