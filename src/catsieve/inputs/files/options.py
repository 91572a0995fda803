"""A file to read, and the answers to whatever it leaves ambiguous."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import PurePath
from typing import Literal

from catsieve.errors import OptionError


@dataclass(frozen=True)
class File:
    """A path ("-" is standard input) and how to read it. None leaves the choice to the reader."""

    path: str | PathLike[str] = field(repr=False)  # an address may hold a password
    sheet: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: int | None = None
    dates: Literal["day-first", "month-first"] | None = None
    data_row: int | None = None
    table: str | None = None
    query: str | None = None
    where: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"{option('decimal')} must be '.' or ',', not {self.decimal!r}.")
        if self.dates not in (None, "day-first", "month-first"):
            raise OptionError(
                f"{option('dates')} must be 'day-first' or 'month-first', not {self.dates!r}."
            )
        if self.header_row is not None and self.header_row < 0:
            raise OptionError(f"{option('header_row')} counts from 1, and 0 means no header.")
        if self.data_row is not None and self.data_row <= (self.header_row or 0):
            raise OptionError(f"{option('data_row')} counts from 1, and comes after the header.")
        if self.table is not None and self.query is not None:
            raise OptionError(f"Give {option('table')} or {option('query')}, not both.")


@dataclass(frozen=True)
class Wishes:
    """What the caller has said about the columns.

    `conventions` are the decimal marks and orders of dates that a model's own file had.
    """

    nominal: Collection[Hashable] | Literal["all"] = ()
    numeric: Collection[Hashable] = ()
    conventions: Mapping[Hashable, str] = field(default_factory=dict)

    def is_numeric(self, name: str) -> bool:
        return _is_among(name, self.numeric)

    def is_nominal(self, name: str) -> bool:
        everything = isinstance(self.nominal, str) and self.nominal == "all"
        return (everything or _is_among(name, self.nominal)) and not self.is_numeric(name)


def _is_among(name: str, names: Collection[Hashable]) -> bool:
    return name == names if isinstance(names, str) else name in names


def names_a_table(path: PurePath) -> bool:
    """Whether a file in a folder is part of the folder's table, going by its name."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    return not suffixes.isdisjoint({".parquet", ".parq", ".pq", ".csv", ".tsv"})


def option(name: str) -> str:
    """An option as both the shell and Python spell it."""
    return f"--{name.replace('_', '-')} ({name}= in catsieve.read)"
