"""What a reader returns, and how readers word their messages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from catsieve.errors import CatsieveError, ColumnError, FileError

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Sheet:
    """A file's table, its columns' descriptive titles, and what to know about how it was read."""

    frame: "pl.DataFrame"
    titles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def noting(self, earlier: list[str]) -> "Sheet":
        return replace(self, notes=earlier + self.notes)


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
    from polars.exceptions import PanicException

    try:
        yield
    except (MemoryError, CatsieveError):
        raise
    except (Exception, PanicException) as error:
        cause = str(error).partition("\n")[0][:200]
        raise FileError(f"The file cannot be read as {kind} ({cause!r}). {advice}") from error
