"""Telling a database's address from a path, and keeping its password out of messages."""

import os
import re
from urllib.parse import unquote

from catsieve.errors import FileError

_ADDRESS = re.compile(r"(?is)\s*([a-z][a-z0-9+:_-]+)://(.*)")
_SETTING = re.compile(r"(?is)(?:password|pwd)\s*=\s*([^&]*)")


def postgres_address(path: str | os.PathLike[str]) -> str | None:
    """The address as libpq takes it, or None for a path. No other address is ever repeated."""
    text = os.fspath(path)
    # A Path has made one slash of the two.
    address = _ADDRESS.match(re.sub("^(postgres[a-z0-9+]*):/(?!/)", r"\1://", text))
    if address and address[1].lower().partition("+")[0] in ("postgres", "postgresql"):
        return f"postgresql://{address[2]}"
    if (address or _SETTING.search(text)) and not os.path.exists(text):  # noqa: PTH110 (never raises)
        raise FileError(
            "That address cannot be read. Give a file's path, even for SQLite or DuckDB, or an "
            "address like postgresql://user@host/database."
        )
    return None


def without_password(message: str, address: str) -> str:
    """A driver's message. It may quote any piece of a password that it could not parse."""
    login = address.partition("://")[2].rpartition("@")[0]
    passwords = [login.partition(":")[2], *_SETTING.findall(address)]
    spellings = {text for one in passwords for text in (one, unquote(one))}
    pieces = spellings.union(*(re.split(r"[@:/?&=,#\[\]\s]", one) for one in spellings)) - {""}
    for piece in sorted(pieces, key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])", "***", message)
    return message
