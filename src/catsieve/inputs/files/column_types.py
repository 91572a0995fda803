"""Deciding what each text column of a file holds, and converting it.

There are three steps, so that a table can be typed in batches: gather the `Values` of each,
`decide` from them once, then `convert_columns` of each.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, get_args

import polars as pl

from catsieve.errors import DataError, FileError
from catsieve.inputs.files.content import listed
from catsieve.inputs.files.options import File, Wishes, option
from catsieve.inputs.text import spellings
from catsieve.inputs.text.examples import representatives
from catsieve.inputs.text.spellings import (
    Converter,
    DateOrder,
    DecimalMark,
    as_floats,
    as_integers,
    convert,
    shows_point,
)

_CHOICES = {"decimal": get_args(DecimalMark), "dates": get_args(DateOrder)}
_GLANCE = 500  # values that are looked at before a whole column is
_FEW_LABELS = 3  # so few among numbers are worth a note
MOST_VALUES_IN_FULL = 10_000  # of a column that is read in batches


@dataclass(frozen=True)
class Values:
    """The values that bear on each column's type, as a long table of `name` and `text`.

    Of the `thinned` columns it has only representatives.
    """

    names: Sequence[str]
    table: pl.DataFrame
    thinned: frozenset[str] = frozenset()

    @classmethod
    def of(cls, text: pl.DataFrame, wishes: Wishes, floats: dict[str, pl.Series]) -> "Values":
        """Those of one batch. Columns that were parsed on the way are put in `floats`."""
        head = text.head(_GLANCE)
        variety = head.select(pl.all().n_unique()).row(0)
        varied = [i for i, count in enumerate(variety) if count > _GLANCE / 2]
        points = head.select(shows_point(pl.nth(varied).cast(pl.String)).any())
        fractions = {one.name for one in points if one.item() and not wishes.is_nominal(one.name)}
        parsed = convert_columns(text, dict.fromkeys(fractions, as_floats), {})
        floats.update((name, parsed.get_column(name)) for name in fractions)
        wanted = []
        for i, (name, kind) in enumerate(text.schema.items()):
            values = pl.nth(i)
            if name not in points:  # elsewhere, finding repeats costs more than it saves
                values = values.unique(maintain_order=True)
            elif name in fractions:
                # After one plain fraction, more plain numbers can change nothing.
                is_plain = spellings.is_plain_float(_as_text(i, kind), pl.lit(floats[name]))
                values = values.head(_GLANCE).append(values.filter(~is_plain))
            wanted.append(values.cast(pl.String).implode())
        names = pl.Series(text.columns, dtype=pl.Enum(text.columns))
        lists = pl.concat(text.select(wanted).get_columns())
        table = pl.DataFrame({"name": names, "text": lists}).explode("text")
        return cls(text.columns, table.drop_nulls())

    @classmethod
    def merge(cls, parts: Sequence["Values"]) -> "Values":
        """Those of several batches, at a bounded size."""
        table = pl.concat([part.table for part in parts]).unique(maintain_order=True)
        is_many = pl.len().over("name") > MOST_VALUES_IN_FULL
        many = table.filter(is_many).partition_by("name")
        fewer = [
            one.filter(pl.col("text").is_in(representatives(one["text"]).implode())) for one in many
        ]
        thinned = frozenset(one["name"][0] for one in many).union(*(one.thinned for one in parts))
        return cls(parts[0].names, pl.concat([table.filter(~is_many), *fewer]), thinned)

    def column(self, name: str) -> pl.Series:
        """One column's values, tidied."""
        return convert(self.table.filter(name=name)["text"], spellings.tidy).alias(name)


@dataclass(frozen=True)
class _Readings:
    """The ways to read one column, by the value of the option that chooses among them."""

    option: str
    converters: dict[str, Converter]
    disputed: str | None  # a value that they read differently
    lists: bool = False  # whether the doubt is between lists of codes and decimal commas


class Decisions(NamedTuple):
    """Converters for the columns that need one, and notes on the doubtful ones.

    `conventions` has the decimal mark or the order of dates of each column that shows one.
    """

    converters: dict[str, Converter]
    notes: list[str]
    conventions: dict[Hashable, str]


