"""What a column holds: its values and how many rows have each. Censuses of batches add up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from catsieve.arrays import Array, Floats, Ints, frozen, objects
from catsieve.coding.columns import kernels
from catsieve.coding.columns.sampling import MOST_SAMPLED, Sample
from catsieve.inputs.raw import (
    Indexed,
    Numbers,
    Raw,
    are_whole,
    as_labels,
    in_common_type,
    missing_values,
)
from catsieve.inputs.text.words import with_words, word_values
from catsieve.inputs.units import Unit
from catsieve.runtime.recoding import count_codes

MOST_BUCKETS = MOST_SAMPLED


@dataclass(frozen=True)
class LabelCensus:
    """The labels that occur and their rows or, after `halvings`, a sample of them.

    `present` is all the rows that have a label.
    """

    levels: Array
    counts: Floats
    present: float
    missing: float
    halvings: int = 0

    @property
    def distinct(self) -> int:
        """The number of different values, missing aside. From a sample it is an estimate."""
        return len(self.levels) << self.halvings

    @cached_property
    def sample(self) -> Sample:
        """The labels, or some of them if they are very many."""
        return Sample.of(self.levels, self.counts, self.halvings)

    def sampled(self) -> LabelCensus:
        """This census at a bounded size."""
        sample = self.sample
        return replace(self, levels=sample.values, counts=sample.counts, halvings=sample.halvings)


@dataclass(frozen=True)
class NumberCensus:
    """Sorted buckets, each from its `low` to its `high` observed value, and their rows.

    A bucket holds the floats that agree in all but their last `shift` bits, and `shift` is the
    least that leaves at most MOST_BUCKETS. So buckets depend on the set of values alone.
    Only whole numbers have a `sample`.
    """

    low: Floats
    high: Floats
    counts: Floats
    missing: float
    shift: int
    unit: Unit
    sample: Sample | None
    breaks: Sequence[float]

    @property
    def present(self) -> float:
        """The rows that have a value."""
        return float(self.counts.sum())

    @property
    def distinct(self) -> int:
        """The number of different values, or one more than MOST_BUCKETS if they are more."""
        return MOST_BUCKETS + 1 if self.shift else len(self.low)

    @property
    def whole(self) -> bool:
        """Whether the values are integers."""
        return self.sample is not None

    def sampled(self) -> NumberCensus:
        """This census, whose size is bounded already."""
        return self


Census = LabelCensus | NumberCensus


def take_census(column: Raw, counts: Floats | None, breaks: Sequence[float] = ()) -> Census:
    """Tally a column whose rows are repeated `counts` times. No bucket spans one of `breaks`."""
    if isinstance(column, Numbers):
        if counts is None:
            return _number_census(np.sort(column.values), None, column.unit, breaks)
        values, tallies = column.values, counts
    else:
        tallies = tally(column, counts)
        values, tallies = column.values[tallies > 0], tallies[tallies > 0]
    if column.unit is None:
        return _label_census(values, tallies, column.is_distinct)
    order = np.argsort(values)
    return _number_census(values[order], tallies[order], column.unit, breaks)


def numbers_beside(words: Sequence[str], census: LabelCensus, breaks: Sequence[float]) -> Census:
    """The census of a column's numbers, from that of all its labels."""
    column = with_words(
        Indexed(np.arange(len(census.levels), dtype=np.uint32), census.levels), words
    )
    is_number = ~np.isin(column.values, word_values(len(words)))
    numbers = take_census(Numbers(column.values[is_number]), census.counts[is_number], breaks)
    return replace(numbers, missing=numbers.missing + census.missing)


def labels_of(census: NumberCensus) -> LabelCensus:
    """The census with each bucket of numbers as a label."""
    levels = as_labels(Indexed(np.zeros(0, np.uint8), census.low, census.unit)).values
    return LabelCensus(levels, census.counts, census.present, census.missing)


def tally(column: Indexed, counts: Floats | None) -> Floats:
    """The rows that hold each entry of the column's `values`."""
    if counts is not None:
        return np.bincount(column.codes, counts, len(column.values)).astype(np.float64)
    return count_codes(column.codes, len(column.values)).astype(np.float64)


