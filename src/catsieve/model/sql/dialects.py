"""How each engine writes names and constants, and reads a column whose type we cannot see.

Users' text reaches a query only through `Dialect.name` and `Dialect.text`, where SQLGlot quotes it.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from sqlglot import exp

from catsieve.errors import DataError, OptionError

# Snowflake has limited a list of values to 16,384 rows, and SQLite a function to 100 arguments.
_ROWS_IN_A_LIST = 16_000
_MOST_ARGUMENTS = 50


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """One engine. In a template, `{0}` stands for a column.

    Attributes:
        engine: Its name in SQLGlot.
        as_text: A value as text that compares exactly, whatever the column's collation.
        as_number: A value as a double.
        as_microseconds: For each unit that the engine has, a value as in `inputs.units`.
        type_name: A value's type, in lower case and without parameters.
        text_types: The types that hold text.
        fraction_types: The numeric types that may print a whole number with a fraction.
        materialized: The word that keeps a step's expressions from being copied into each use.
        folds_case: Whether quoted names that differ only by case are the same.
        longest_name: In bytes.
        longest_query: In bytes.
    """

    engine: str
    as_text: str
    as_number: str
    as_microseconds: Mapping[str, str]
    type_name: str
    text_types: tuple[str, ...]
    fraction_types: tuple[str, ...]
    materialized: str = ""
    folds_case: bool = True
    longest_name: int = 255
    longest_query: float = math.inf

    greatest_function: ClassVar[str] = "GREATEST"

    def name(self, name: str) -> str:
        """A quoted identifier."""
        return exp.to_identifier(_checked(name), quoted=True).sql(self.engine)

    def allows_in_names(self, character: str) -> bool:
        """Whether a new column's name may hold a character."""
        return True

    def text(self, text: str) -> str:
        """A string constant."""
        return exp.Literal.string(_checked(text)).sql(self.engine)

    def texts(self, texts: Iterable[str]) -> str:
        """A list of string constants, for IN."""
        return f"({', '.join(map(self.text, texts))})"

    def cast(self, value: str, kind: str) -> str:
        """A cast to a type, named as in SQLGlot."""
        return f"CAST({value} AS {exp.DataType.build(kind).sql(self.engine)})"

    def number(self, number: float) -> str:
        """A constant that equals this double exactly. Engines read a bare 0.1 as a decimal."""
        if float(number).is_integer() and abs(number) < 2**53:
            return str(int(number))
        return self._double(float(number))

    def greatest(self, values: Sequence[str]) -> str:
        """The largest of two or more values."""
        return _nested(values, self.greatest_function, ", ")

    def total(self, values: Sequence[str]) -> str:
        """The sum of some values."""
        return _nested(values, "", " + ")

    def step(self, name: str, query: str) -> str:
        """A named step of a WITH clause."""
        return f"{name} AS {self.materialized}(\n  {query}\n)"

    def constants(self, name: str, columns: Mapping[str, str], rows: Sequence[str]) -> str:
        """A step that is a table of numbers. `columns` has each one's type."""
        lists = [f"  SELECT * FROM {self._values(columns, one)}" for one in _batches(rows)]
        body = "\n  UNION ALL\n".join(lists)
        return f"{name}{self._header(columns)} AS (\n{body}\n)"

    def _double(self, number: float) -> str:
        return self.cast(self.text(repr(number)), "double")

    def _header(self, columns: Mapping[str, str]) -> str:
        return f"({', '.join(columns)})"

    def _values(self, columns: Mapping[str, str], rows: str) -> str:
        return f"(VALUES\n{rows}\n  ) AS v"


class _SQLite(Dialect):
    greatest_function = "MAX"

    def _double(self, number: float) -> str:
        """By exact arithmetic, since SQLite can read a decimal as the double next to it."""
        if math.isinf(number):
            return f"{'-' * (number < 0)}9e999"
        top, bottom = Fraction(repr(number)).as_integer_ratio()
        if max(abs(top), bottom) < 2**53:
            return f"{top} / {bottom}.0"
        step = math.ulp(number)
        return f"{int(number / step)} * POWER(2, {math.frexp(step)[1] - 1})"


class _Spark(Dialect):
    """Spark fills in ${variables} before it parses, even inside quotes."""

    def name(self, name: str) -> str:
        if "${" in name:
            raise DataError(f"Spark would take part of {name!r} for a variable. Rename it.")
        return super().name(name)

    def allows_in_names(self, character: str) -> bool:
        return character != "{"

    def text(self, text: str) -> str:
        return super().text(text).replace("${", "$' '{")


class _BigQuery(Dialect):
    def name(self, name: str) -> str:
        # Names take the escapes of strings here, which SQLGlot leaves out.
        escaped = (f"\\x{ord(one):02x}" if one in "\\`\n\r" else one for one in _checked(name))
        return f"`{''.join(escaped)}`"

    def allows_in_names(self, character: str) -> bool:
        kind = unicodedata.category(character)
        return kind[0] in "LMN" or kind in ("Pc", "Pd") or character in " &%=+:'<>#|"

    def _header(self, columns: Mapping[str, str]) -> str:
        return ""

    def _values(self, columns: Mapping[str, str], rows: str) -> str:
        if len(columns) == 1:  # (1) is a number, not a struct
            return f"UNNEST([\n{rows}\n  ]) AS {next(iter(columns))}"
        types = {kind: exp.DataType.build(kind).sql(self.engine) for kind in columns.values()}
        fields = ", ".join(f"{name} {types[kind]}" for name, kind in columns.items())
        return f"UNNEST(ARRAY<STRUCT<{fields}>>[\n{rows}\n  ])"


