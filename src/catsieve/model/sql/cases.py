"""A rule as a CASE expression, which bins a column as the rule's `assign` does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any, TypeVar

from catsieve.binning.rules import Cuts, Groups, Rule, missing_bin
from catsieve.errors import DataError, OptionError
from catsieve.inputs.matching import markers_among, spelling, spellings_of, truths_of
from catsieve.inputs.text.markers import MISSING_MARKERS
from catsieve.inputs.units import Unit, from_number, to_number, unit_of
from catsieve.model.bins import ColumnBins
from catsieve.model.sql.dialects import Dialect

# A condition, and the bin of the rows that meet it and none before it.
Branch = tuple[str, int]
Value = TypeVar("Value")


def bin_case(
    name: Hashable, rule: Rule, column: str, results: Sequence[str], dialect: Dialect
) -> str:
    """The entry of `results` for each row's bin."""
    reader = _Reader(name, column, dialect)
    branches = _cut(rule, reader) if isinstance(rule, Cuts) else _grouped(rule, reader)
    lines = [f"WHEN {condition} THEN {results[at]}" for condition, at in branches]
    return "\n      ".join(["CASE", *lines, f"ELSE {results[-1]}"]) + "\n    END"


def bin_test(
    name: Hashable,
    fitted: ColumnBins,
    column: str,
    bins: Collection[int],
    dialect: Dialect,
    margin: str,
) -> list[str]:
    """Conditions, of which a row meets one if and only if it is in one of some bins.

    They are plain for the lowest numbers, or for labels that are plain text. Others need a CASE.
    """
    reader, rule = _Reader(name, column, dialect), fitted.rule
    if isinstance(rule, Cuts):
        low = [at for at in bins if at <= len(rule.edges)]
        is_plain = not (rule.words or rule.special) and len(rule.edges) >= len(low)
        is_plain &= max(low, default=-1) < len(low)
        branches, wanted = _cut(rule, reader), {*bins} - {*low[:-1]}
        if is_plain and low and fitted.counts[missing_bin(rule)].any():
            # Missing values may be text such as NA, which only a CASE keeps from the cast.
            (null, _), (marker, _), *spans = branches
            side = str(missing_bin(rule) in bins).upper()
            return [f"CASE WHEN {null} OR {marker} THEN {side}{margin}ELSE {spans[low[-1]][0]} END"]
    else:
        levels = [level for group in rule.groups for level in group]
        is_plain = all(isinstance(one, str) and one == one.strip() for one in levels)
        known = {level: at for at, group in enumerate(rule.groups) for level in group}
        is_plain = is_plain and not any(_numbers(known)) and "" not in known
        branches, wanted = _grouped(rule, reader), {*bins}
    if is_plain:
        return [condition for condition, at in branches if at in wanted]
    results = [str(int(at in bins)) for at in range(rule.size + 2)]
    return [f"{bin_case(name, rule, column, results, dialect)} = 1"]


class _Reader:
    """The ways to read one column."""

    def __init__(self, name: Hashable, column: str, dialect: Dialect) -> None:
        self.name, self.column, self.dialect = name, column, dialect
        self.text = dialect.as_text.format(column)
        self.is_text = self._has_type(dialect.text_types)
        self.is_fraction = self._has_type(dialect.fraction_types)

    def quantity(self, unit: Unit) -> str:
        if unit == "number":
            return self.dialect.as_number.format(self.column)
        template = self.dialect.as_microseconds.get("datetime" if unit == "date" else unit)
        if template is None:
            raise OptionError(
                f"Column {self.name!r} holds a {unit}, which catsieve cannot read in "
                f"{self.dialect.engine}. Convert it to a number, and fit again."
            )
        return template.format(self.column)

    def point(self, number: float, unit: Unit) -> str:
        remark = "" if unit == "number" else f" /* {from_number(number, unit)} */"
        return self.dialect.number(number) + remark

    def _has_type(self, types: Sequence[str]) -> str:
        return f"{self.dialect.type_name.format(self.column)} IN {self.dialect.texts(types)}"