def merge_censuses(censuses: Sequence[Census]) -> Census | None:
    """The census of all their rows, or None if they are not of one type."""
    missing = sum(one.missing for one in censuses)
    filled = [one for one in censuses if one.present] or censuses[:1]
    labels = [one for one in filled if isinstance(one, LabelCensus)]
    numbers = [one for one in filled if isinstance(one, NumberCensus)]
    if not numbers:
        levels = in_common_type([level for one in labels for level in one.levels.tolist()])
        census = _label_census(objects(levels), np.concatenate([one.counts for one in labels]))
        present, halvings = sum(one.present for one in labels), max(one.halvings for one in labels)
        census = replace(census, present=present, missing=missing, halvings=halvings)
        return census.sampled() if halvings else census
    if labels or len({one.unit for one in numbers}) > 1:
        return None
    return _merge_numbers(numbers, missing)


def _merge_numbers(censuses: Sequence[NumberCensus], missing: float) -> NumberCensus:
    low = np.concatenate([one.low for one in censuses])
    order = np.argsort(low, kind="stable")
    low = low[order]
    high = np.concatenate([one.high for one in censuses])[order]
    counts = np.concatenate([one.counts for one in censuses])[order]
    starts, shift = bucket_starts(low, max(one.shift for one in censuses))
    breaks = censuses[0].breaks
    starts = with_breaks(starts, low, breaks)
    sample = None
    if len(samples := [one.sample for one in censuses if one.sample]) == len(censuses):
        values, places = np.unique(np.concatenate([s.values for s in samples]), return_inverse=True)
        rows = np.bincount(places, np.concatenate([one.counts for one in samples]))
        sample = Sample.of(values, rows.astype(np.float64), max(one.halvings for one in samples))
    high, counts = np.maximum.reduceat(high, starts), np.add.reduceat(counts, starts)
    return NumberCensus(low[starts], high, counts, missing, shift, censuses[0].unit, sample, breaks)


def _label_census(values: Array, tallies: Floats, is_distinct: bool = False) -> LabelCensus:
    absent = missing_values(values)
    levels, counts = values[~absent], tallies[~absent]
    if not is_distinct and len(positions := dict.fromkeys(levels.tolist(), 0)) < len(levels):
        positions = {level: position for position, level in enumerate(positions)}
        counts = np.bincount([positions[level] for level in levels], counts).astype(np.float64)
        levels = objects(positions)
    return LabelCensus(levels, counts, float(counts.sum()), float(tallies[absent].sum()))


def _number_census(
    ordered: Floats, tallies: Floats | None, unit: Unit, breaks: Sequence[float]
) -> NumberCensus:
    """`ordered` is sorted with NaN last, and is ours to change."""
    present = int(np.searchsorted(ordered, np.nan))
    missing = len(ordered) - present if tallies is None else tallies[present:].sum()
    values = ordered[:present]
    values[np.searchsorted(values, 0) : np.searchsorted(values, 0, "right")] = 0  # not -0.0

    def rows_from(starts: Ints) -> Floats:
        if tallies is None:
            return np.diff(starts, append=present).astype(np.float64)
        return np.add.reduceat(tallies[:present], starts)

    starts, shift = bucket_starts(values)
    starts = with_breaks(starts, values, breaks)
    ends = np.append(starts[1:], present)[: len(starts)]
    low, counts = values[starts], rows_from(starts)
    sample = None
    if unit == "number" and are_whole(low):
        if not shift:
            sample = Sample(low, counts)
        elif are_whole(values):
            firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
            sample = Sample.of(values[firsts], rows_from(firsts))
    return NumberCensus(low, values[ends - 1], counts, float(missing), shift, unit, sample, breaks)


def with_breaks(starts: Ints, values: Floats, breaks: Sequence[float]) -> Ints:
    """The starts of runs of sorted values, with one more just above each break."""
    if not breaks:
        return starts
    above = np.searchsorted(values, breaks, "right")
    return np.union1d(starts, above[above < len(values)])


def bucket_starts(values: Floats, least_shift: int = 0) -> tuple[Ints, int]:
    """Where each bucket of sorted values starts, and the shift."""
    if not len(values):
        return np.zeros(0, np.int64), least_shift
    bits = frozen(values.view(np.uint64))
    by_length = np.zeros(65, np.int64)
    kernels.first_differing_bits(bits, by_length)
    buckets_at_shift = 1 + by_length.sum() - by_length.cumsum()
    shift = max(least_shift, int(np.argmax(buckets_at_shift <= MOST_BUCKETS)))
    starts = np.zeros(buckets_at_shift[shift], np.int64)
    kernels.prefix_changes(bits, shift, starts[1:])
    return starts, shift
