"""What a reader returns, and how readers word their messages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from catsieve.errors import ColumnError, MissingExtraError

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Sheet:
    """A file's table, its columns' descriptive titles, and what to know about how it was read."""

    frame: "pl.DataFrame"
    titles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def option(name: str) -> str:
    """An option as both the shell and Python spell it."""
    return f"--{name.replace('_', '-')} ({name}= in catsieve.read)"


def listed(names: Sequence[object], most: int = 5) -> str:
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def require_distinct(names: Iterable[str], advice: str = "") -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ColumnError(f"{count} columns are named {name!r}. Rename all but one.{advice}")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"Reading this file needs {module}. Install it with: pip install 'catsieve[{extra}]'"
        ) from error