# SQLite keeps times as text, and would round their fractions to milliseconds.
_POINT = "INSTR({0} || '.', '.')"
_SQLITE_MOMENT = (
    f"STRFTIME('%s', SUBSTR({{0}}, 1, {_POINT} - 1) "
    f"|| LTRIM(SUBSTR({{0}}, {_POINT} + 1), '0123456789')) * 1000000 "
    f"+ CAST(CAST(SUBSTR({{0}}, {_POINT}, 7) AS REAL) * 1e6 + 0.5 AS INTEGER)"
)
_NUMBER = "^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity|nan) *$"
_UNITS = ("datetime", "time", "duration")

DIALECTS = {
    dialect.engine: dialect
    for dialect in (
        Dialect(
            engine="duckdb",
            as_text='CAST({0} AS TEXT) COLLATE "binary"',
            as_number="CAST({0} AS DOUBLE)",
            as_microseconds=dict.fromkeys(_UNITS, "EPOCH_US({0})"),
            type_name="LOWER(SPLIT_PART(TYPEOF({0}), '(', 1))",
            text_types=("varchar", "enum"),
            fraction_types=("float", "double", "decimal"),
            materialized="MATERIALIZED ",
        ),
        _SQLite(
            engine="sqlite",
            as_text="CAST({0} AS TEXT) COLLATE BINARY",
            # A plain cast would take any text for 0.
            as_number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
            as_microseconds={
                "datetime": f"({_SQLITE_MOMENT})",
                "time": f"(({_SQLITE_MOMENT}) % 86400000000)",
            },
            type_name="TYPEOF({0})",
            text_types=("text",),
            fraction_types=("real",),
            materialized="MATERIALIZED ",
        ),
        Dialect(
            engine="postgres",
            as_text='CAST({0} AS TEXT) COLLATE "C"',
            # Through text, since a cast that the type lacks fails even in a branch not taken.
            as_number=(
                "CASE WHEN PG_TYPEOF({0}) = 'real'::REGTYPE "
                "THEN {0}::TEXT::REAL::FLOAT8 ELSE {0}::TEXT::FLOAT8 END"
            ),
            as_microseconds=dict.fromkeys(_UNITS, "EXTRACT(EPOCH FROM {0}) * 1000000"),
            type_name="PG_TYPEOF({0})::TEXT",
            text_types=("text", "character varying", "character"),
            fraction_types=("real", "double precision", "numeric"),
            materialized="MATERIALIZED ",
            folds_case=False,
            longest_name=63,
        ),
        _Spark(
            engine="spark",
            as_text="CAST({0} AS STRING)",
            # A plain cast takes 12d for 12 and, outside ANSI mode, other text for NULL.
            as_number=(
                f"CASE WHEN LOWER(CAST({{0}} AS STRING)) RLIKE '{_NUMBER}' "
                "THEN CAST({0} AS DOUBLE) "
                "ELSE RAISE_ERROR('Not a number: ' || CAST({0} AS STRING)) END"
            ),
            as_microseconds={
                "datetime": (
                    "UNIX_MICROS(CASE WHEN TYPEOF({0}) = 'timestamp' THEN CAST({0} AS TIMESTAMP) "
                    "ELSE CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END)"
                )
            },
            type_name="SPLIT_PART(TYPEOF({0}), '(', 1)",
            text_types=("string",),
            fraction_types=("float", "double", "decimal"),
        ),
        _BigQuery(
            engine="bigquery",
            as_text="COLLATE(CAST({0} AS STRING), '')",
            as_number="CAST(CAST({0} AS STRING) AS FLOAT64)",
            as_microseconds={
                "datetime": "UNIX_MICROS(CAST({0} AS TIMESTAMP))",
                "time": "TIME_DIFF({0}, TIME '00:00:00', MICROSECOND)",
            },
            type_name="LOWER(TYPEOF({0}))",
            text_types=("string",),
            fraction_types=("float64", "numeric", "bignumeric"),
            longest_query=1_000_000,
        ),
        Dialect(
            engine="snowflake",
            as_text="COLLATE(CAST({0} AS VARCHAR), '')",
            as_number="CAST(TO_VARIANT({0}) AS DOUBLE)",
            as_microseconds={
                # Adding nothing makes a date a timestamp, and leaves a time zone as it is.
                "datetime": "DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, {0}))",
                "time": "DATEDIFF(MICROSECOND, CAST('00:00:00' AS TIME), {0})",
            },
            type_name="LOWER(TYPEOF(TO_VARIANT({0})))",
            text_types=("varchar",),
            fraction_types=("double", "decimal"),
            folds_case=False,
        ),
    )
}


def dialect_named(name: str) -> Dialect:
    """The dialect, or an error that lists them."""
    if name not in DIALECTS:
        raise OptionError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}.")
    return DIALECTS[name]


def _checked(text: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and fit again.")
    return text


def _nested(values: Sequence[str], function: str, separator: str) -> str:
    if len(values) > _MOST_ARGUMENTS:
        halves = values[: len(values) // 2], values[len(values) // 2 :]
        values = [_nested(half, function, separator) for half in halves]
    return f"{function}({separator.join(values)})"


def _batches(rows: Sequence[str]) -> list[str]:
    starts = range(0, len(rows), _ROWS_IN_A_LIST)
    return [",\n".join(rows[start : start + _ROWS_IN_A_LIST]) for start in starts]
