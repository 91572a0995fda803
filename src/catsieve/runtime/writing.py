"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from catsieve.errors import FileError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    final = Path(path).expanduser().resolve()
    draft = final.with_name(f".{secrets.token_hex(4)}.{final.name}")
    try:
        if final.exists() and not final.is_file():  # a device or a pipe must not be replaced
            yield Path(path)
        else:
            yield draft
            draft.replace(final)
    except OSError as error:
        raise FileError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Choose another path."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()