def decide(gathered: Values, wishes: Wishes, file: File, separator: str | None) -> Decisions:
    """What each column holds.

    `separator` hints at the decimal mark. It is None for formats that store numbers as numbers.
    """
    values, untidy = _tidy_values(gathered.table)
    converters: dict[str, Converter] = {}
    # A file has one convention, so its clear columns settle its unclear ones.
    evidence = defaultdict[str, set[str]](set)
    unsettled = []
    for name, labels, plain, whole, clear_point in _screen(values).iter_rows():
        numbers = plain and not wishes.is_nominal(name)
        if numbers and whole:
            converters[name] = as_integers
        elif numbers and clear_point and file.decimal != ",":
            converters[name] = as_floats
            evidence["decimal"].add(".")
        elif not labels:
            unsettled.append(name)

    conventions: dict[Hashable, str] = {n: "." for n, how in converters.items() if how is as_floats}
    readings, notes = {}, []
    for part in values.filter(pl.col("name").is_in(unsettled)).partition_by("name"):
        name = part["name"][0]
        text = part["text"].unique(maintain_order=True)
        if wishes.is_nominal(name):
            # Only all of a column's labels can show that none would merge.
            if name not in gathered.thinned and (lossless := _lossless(text)):
                converters[name] = lossless
        elif found := _readings(text, file, separator):
            readings[name] = found
            if len(found.converters) == 1:
                evidence[found.option] |= found.converters.keys()
        elif how := spellings.truth_converter(text) or spellings.duration_converter(text):
            converters[name] = how
        else:
            notes += _why_labels(name, text)
    for name, found in readings.items():
        fitted = {wishes.conventions.get(name, "")} & found.converters.keys()
        choice = _choose(name, found, evidence[found.option], fitted, separator)
        converters[name] = found.converters[choice]
        if len(found.converters) == 1 or found.disputed:
            conventions[name] = choice
    notes[:0] = _merged_spellings(values, converters, wishes)
    for name in converters.keys() - conventions.keys():  # whole numbers, which may not stay so
        shown = evidence[readings[name].option if name in readings else "decimal"]
        if len(shown) == 1 and not wishes.is_nominal(name):
            conventions[name] = next(iter(shown))

    for name in filter(wishes.is_numeric, gathered.names):
        converters.setdefault(name, as_floats)  # it holds nothing but missing markers
    for name in untidy:
        converters[name] = partial(_tidied, then=converters.get(name))
    return Decisions(converters, notes, conventions)


def convert_columns(
    text: pl.DataFrame, converters: Mapping[str, Converter], floats: Mapping[str, pl.Series]
) -> pl.DataFrame:
    """The typed table. `floats` are any of its columns that have been parsed as such."""
    # By position, because Polars reads a name such as * or ^a$ as a pattern.
    return text.with_columns(
        floats[name]
        if converters[name] is as_floats and name in floats
        else converters[name](_as_text(i, kind)).alias(name)
        for i, (name, kind) in enumerate(text.schema.items())
        if name in converters
    )


def _as_text(place: int, kind: pl.DataType) -> pl.Expr:
    return pl.nth(place) if kind == pl.String else pl.nth(place).cast(pl.String)