def _cut(rule: Cuts, reader: _Reader) -> Iterator[Branch]:
    value = reader.quantity(rule.unit)
    yield f"{reader.column} IS NULL", missing_bin(rule)
    # NaN prints as one of these.
    yield (
        f"LOWER(TRIM({reader.text})) IN {reader.dialect.texts(MISSING_MARKERS)}",
        missing_bin(rule),
    )
    for at, word in enumerate(rule.words, rule.size - len(rule.words)):
        yield f"TRIM({reader.text}) = {reader.dialect.text(word)}", at
    for at, special in enumerate(rule.special, len(rule.edges) + 1):
        yield f"{value} = {reader.point(special, rule.unit)}", at
    for at, edge in enumerate(rule.edges):
        yield f"{value} <= {reader.point(edge, rule.unit)}", at
    yield f"{value} IS NOT NULL", len(rule.edges)


def _grouped(rule: Groups, reader: _Reader) -> Iterator[Branch]:
    known = {level: at for at, group in enumerate(rule.groups) for level in group}
    if any(isinstance(level, bytes | tuple) for level in known):
        raise DataError(
            f"Column {reader.name!r} holds bytes or tuples, which SQL cannot match. "
            "Convert it to text, and fit again."
        )
    yield f"{reader.column} IS NULL", missing_bin(rule)
    spelled = spellings_of(known)
    if markers := [one for one in markers_among(known) if one not in spelled]:
        yield f"LOWER(TRIM({reader.text})) IN {reader.dialect.texts(markers)}", missing_bin(rule)
    units = {unit_of(level) for level in known}
    if len(units) == 1 and (unit := units.pop()) != "number":
        moments = [(to_number(level), at) for level, at in known.items()]
        yield from _among(reader.quantity(unit), moments, lambda one: reader.point(one, unit))
    else:
        yield from _by_value(known, rule, reader)
        yield from _by_text(known, reader)


def _by_value(known: dict[Any, int], rule: Groups, reader: _Reader) -> Iterator[Branch]:
    """Engines print floats and truth values each in their own way, so these match by value."""
    for number, word in enumerate(("false", "true")):
        if number in known:
            spellings = reader.dialect.texts([str(number), word])
            yield f"NOT {reader.is_text} AND {reader.text} IN {spellings}", known[number]
    if any(isinstance(level, int) and abs(level) >= 2**53 for level in known):
        return  # only their digits tell such integers apart
    if numbers := dict(_numbers(known)):
        value = f"CASE WHEN {reader.is_fraction} THEN {reader.quantity('number')} END"
        yield f"{reader.is_fraction} AND LOWER({reader.text}) IN ('nan', '-nan')", missing_bin(rule)
        yield from _among(value, numbers.items(), reader.dialect.number)
        yield reader.is_fraction, rule.size + 1


def _by_text(known: dict[Any, int], reader: _Reader) -> Iterator[Branch]:
    """A level is found by its own text first, and then by its spelling, as in `match_labels`."""
    spelled = spellings_of(known)
    texts = spelled | {f"{text} 00:00:00": at for text, at in spelled.items() if _is_day(text)}
    own = [
        (level, at)
        for level, at in known.items()
        if isinstance(level, str) and texts.get(level) != at
    ]
    yield from _among(reader.text, own, reader.dialect.text)
    yield from _among(f"TRIM({reader.text})", texts.items(), reader.dialect.text)
    words = [(word, spelled[word]) for word in ("false", "true") if word in spelled]
    yield from _among(f"LOWER(TRIM({reader.text}))", words, reader.dialect.text)
    for truth, at in truths_of(known).items():
        yield f"NOT {reader.is_text} AND {reader.text} = '{str(truth).lower()}'", at


def _among(
    value: str, bins: Iterable[tuple[Value, int]], constant: Callable[[Value], str]
) -> Iterator[Branch]:
    members = defaultdict(list)
    for member, at in bins:
        members[at].append(constant(member))
    for at, constants in sorted(members.items()):
        yield f"{value} IN ({', '.join(constants)})", at


def _numbers(known: dict[Any, int]) -> Iterator[tuple[float, int]]:
    """The numbers that levels spell (250 for "250", none for "007"), then those that they are."""
    for level, at in known.items():
        with suppress(ValueError):
            if isinstance(level, str) and level != "nan" and spelling(float(level)) == level:
                yield float(level), at
    yield from ((float(one), at) for one, at in known.items() if isinstance(one, Real | Decimal))


def _is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
