"""Classes, levels and column names in JSON, with their types."""

import math
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from catsieve.errors import FileError

_MICROSECOND = timedelta(microseconds=1)

# A type's tag, how it becomes text, and how it comes back. A datetime is also a date, so it leads.
_TAGGED: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, str, float),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "microseconds": (
        timedelta,
        lambda span: str(span // _MICROSECOND),
        lambda text: int(text) * _MICROSECOND,
    ),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
}


def label_to_json(label: Any) -> Any:
    """JSON's own value where it has one, a list for a tuple, and otherwise `{tag: text}`."""
    if type(label) is float and math.isfinite(label):  # a matrix may hold a million of these
        return label
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, tuple):
        return [label_to_json(part) for part in label]
    if isinstance(label, int | str | None) or (isinstance(label, float) and math.isfinite(label)):
        return label
    for tag, (kind, to_text, _) in _TAGGED.items():
        if isinstance(label, kind):
            return {tag: to_text(label)}
    raise FileError(
        f"A saved model cannot hold {label!r}, of type {type(label).__name__}, as a class or a "
        "column name. Convert such values to text, and fit again."
    )


def level_to_json(level: Any) -> Any:
    """As for any label, but a level of another type is its text, by which new rows find it."""
    try:
        return label_to_json(level)
    except FileError:
        return str(level)


def label_from_json(value: Any) -> Any:
    """The label that `label_to_json` wrote. Anything that is already a label is left as it is."""
    if isinstance(value, list):
        return tuple(map(label_from_json, value))
    if not isinstance(value, dict):
        return value
    try:
        ((tag, text),) = value.items()
        return _TAGGED[tag][2](str(text))
    except (ArithmeticError, KeyError, ValueError):
        raise ValueError(f"{value} is not a label") from None
