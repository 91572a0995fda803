"""Deciding what each text column of a file holds, and converting it.

`decide` needs only each column's distinct values, and its expressions fit any batch of rows.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import polars as pl

from catsieve.errors import DataError, FileError
from catsieve.table import spellings
from catsieve.table.files.sheet import Sheet, listed, option
from catsieve.table.spellings import Converter, DateOrder, DecimalMark, convert

_CHOICES = {"decimal": get_args(DecimalMark), "dates": get_args(DateOrder)}


@dataclass(frozen=True)
class Wishes:
    """What the caller has said about the columns."""

    nominal: Collection[Hashable] | Literal["all"] = ()
    numeric: Collection[Hashable] = ()
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None

    def is_numeric(self, name: str) -> bool:
        return _is_among(name, self.numeric)

    def is_nominal(self, name: str) -> bool:
        everything = isinstance(self.nominal, str) and self.nominal == "all"
        return (everything or _is_among(name, self.nominal)) and not self.is_numeric(name)


@dataclass(frozen=True)
class _Readings:
    """The ways to read one column, by the value of the option that chooses among them."""

    option: str
    converters: dict[str, Converter]
    disputed: str | None  # a value that they read differently


def typed(text: pl.DataFrame, wishes: Wishes, separator: str | None = None) -> Sheet:
    """Tidy text columns as numbers, dates, truth values or labels."""
    for column in text:
        if wishes.is_numeric(column.name):
            require_numbers(column, wishes)
    distinct = text.select(pl.all().drop_nulls().unique(maintain_order=True).implode())
    values = {column.name: column[0] for column in distinct}
    expressions, notes = decide(values, wishes, separator)
    return Sheet(text.with_columns(expressions), notes=notes)


def decide(
    values: Mapping[str, pl.Series], wishes: Wishes, separator: str | None = None
) -> tuple[list[pl.Expr], list[str]]:
    """Expressions for the columns that are not labels, and notes on the doubtful ones."""
    converters: dict[str, Converter | None] = {}
    readings: dict[str, _Readings] = {}
    for name, text in values.items():
        if wishes.is_nominal(name):
            converters[name] = _lossless(text)
        elif found := _readings(text, wishes):
            readings[name] = found
        elif wishes.is_numeric(name):
            converters[name] = lambda value: value.cast(pl.Float64, strict=False).fill_nan(None)
        else:
            converters[name] = spellings.truth_converter(text)

    # A file has one convention, so its clear columns settle its unclear ones.
    evidence = defaultdict[str, set[str]](set)
    for found in readings.values():
        if len(found.converters) == 1:
            evidence[found.option] |= found.converters.keys()
    for name, found in readings.items():
        converters[name] = found.converters[_choose(name, found, evidence[found.option], separator)]

    labels = [name for name, how in converters.items() if not how and not wishes.is_nominal(name)]
    notes = [note for name in labels if (note := _stray_label(name, values[name]))]
    expressions = [how(pl.col(name)).alias(name) for name, how in converters.items() if how]
    return expressions, notes


def require_numbers(text: pl.Series, wishes: Wishes) -> None:
    values = text.unique(maintain_order=True)
    marks = [wishes.decimal] if wishes.decimal else _CHOICES["decimal"]
    labels = [spellings.first_label(values, mark) for mark in marks]
    if None not in labels:
        row = max(text.index_of(label) or 0 for label in labels)
        raise DataError(
            f"Column {text.name!r} was to be numeric, but row {row + 1} holds {text[row]!r}. "
            "Correct that value, or let the column be nominal."
        )


def _is_among(name: str, names: Collection[Hashable]) -> bool:
    return name == names if isinstance(names, str) else name in names


def _readings(text: pl.Series, wishes: Wishes) -> _Readings | None:
    judges: dict[str, tuple[Callable[..., Converter | None], str | None]] = {
        "decimal": (spellings.number_converter, wishes.decimal),
        "dates": (spellings.date_converter, wishes.dates),
    }
    for name, (judge, given) in judges.items():
        choices = [given] if given else _CHOICES[name]
        if converters := {choice: how for choice in choices if (how := judge(text, choice))}:
            results = [convert(text, how) for how in converters.values()]
            disputed = text.filter(results[0] != results[-1])
            return _Readings(name, converters, disputed[0] if len(disputed) else None)
    return None


def _choose(name: str, found: _Readings, evidence: set[str], separator: str | None) -> str:
    if found.disputed is None:
        return next(iter(found.converters))
    if len(evidence) == 1:
        return next(iter(evidence))
    if found.option == "dates":
        if re.match(r"\d+\.", found.disputed):  # nobody writes month.day.year
            return "day-first"
        doubt = "could have the day or the month first"
    else:
        # Those who write decimal commas separate fields with semicolons, or sometimes tabs.
        if not evidence and (separator == "," or (separator != ";" and "." in found.disputed)):
            return "."
        doubt = "could have a decimal mark or a thousands separator"
    first, second = found.converters
    raise FileError(
        f"In column {name!r}, {found.disputed!r} {doubt}. "
        f"Set {option(found.option)} to {first!r} or {second!r}."
    )


def _lossless(text: pl.Series) -> Converter | None:
    """A conversion that keeps every label apart, and as it is written."""
    if how := spellings.truth_converter(text):
        return how if convert(text, how).drop_nulls().n_unique() == len(text) else None
    if how := spellings.number_converter(text) or spellings.date_converter(text, "day-first"):
        values = convert(text, how)
        written, wanted = (each.cast(pl.String).str.strip_suffix(".0") for each in (values, text))
        if written.equals(wanted) and values.n_unique() == len(text):
            return how
    return None


def _stray_label(name: str, text: pl.Series) -> str | None:
    """A note if a few labels keep a column of many numbers from being numeric."""
    text = spellings.present(text)
    labels = min(
        (
            text.filter(~convert(text, partial(spellings.is_number, decimal=mark)))
            for mark in _CHOICES["decimal"]
        ),
        key=len,
    )
    if 0 < len(labels) <= min(3, len(text) / 3) and not labels.str.contains(r"^0[0-9]").any():
        return f"Column {name!r} is read as labels, not numbers, because it holds {listed(labels.to_list())}."
    return None
