"""Whether labels held in a frame are really numbers or dates."""

import re
from collections.abc import Hashable
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real

import numpy as np

from catsieve.arrays import Array, Floats
from catsieve.errors import DataError
from catsieve.table.raw import Indexed, Raw, are_whole, missing_values
from catsieve.table.units import Unit, to_number, unit_of

_STARTS_LIKE_A_NUMBER = re.compile(r"\s*[-+]?\.?\d")
# More than there are ways to write "missing", so a numeric column shows a number among these.
_VALUES_TO_GLANCE_AT = 32


def as_meant(column: Raw) -> Raw:
    """Order a column of objects that are all numbers or all dates.

    Text stays text unless it is plainly a measurement that its loader could not type: numbers
    with fractions, or with markers such as "?" among them. Whole numbers may be codes.
    """
    if not isinstance(column, Indexed) or column.unit or column.declared:
        return column
    ordered = _ordered(column)
    if ordered is None:
        return column
    numbers = ordered.values[~missing_values(column.values)]
    is_text = any(isinstance(value, str) for value in column.values)
    return column if is_text and are_whole(numbers) else ordered


def as_ordered(name: Hashable, column: Raw) -> Raw:
    """The column as numbers or dates, or an error that shows a value which is neither."""
    if not isinstance(column, Indexed) or column.unit:
        return column
    used = np.zeros(len(column.values), bool)
    used[column.codes] = True
    values = np.where(used, column.values, np.array(None))
    if (ordered := _ordered(Indexed(column.codes, values), glance=False)) is not None:
        return ordered
    import polars as pl

    from catsieve.table.spellings import first_label

    label = first_label(pl.Series([str(value) for value in values if value is not None]))
    raise DataError(
        f"Column {name!r} must hold numbers, but it holds {label!r}. "
        "Correct that value, or treat the column as labels."
    )


def _ordered(column: Indexed, glance: bool = True) -> Indexed | None:
    present = ~missing_values(column.values)
    read = _read(column.values[present], glance)
    if read is None:
        return None
    numbers = np.full(len(present), np.nan)
    numbers[present], unit = read
    return Indexed(column.codes, numbers, unit)


def _read(values: Array, glance: bool) -> tuple[Floats, Unit] | None:
    if all(_is_quantity(value) for value in values):
        units = {unit_of(value) for value in values}
        if len(units) > 1:
            return None
        return np.array([to_number(value) for value in values]), next(iter(units), "number")
    first = values[:_VALUES_TO_GLANCE_AT]
    if glance and not any(_STARTS_LIKE_A_NUMBER.match(str(value)) for value in first):
        return None
    import polars as pl

    from catsieve.table.spellings import parse_numbers

    parsed = parse_numbers(pl.Series([str(value) for value in values]))
    return None if parsed is None else (parsed.cast(pl.Float64).to_numpy(), "number")


def _is_quantity(value: object) -> bool:
    if isinstance(value, int):
        return not isinstance(value, bool) and abs(value) < 2**53
    return isinstance(value, Real | Decimal | date | time | timedelta)
