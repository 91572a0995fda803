"""Ordered values as floats: numbers as they are, dates and times in microseconds."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from catsieve.arrays import Floats

Unit = Literal["number", "date", "datetime", "time", "duration"]
Quantity = float | date | datetime | time | timedelta

SECOND = 1_000_000
DAY = 86_400 * SECOND

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


def unit_of(value: Any) -> Unit:
    """The unit of one value. Anything that is not a date or a time counts as a number."""
    match value:
        case date():
            return "datetime"
        case time():
            return "time"
        case timedelta():
            return "duration"
    return "number"


def to_number(value: Any) -> float:
    """The float that stands for a value. A moment with a time zone is taken in UTC."""
    match value:
        case datetime():
            naive = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return to_number(naive - _EPOCH)
        case date():
            return to_number(datetime.combine(value, time()))
        case time():
            return to_number(datetime.combine(_EPOCH, value.replace(tzinfo=None)))
        case timedelta():
            return float(value // _MICROSECOND)
    return float(value)


def from_number(number: float, unit: Unit) -> Quantity:
    """The value that a float stands for. Whole numbers come back as integers."""
    if unit == "number":
        return int(number) if number.is_integer() and abs(number) < 2**53 else number
    if unit == "duration":
        return _clamped(number, timedelta.min, timedelta.max)
    moment = _EPOCH + _clamped(number, datetime.min - _EPOCH, datetime.max - _EPOCH)
    if unit == "date":
        return moment.date()
    return moment.time() if unit == "time" else moment


def _clamped(microseconds: float, least: timedelta, most: timedelta) -> timedelta:
    """The end of the year 9999, which databases use for "never", rounds up as a float."""
    within = min(max(microseconds, least // _MICROSECOND), most // _MICROSECOND)
    return int(within) * _MICROSECOND


def narrowest_unit(unit: Unit, numbers: Floats) -> Unit:
    """Moments that all fall on midnight are dates, whichever dtype held them."""
    return "date" if unit == "datetime" and not (numbers % DAY).any() else unit