def _tidy_values(values: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The tidied values, and the columns in which that changed any."""
    text = pl.col("text")
    suspects = values.with_row_index().filter(spellings.may_be_untidy(text))
    changed = suspects.with_columns(tidy=spellings.tidy(text)).filter(
        text.ne_missing(pl.col("tidy"))
    )
    if changed.is_empty():
        return values, []
    tidied = values["text"].clone().scatter(changed["index"], changed["tidy"])
    return values.with_columns(tidied).drop_nulls(), changed["name"].unique().to_list()


def _screen(values: pl.DataFrame) -> pl.DataFrame:
    """Recognise ordinary labels and plain numbers in all columns at once, which is much quicker."""
    text, plain = pl.col("text"), pl.col("plain")
    glance = values.group_by("name").head(_GLANCE).lazy()
    labels = glance.with_columns(label=spellings.is_label(text), missing=spellings.is_missing(text))
    labels = labels.group_by("name").agg(
        labels=(pl.col("label") | pl.col("missing")).all() & pl.col("label").any()
        | (text.filter("label").n_unique() > _FEW_LABELS)
    )
    numbers = values.lazy().with_columns(
        plain=spellings.is_plain_number(text),
        digits=as_integers(text).is_not_null(),
        point=shows_point(text),
    )
    numbers = numbers.group_by("name", maintain_order=True).agg(
        plain=plain.any() & (plain | text.is_in(["NA", "NaN", "?"])).all(),
        whole=(pl.col("digits") == plain).all(),
        clear_point=pl.col("point").any(),
    )
    both = numbers.join(labels, on="name", maintain_order="left")
    return both.select("name", "labels", "plain", "whole", "clear_point").collect()


def _tidied(text: pl.Expr, then: Converter | None) -> pl.Expr:
    return then(spellings.tidy(text)) if then else spellings.tidy(text)


def require_numbers(text: pl.Series, file: File, row_of: Callable[[str], int | None]) -> None:
    """Refuse a label among these values of a column. `row_of` finds it in the whole column."""
    values = text.unique(maintain_order=True)
    marks = [file.decimal] if file.decimal else _CHOICES["decimal"]
    labels = [label for mark in marks if (label := spellings.first_label(values, mark))]
    if len(labels) == len(marks):
        row, label = max((row_of(label) or 0, label) for label in set(labels))
        raise DataError(
            f"Column {text.name!r} was to be numeric, but row {row + 1} holds {label!r}. "
            "Correct that value, or let the column be nominal."
        )


def _may_list_choices(text: pl.Series) -> bool:
    """Whether values such as 1,3 could be the boxes that someone ticked, in ascending order."""
    values = spellings.present(text)
    if not values.str.contains("^[1-9][0-9]?(,[1-9][0-9]?)?$").all():
        return False
    pairs = [value.split(",") for value in values if "," in value]
    return bool(pairs) and all(int(first) < int(second) for first, second in pairs)


def _readings(text: pl.Series, file: File, separator: str | None) -> _Readings | None:
    if separator in (",", None) and file.decimal is None and _may_list_choices(text):
        # With a decimal point they are no numbers, and stay as they are.
        either = {".": spellings.tidy, ",": spellings.number_converter(text, ",") or spellings.tidy}
        return _Readings("decimal", either, next(each for each in text if "," in each), lists=True)
    judges: dict[str, tuple[Callable[..., Converter | None], str | None]] = {
        "decimal": (spellings.number_converter, file.decimal),
        "dates": (spellings.date_converter, file.dates),
    }
    for name, (judge, given) in judges.items():
        choices = [given] if given else _CHOICES[name]
        if converters := {choice: how for choice in choices if (how := judge(text, choice))}:
            if len(converters) == 1:
                return _Readings(name, converters, None)
            results = [convert(text, how) for how in converters.values()]
            disputed = text.filter(results[0] != results[-1])
            return _Readings(name, converters, disputed[0] if len(disputed) else None)
    return None


def _choose(
    name: str, found: _Readings, evidence: set[str], fitted: set[str], separator: str | None
) -> str:
    """The file's own evidence comes first, then what a model was fitted with, then custom."""
    if found.disputed is None:
        return next(iter(found.converters))
    if separator is None and found.option == "decimal" and "." in found.disputed:
        return "."
    for known in (evidence, fitted):
        if len(known) == 1:
            return next(iter(known))
    if found.option == "dates":
        if re.match(r"\d+\.", found.disputed):  # nobody writes month.day.year
            return "day-first"
        doubt = "could have the day or the month first"
    elif found.lists:
        doubt = "could be a list of codes, or a number with a decimal comma"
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


def _merged_spellings(
    values: pl.DataFrame, converters: Mapping[str, Converter], wishes: Wishes
) -> list[str]:
    """A note for each column in which two codes, as in 3.1 and 3.10 or 1E5 and 10E4, are one."""
    if not (
        names := [
            name
            for name, how in converters.items()
            if how is not as_integers and not wishes.is_nominal(name)
        ]
    ):
        return []
    text = pl.col("text")
    glance = values.filter(pl.col("name").is_in(names)).group_by("name").head(_GLANCE).unique()
    numbers = glance.with_columns(number=as_floats(text)).drop_nulls()
    may_be_code = (pl.col("number") % 1 > 0) | text.str.contains("^[0-9]+[eE][0-9]+$")
    alike = numbers.filter(may_be_code.any().over("name", "number")).group_by("name", "number")
    merged = alike.agg(text.sort()).filter(text.list.len() > 1)
    examples = {name: texts for name, _, texts in merged.sort("name", "number").rows()}
    return [
        f"Column {name!r} is read as numbers, so {listed(texts)} are the same. If they are "
        f"different codes, list the column in {option('nominal')}."
        for name, texts in examples.items()
        if not wishes.is_numeric(name)
    ]


def _why_labels(name: str, text: pl.Series) -> list[str]:
    """A note if a column is labels although nearly all of it looks like numbers or dates."""
    values = spellings.present(text)
    labels = values.filter(convert(values, spellings.is_label))
    few = len(labels) <= min(_FEW_LABELS, len(values) / 3)
    # Codes such as 007 and open bands such as 6+ are labels on purpose.
    if values.is_empty() or not few or labels.str.contains(r"^(0[0-9]+|[0-9]+\+)$").any():
        return []
    if labels.is_empty():
        cause = f"values such as {listed(values.head(5).to_list())} have no one sure reading"
        cause += " as numbers or dates"
    else:
        cause = f"it holds {listed(labels.to_list())}"
    return [f"Column {name!r} is kept as text, because {cause}."]
