"""What a reader returns, and how readers word their messages."""

import errno
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Protocol

import polars as pl
from polars.exceptions import PanicException

from catsieve.errors import CatsieveError, ColumnError, FileError


class Part(Protocol):
    """Some consecutive rows of a file, which can be read in any process."""

    @property
    def rows(self) -> int: ...

    def read(self, names: Collection[str]) -> pl.DataFrame:
        """At least these columns, as they are written."""


class Content(ABC):
    """The table in one file.

    Attributes:
        untyped: The columns that are text only because the format has nothing better.
        no_answers: For some columns, the labels that the file declares to be missing.
        is_verbatim: Whether its parts have the values as they were stored, whatever was wished.
        separator: The character between fields, which hints at the decimal mark.
    """

    schema: Mapping[str, pl.DataType]
    untyped: Collection[str] = ()
    is_verbatim: bool = True
    separator: str | None = None
    titles: Mapping[str, str] = MappingProxyType({})
    notes: Sequence[str] = ()
    no_answers: Mapping[Hashable, Collection[str]] = MappingProxyType({})

    @abstractmethod
    def parts(self, columns: int) -> Sequence[Part]:
        """At least one part, of a size that suits so many columns."""


@dataclass
class Sheet(Content):
    """A table that was read whole."""

    frame: pl.DataFrame
    titles: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    untyped: Collection[str] = ()
    is_verbatim: bool = True
    no_answers: Mapping[Hashable, Collection[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.schema, self.rows = self.frame.schema, self.frame.height

    def parts(self, columns: int) -> Sequence[Part]:
        return [self]

    def read(self, names: Collection[str]) -> pl.DataFrame:
        return self.frame


def listed(names: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def require_distinct(names: Iterable[str], advice: str = "") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ColumnError(f"{count} columns are named {name!r}. Rename all but one.{advice}")


@contextmanager
def reading(kind: str, advice: str = "Is it damaged or cut short?") -> Iterator[None]:
    """Wraps a library call. Each library fails on damaged input in many ways of its own."""
    try:
        yield
    except (MemoryError, CatsieveError):
        raise
    except (Exception, PanicException) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the machine's fault, not the file's
        cause = str(error).partition("\n")[0][:200]
        raise FileError(f"The file cannot be read as {kind} ({cause!r}). {advice}") from error
