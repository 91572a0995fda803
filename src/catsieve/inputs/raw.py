"""A column as it arrives, in one of two forms that no longer depend on its container."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from enum import Enum
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Flags, Floats, Ints, code_type, objects
from catsieve.inputs.units import Unit, from_number, narrowest_unit

# Past this, neighbouring integers share a float. Such values are account numbers, not amounts.
_LARGEST_EXACT = 2**53
_FEW_LABELS = 24
_WIDEST_RANGE = 2**16


class Claim(Enum):
    """How much a list of labels says about their order."""

    NONE = "they are only listed"
    CODES = "they are numbered, and may be a scale"
    ENUM = "they compare in this order, whatever they mean"
    ORDER = "they are a scale"


@dataclass(frozen=True)
class Listing:
    """All the labels that a column's type allows, in its order."""

    labels: Array
    claim: Claim


@dataclass(frozen=True)
class Indexed:
    """Row i holds `values[codes[i]]`. Values may repeat or go unused.

    Labels (no unit) are Python objects, with None for missing. Ordered values are floats,
    with NaN for missing. `declared` marks labels that the user's dtype says are labels.
    `is_distinct` promises that no value repeats, but for missing ones.
    """

    codes: Codes
    values: Array
    unit: Unit | None = None
    declared: bool = False
    listing: Listing | None = None
    is_distinct: bool = False

    def take(self, rows: Flags | Ints) -> Indexed:
        """The same column on some of its rows."""
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class Numbers:
    """One float for each row, with NaN for missing."""

    values: Floats
    unit: Unit = "number"

    def take(self, rows: Flags | Ints) -> Numbers:
        """The same column on some of its rows."""
        return replace(self, values=self.values[rows])


Raw = Indexed | Numbers


def from_codes(codes: Array, labels: Array, *, declared: bool = False) -> Indexed:
    """Labels from their positions in a dictionary, where -1 is missing."""
    # Read without sign, -1 is the largest code. So one pass shows that a few codes start near 0.
    low, high = 0, int(codes.view(f"u{codes.itemsize}").max(initial=0))
    if high >= min(len(labels), _FEW_LABELS):
        low, high = _extremes(codes)
    values = labels[max(low, 0) : high + 1]
    if low < 0:
        values = np.concatenate([objects([None]), values])
    return Indexed(rebase(codes, low, high), values, declared=declared)


def from_listed(codes: Array, labels: Array, claim: Claim) -> Indexed:
    """Labels of a type that lists them."""
    return replace(from_codes(codes, labels, declared=True), listing=Listing(labels, claim))


def from_integers(integers: Array, absent: Flags | None = None) -> Raw:
    """A column of integers, of which those marked `absent` are missing."""
    low, high = _extremes(integers if absent is None else integers[~absent])
    if max(-low, high) >= _LARGEST_EXACT:
        distinct, codes = np.unique(integers, return_inverse=True)
        if absent is not None:
            codes[absent] = -1
        return from_codes(codes, distinct.astype(object), declared=True)
    if absent is not None:
        return Numbers(np.where(absent, np.nan, integers))
    if high - low >= min(_WIDEST_RANGE, 256 + len(integers)):
        return Numbers(integers.astype(np.float64))
    values = np.arange(low, high + 1, dtype=np.float64)
    return Indexed(rebase(integers, low, high), values, "number")


def as_labels(column: Raw) -> Indexed:
    """The column with each distinct value as a label."""
    is_distinct = isinstance(column, Numbers) and column.unit == "number"
    if isinstance(column, Numbers):
        distinct, codes = np.unique(column.values, return_inverse=True)
        column = Indexed(codes.astype(code_type(len(distinct))), distinct, column.unit)
    if column.unit is None:
        return column
    present = ~np.isnan(column.values)
    labels = np.full(len(present), None, object)
    labels[present] = _python_values(column.values[present], column.unit)
    return Indexed(column.codes, labels, declared=True, is_distinct=is_distinct)


def without_labels(column: Raw, labels: Collection[str]) -> Raw:
    """The column with these labels as missing."""
    if not labels or not isinstance(column, Indexed) or column.unit:
        return column
    return replace(
        column, values=objects([None if one in labels else one for one in column.values])
    )


def in_common_type(labels: list[Any]) -> list[Any]:
    """Labels from several batches, typed as `as_labels` would type them from one."""
    kinds = set(map(type, labels)) - {type(None)}
    if kinds == {tuple} and len(set(map(len, filter(None, labels)))) == 1 and all(labels):
        columns = (in_common_type(list(column)) for column in zip(*labels, strict=True))
        return list(zip(*columns, strict=True))
    if kinds == {date, datetime}:
        return [datetime.combine(one, time()) if type(one) is date else one for one in labels]
    if kinds == {int, float}:
        return [float(one) if type(one) is int and float(one) == one else one for one in labels]
    return labels


def as_floats(column: Raw) -> Floats:
    """One float for each row of an ordered column."""
    return column.values if isinstance(column, Numbers) else column.values[column.codes]


def missing_rows(column: Raw) -> Flags | None:
    """Which rows are missing, or None if none is."""
    absent = missing_values(column.values)
    if isinstance(column, Indexed) and absent.any():
        absent = absent[column.codes]
    return absent if absent.any() else None


def missing_values(values: Array) -> Flags:
    """Which entries of a raw column's `values` stand for missing."""
    absent: Flags = np.equal(values, np.array(None)) if values.dtype == object else np.isnan(values)
    return absent


def are_whole(numbers: Floats) -> bool:
    """Whether all the numbers are integers that a float holds exactly."""
    return bool(((np.floor(numbers) == numbers) & (np.abs(numbers) < _LARGEST_EXACT)).all())


def _python_values(numbers: Floats, unit: Unit) -> Array:
    if unit == "number":
        return (numbers.astype(np.int64) if are_whole(numbers) else numbers).astype(object)
    shown = narrowest_unit(unit, numbers)
    return objects([from_number(number, shown) for number in numbers.tolist()])


def _extremes(integers: Array) -> tuple[int, int]:
    return (int(integers.min()), int(integers.max())) if len(integers) else (0, -1)


def rebase(integers: Array, low: int, high: int) -> Codes:
    """The integers less `low`, in the narrowest type, without a copy where they already are."""
    narrow = code_type(high - low + 1)
    if low == 0 and integers.itemsize == narrow.itemsize and integers.dtype.isnative:
        return np.ascontiguousarray(integers).view(narrow)
    codes = integers.astype(narrow)
    if low:
        codes -= narrow.type(low % 256**narrow.itemsize)  # both wrap around, so they agree
    return codes
