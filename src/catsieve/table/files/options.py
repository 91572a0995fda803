"""A file to read, and the answers to whatever it leaves ambiguous."""

from dataclasses import dataclass
from os import PathLike
from typing import Literal


@dataclass(frozen=True)
class File:
    """A path ("-" is standard input) and how to read it. None leaves the choice to the reader."""

    path: str | PathLike[str]
    sheet: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: int | None = None
    dates: Literal["day-first", "month-first"] | None = None
