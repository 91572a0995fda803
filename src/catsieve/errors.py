"""The errors that catsieve raises on purpose. Each names its cause and what to do."""

import re
from collections.abc import Hashable, Iterable
from difflib import get_close_matches


class CatsieveError(Exception):
    """The base of every error below."""


class DataError(CatsieveError, ValueError):
    """The table cannot answer the question as it stands."""


class ColumnError(DataError):
    """A column is absent, or its name is ambiguous."""


class FileError(DataError):
    """A file cannot be read or written, or could be read in more than one way."""


class LimitError(DataError):
    """The input is past a documented limit."""


class TimeLimitError(LimitError):
    """A listing ran out of time. `found` has what it had given by then."""

    found: list[tuple[Hashable, ...]]


class OptionError(CatsieveError, ValueError):
    """An argument is out of range, or contradicts another."""


class MissingExtraError(CatsieveError, ImportError):
    """An optional dependency is not installed."""


class UnseenLevelWarning(UserWarning):
    """Some new rows hold a level, or a missing value, that fitting never saw."""


class DateRangeWarning(UserWarning):
    """Some new rows have a date outside those that the model was fitted to."""


def no_such_column(name: Hashable, names: Iterable[Hashable]) -> ColumnError:
    """The error for an absent column, with the nearest name if one is near."""
    known = {str(other).casefold(): other for other in names}
    if re.fullmatch(r"column_[0-9]+", str(name)) and not any("column_" in one for one in known):
        advice = "If the file has no header, add --header-row 0 (header_row=0 in catsieve.read)."
    elif nearest := get_close_matches(str(name).casefold(), known, n=1):
        advice = f"Did you mean {known[nearest[0]]!r}?"
    else:
        shown = ", ".join(repr(other) for other in list(known.values())[:12])
        advice = f"The columns are {shown}{', ...' if len(known) > 12 else '.'}"
    return ColumnError(f"There is no column {name!r}. {advice}")
