"""Writing files that never outlive a failure."""

import os
import secrets
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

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
            if final.exists():  # before any content, which the mode may be there to hide
                draft.touch(0o600)
            yield draft
            if final.exists():
                shutil.copymode(final, draft)
            draft.replace(final)
    except OSError as error:
        raise FileError(
            f"Cannot write {os.fspath(path)!r}: {error.strerror or error}. Choose another path."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


class Scratch:
    """Temporary files that last as long as this object."""

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield the path of a new file."""
        try:
            yield self._folder / secrets.token_hex(8)
        except OSError as error:
            raise FileError(
                f"Cannot write to the temporary folder: {error.strerror or error}. "
                "Free some space there, or name another folder in TMPDIR."
            ) from error

    @cached_property
    def _folder(self) -> Path:
        folder = mkdtemp(prefix="catsieve-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
