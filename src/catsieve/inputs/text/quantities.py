"""Whether labels held in a frame are really numbers or dates."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from catsieve.arrays import Array, Floats, objects
from catsieve.errors import DataError
from catsieve.inputs.raw import Indexed, Numbers, Raw, are_whole, missing_values
from catsieve.inputs.units import Unit, from_number, to_number, unit_of
from catsieve.runtime.forking import check_polars_can_run

if TYPE_CHECKING:
    import polars as pl

_STARTS_LIKE_A_NUMBER = re.compile(r"\s*[-+]?\.?\d")
_BAND_OR_CODE = re.compile(r"\d ?- ?\d|\d[ /]?[a-df-z]|[a-df-z] ?\d", re.ASCII | re.IGNORECASE)
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?", re.ASCII)
# More than there are ways to write "missing", so a numeric column shows a number among these.
_VALUES_TO_GLANCE_AT = 32


def as_meant(column: Raw, text_dates: bool = False) -> Raw:
    """Order a column of objects that are all numbers or all dates.

    Text stays text unless it is plainly a measurement that its loader could not type: numbers
    with fractions, or with markers such as "?" among them. Whole numbers may be codes, and so may
    a few that only their spelling tells apart, such as the versions 3.1 and 3.10.
    `text_dates` is for a container that turns dates into text, as Dask does.
    """
    if not isinstance(column, Indexed) or column.unit or column.declared:
        return column
    ordered = _ordered(column)
    if ordered is None:
        return column
    if ordered.unit != "number":
        return ordered if text_dates or str not in set(map(type, column.values)) else column
    numbers = ordered.values[~missing_values(column.values)]
    is_text = any(isinstance(value, str) for value in column.values)
    would_merge = len(np.unique(numbers)) < len(numbers) <= _VALUES_TO_GLANCE_AT
    may_be_codes = are_whole(numbers) or (would_merge and not np.isnan(numbers).any())
    return column if is_text and may_be_codes else ordered


def are_ordered(values: Array, text_dates: bool) -> bool:
    """Whether a column with these objects for its values is meant as numbers or dates."""
    return as_meant(Indexed(np.zeros(0, np.uint8), values), text_dates).unit is not None


def telling_values(column: Raw | Array) -> Array | None:
    """A few values that `are_ordered` judges as it would all. None for declared labels."""
    if isinstance(column, Indexed) and column.declared:
        return None
    values = column.values if isinstance(column, Indexed | Numbers) else column
    if isinstance(column, Indexed | Numbers) and column.unit:
        some = _one_fraction(values[:_VALUES_TO_GLANCE_AT]) or _one_fraction(values)
        some = some or values[np.isfinite(values)][:1].tolist()
        return objects([from_number(number, column.unit) for number in some])
    values = values[~missing_values(values)]
    if len(values) <= 2 * _VALUES_TO_GLANCE_AT:
        return values
    if not _may_be_ordered(values):
        return values[:_VALUES_TO_GLANCE_AT]
    from catsieve.inputs.text.examples import representatives

    texts = _as_text(value for value in values if isinstance(value, str))
    others = {
        (type(value), _is_quantity(value), isinstance(value, float) and value.is_integer()): value
        for value in values
        if not isinstance(value, str)
    }
    return objects([*representatives(texts), *others.values()])


def as_ordered(name: Hashable, column: Raw) -> Raw:
    """The column as numbers or dates, or an error that shows a value which is neither."""
    if not isinstance(column, Indexed) or column.unit:
        return column
    used = np.zeros(len(column.values), bool)
    used[column.codes] = True
    values = np.where(used, column.values, np.array(None))
    if (ordered := _ordered(Indexed(column.codes, values), glance=False)) is not None:
        return ordered
    from catsieve.inputs.text.spellings import first_label

    label = first_label(_as_text(value for value in values if value is not None))
    raise DataError(
        f"Column {name!r} must hold numbers, or dates in a date type, but it holds the text "
        f"{label!r}. Correct or convert that value, or treat the column as labels."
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
    if glance and not _may_be_ordered(values):
        return None
    if all(isinstance(value, str) and _ISO_MOMENT.fullmatch(value) for value in values):
        with suppress(ValueError):
            return values.astype("datetime64[us]").astype(np.float64), "datetime"
    if any(map(_is_plainly_no_number, values[:_VALUES_TO_GLANCE_AT])):
        return None
    import polars as pl

    from catsieve.inputs.text.spellings import parse_numbers, present

    text = _as_text(values)
    if (parsed := parse_numbers(text)) is not None:
        is_too_long = parsed.dtype.is_integer() and (parsed.abs() >= 2**53).any()
        return None if is_too_long else (parsed.cast(pl.Float64).to_numpy(), "number")
    # A batch of a numeric column may hold nothing but markers.
    return None if glance or len(present(text)) else (np.full(len(values), np.nan), "number")


def _as_text(values: Iterable[object]) -> "pl.Series":
    import polars as pl

    check_polars_can_run()
    return pl.Series([str(value) for value in values], dtype=pl.String)


def _one_fraction(numbers: Floats) -> list[float]:
    return list(numbers[np.floor(numbers) < numbers][:1].tolist())


def _may_be_ordered(values: Array) -> bool:
    first = values[:_VALUES_TO_GLANCE_AT]
    return any(_is_quantity(one) or _STARTS_LIKE_A_NUMBER.match(str(one)) for one in first)


def _is_plainly_no_number(value: object) -> bool:
    """A glance that spares bands and codes, such as 20-39 or V57, the cost of being parsed."""
    return bool(_BAND_OR_CODE.search(str(value)))


def _is_quantity(value: object) -> bool:
    if isinstance(value, int | Fraction):
        return not isinstance(value, bool) and -(2**53) < value < 2**53
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral_value():
        return value.copy_abs() < 2**53
    return isinstance(value, Real | Decimal | date | time | timedelta)
