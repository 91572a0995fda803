"""How a column's values become small integers. Missing, where it occurs, has the last code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints, code_type, frozen
from catsieve.coding.columns import kernels
from catsieve.coding.columns.census import Census, LabelCensus, NumberCensus, with_breaks
from catsieve.inputs.raw import Indexed, Raw, are_whole, in_common_type
from catsieve.inputs.text.words import word_values
from catsieve.inputs.units import Unit, narrowest_unit
from catsieve.runtime.memory import Empty
from catsieve.runtime.recoding import recode

# Whole numbers with no more values than this may be codes, whose order means nothing.
MOST_INTEGER_CODES = 32

_TAIL_BINS = 12
_GAPS = 4


@dataclass(frozen=True, eq=False)
class Nominal:
    """Code i is `levels[i]`.

    The first `ranked` levels are a scale, and any after them stand apart, as "don't know" does.
    With none ranked, the order of the levels means nothing. With `may_be_codes` it may not.
    """

    levels: Array
    has_missing: bool
    ranked: int = 0
    may_be_codes: bool = False

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.levels) + self.has_missing

    @property
    def in_order(self) -> range:
        """The codes that have an order."""
        return range(self.ranked)

    def labels(self) -> list[Any]:
        """The value of each code, with None for missing."""
        return [*self.levels.tolist(), *[None] * self.has_missing]

    def codes_of(self, values: Array) -> Codes:
        """The code of each value. Any that is not a level gets the last code."""
        if len(values) == len(self.levels) and (values == self.levels).all():
            return np.arange(len(values), dtype=code_type(self.size))
        positions, last, labels = self._positions, max(self.size - 1, 0), values.tolist()
        if not all(label in positions or label is None for label in labels):
            labels = in_common_type([*labels, *self.levels[:1]])[: len(labels)]
        return np.array([positions.get(label, last) for label in labels], code_type(self.size))

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return dict(zip(self.levels.tolist(), range(len(self.levels)), strict=True))


@dataclass(frozen=True, eq=False)
class Ordered:
    """Code i covers the observed values from `low[i]` to `high[i]`.

    The first codes are those of `words`, whose values are as in `inputs.text.words`.
    `is_scale` is the user's word that the order counts, even of whole numbers.
    """

    low: Floats
    high: Floats
    has_missing: bool
    unit: Unit
    may_be_codes: bool
    words: tuple[str, ...] = ()
    is_scale: bool = False

    @property
    def ranked(self) -> int:
        """The number of codes that have an order."""
        return len(self.low)

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.low) + self.has_missing

    @property
    def in_order(self) -> range:
        """The codes that have an order. Missing values and words stand apart from them."""
        return range(len(self.words), self.ranked)

    @property
    def is_whole(self) -> bool:
        """Whether the values are integers, each with a code of its own."""
        return self.unit == "number" and bool((self.low == self.high).all()) and are_whole(self.low)

    @property
    def is_date(self) -> bool:
        """Whether the values are days or moments."""
        return self.unit in ("date", "datetime")

    def codes_of(self, values: Floats, empty: Empty = np.empty) -> Codes:
        """The code of each value."""
        return intervals_of(values, self.high[:-1], len(self.low), self.size, empty)

    def after(self, words: tuple[str, ...]) -> Ordered:
        """This coding, with a code for each word in front."""
        low, high = (np.append(word_values(len(words)), ends) for ends in (self.low, self.high))
        return replace(self, low=low, high=high, words=words)


Coding = Nominal | Ordered


def coding_from(census: Census, resolution: int, breaks: Sequence[float] = ()) -> Coding:
    """A code for each label, or for at most `resolution` runs of numbers, split at `breaks`."""
    if isinstance(census, LabelCensus):
        return Nominal(census.levels, census.missing > 0)
    starts = with_breaks(_pre_bin_starts(census, resolution), census.low, breaks)
    ends = np.append(starts[1:], len(census.counts))[: len(starts)]
    return Ordered(
        low=census.low[starts],
        high=census.high[ends - 1],
        has_missing=census.missing > 0,
        unit=narrowest_unit(census.unit, census.high),
        may_be_codes=census.distinct <= min(MOST_INTEGER_CODES, resolution) and census.whole,
    )


def _pre_bin_starts(census: NumberCensus, most: int) -> Ints:
    """Runs of about equal rows, finer in the tails and split at gaps, where rare classes lie."""
    counts = census.counts
    if len(counts) <= most:
        return np.arange(len(counts))
    even = np.flatnonzero(np.diff(even_bins(counts, most - 2 * _TAIL_BINS - _GAPS), prepend=-1))
    below = counts.cumsum()[:-1]
    above = counts.sum() - below
    tails = counts.sum() / most * 2 ** (1.5 - 2 * np.arange(_TAIL_BINS) / 3)
    low_tail, high_tail = np.searchsorted(below, tails), np.searchsorted(-above, -tails)
    # Gaps widen as rows thin out, so a gap is weighed by the rows beyond it.
    with np.errstate(over="ignore"):
        gaps = (census.low[1:] - census.high[:-1]) * np.minimum(below, above)
    widest = np.flatnonzero(gaps >= np.partition(gaps, -_GAPS)[-_GAPS])
    widest = widest[np.argsort(-gaps[widest], kind="stable")[:_GAPS]]
    finer = np.concatenate([low_tail, high_tail, widest])
    return np.union1d(even, finer[finer < len(below)] + 1)


def encode(column: Raw, coding: Coding, empty: Empty = np.empty) -> Codes:
    """The code of each row. It may share memory with the column."""
    if isinstance(column, Indexed):
        return recode(column.codes, coding.codes_of(column.values), empty)
    if isinstance(coding, Ordered):
        return coding.codes_of(column.values, empty)
    return coding.codes_of(column.values)


def intervals_of(
    values: Floats, edges: Floats, missing: int, size: int, empty: Empty = np.empty
) -> Codes:
    """The interval (a, b] that holds each value, or `missing` for NaN, as one of `size` codes."""
    padded = np.full(1 << len(edges).bit_length(), np.inf)
    padded[: len(edges)] = edges
    codes = empty(len(values), code_type(size))
    kernels.locate(frozen(values), padded, missing, codes)
    return codes


def even_bins(counts: Floats, most: int) -> Ints:
    """Merge neighbouring values into at most `most` bins of about equal rows, numbered from 0.

    A heavy value gets a bin to itself and the others share the rest, so that a column which is
    nearly all zeros keeps its tail.
    """
    if len(counts) <= most:
        return np.arange(len(counts))
    heaviest = -np.sort(-counts)[: (most + 1) // 2]
    # Row h: the rows in a bin if the h heaviest values take two places each, which isolates them.
    rest = counts.sum() - heaviest.cumsum() + heaviest
    bin_rows = rest / (most - 2 * np.arange(len(heaviest)))
    rows = bin_rows[np.argmax(heaviest <= 2 * bin_rows)]
    if rows == 0:
        return np.cumsum(np.append(False, counts[1:] > 0))
    places = np.minimum(counts / rows, 2)
    # The nudge keeps a middle that falls on a border in one bin, however the sums were rounded.
    bins = np.minimum(np.floor(places.cumsum() - places / 2 + 1e-9), most - 1)
    return np.cumsum(np.diff(bins, prepend=bins[0]) > 0)
