"""What a whole column holds: its values and how many rows have each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Array, Floats, Ints, frozen, objects
from catsieve.table import kernels
from catsieve.table.raw import Indexed, Numbers, Raw, are_whole, missing_values
from catsieve.table.units import Unit

MOST_BUCKETS = 2**15


@dataclass(frozen=True)
class LabelCensus:
    """The labels that occur, and their rows."""

    levels: Array
    counts: Floats
    missing: float

    @property
    def distinct(self) -> int:
        """The number of different values, missing aside."""
        return len(self.levels)


@dataclass(frozen=True)
class NumberCensus:
    """Sorted buckets, each from its `low` to its `high` observed value, and their rows.

    A bucket holds the floats that agree in all but their last `shift` bits, and `shift` is the
    least that leaves at most MOST_BUCKETS. So buckets depend on the set of values alone.
    """

    low: Floats
    high: Floats
    counts: Floats
    missing: float
    distinct: int
    shift: int
    unit: Unit

    @property
    def whole(self) -> bool:
        """Whether the values are integers."""
        return self.unit == "number" and are_whole(self.low) and are_whole(self.high)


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
        return _label_census(values, tallies)
    order = np.argsort(values)
    return _number_census(values[order], tallies[order], column.unit, breaks)


def tally(column: Indexed, counts: Floats | None) -> Floats:
    """The rows that hold each entry of the column's `values`."""
    if counts is not None:
        return np.bincount(column.codes, counts, len(column.values)).astype(np.float64)
    tallies = np.zeros(len(column.values), np.int64)
    kernels.tally(frozen(column.codes), tallies)
    return tallies.astype(np.float64)


def _label_census(values: Array, tallies: Floats) -> LabelCensus:
    absent = missing_values(values)
    levels, counts = values[~absent], tallies[~absent]
    positions = dict.fromkeys(levels.tolist(), 0)
    if len(positions) < len(levels):
        positions = {level: position for position, level in enumerate(positions)}
        counts = np.bincount([positions[level] for level in levels], counts).astype(np.float64)
        levels = objects(positions)
    return LabelCensus(levels, counts, float(tallies[absent].sum()))


def _number_census(
    ordered: Floats, tallies: Floats | None, unit: Unit, breaks: Sequence[float]
) -> NumberCensus:
    """`ordered` is sorted with NaN last, and is ours to change."""
    present = int(np.searchsorted(ordered, np.nan))
    missing = len(ordered) - present if tallies is None else tallies[present:].sum()
    values = ordered[:present]
    values[np.searchsorted(values, 0) : np.searchsorted(values, 0, "right")] = 0  # not -0.0
    starts, shift, distinct = bucket_starts(values)
    starts = with_breaks(starts, values, breaks)
    ends = np.append(starts[1:], present)[: len(starts)]
    counts = ends - starts if tallies is None else np.add.reduceat(tallies[:present], starts)
    return NumberCensus(
        low=values[starts],
        high=values[ends - 1],
        counts=counts.astype(np.float64),
        missing=float(missing),
        distinct=distinct,
        shift=shift,
        unit=unit,
    )


def with_breaks(starts: Ints, values: Floats, breaks: Sequence[float]) -> Ints:
    """The starts of runs of sorted values, with one more just above each break."""
    if not breaks:
        return starts
    above = np.searchsorted(values, breaks, "right")
    return np.union1d(starts, above[above < len(values)])


def bucket_starts(values: Floats, least_shift: int = 0) -> tuple[Ints, int, int]:
    """Where each bucket of sorted values starts, the shift, and the number of distinct values."""
    if not len(values):
        return np.zeros(0, np.int64), least_shift, 0
    bits = frozen(values.view(np.uint64))
    by_length = np.zeros(65, np.int64)
    kernels.first_differing_bits(bits, by_length)
    buckets_at_shift = 1 + by_length.sum() - by_length.cumsum()
    shift = max(least_shift, int(np.argmax(buckets_at_shift <= MOST_BUCKETS)))
    starts = np.zeros(buckets_at_shift[shift], np.int64)
    kernels.prefix_changes(bits, shift, starts[1:])
    return starts, shift, int(buckets_at_shift[0])
