"""A path or standard input to bytes, and bytes to text."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO
from zipfile import ZipFile

from catsieve.errors import FileError, OptionError
from catsieve.inputs.files.content import listed, reading
from catsieve.inputs.files.options import File, option
from catsieve.runtime.writing import Scratch

_BLOCK_BYTES = 2**20

# bzip2's own mark is three letters that could start a header, so its first block's is included.
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "backports.zstd" if sys.version_info < (3, 14) else "compression.zstd",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}


@dataclass(frozen=True)
class Unchanged:
    """A file as it was when first seen, since it will be read more than once."""

    path: Path
    size: int
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Unchanged":
        with reading_path(path):
            status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)

    def checked(self) -> Path:
        """The path, unless the file has changed."""
        if Unchanged.of(self.path) != self:
            raise FileError(
                f"{str(self.path)!r} changed while it was being read. "
                "Try again once it has been written, or read a copy."
            )
        return self.path


Stored = Unchanged | bytes


class Source:
    """A file's bytes, which may be compressed. A pipe's are held, since they come only once."""

    def __init__(self, file: File) -> None:
        self._encoding, path = file.encoding, Path(file.path).expanduser().absolute()
        self._is_zip = path.suffix.lower() == ".zip"
        with reading_path(file.path):
            self._stored: Stored
            if file.path == "-":
                self._stored = _drained(sys.stdin.buffer)
            else:
                self._stored = Unchanged.of(path) if path.is_file() else path.read_bytes()
            with open_bytes(self._stored) as stream:
                self._compression = _compression(stream.read(16))
        with self._opened() as content:
            self.head = content.read(_BLOCK_BYTES)

    @property
    def plain(self) -> Unchanged | None:
        """The file, if any part of the content can be read from it."""
        is_packed = self._compression or self._is_zip
        return None if is_packed or isinstance(self._stored, bytes) else self._stored

    def read(self) -> bytes:
        """All of the content."""
        with self._opened() as content:
            return content.read()

    def as_utf8(self, scratch: Scratch, most_in_memory: int) -> Stored:
        """The text as plain UTF-8, in which a pass can start anywhere."""
        if self.plain and not self._encoding:
            return self.plain
        blocks, first, size = self._utf8_blocks(), [], 0
        for block in blocks:
            first.append(block)
            if (size := size + len(block)) > most_in_memory:
                with scratch.writing() as copy, copy.open("wb") as out:
                    out.writelines(chain(first, blocks))
                return Unchanged.of(copy)
        return b"".join(first)

    def _utf8_blocks(self) -> Iterator[bytes]:
        with self._opened() as content, _decoding(self._encoding):
            blocks = iter(lambda: content.read(_BLOCK_BYTES), b"")
            if self._encoding:
                blocks = map(str.encode, codecs.iterdecode(blocks, self._encoding))
            yield from blocks

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with open_bytes(self._stored) as stream:
            if self._compression:
                with (
                    reading("compressed data"),
                    import_module(self._compression).open(stream) as content,
                ):
                    yield content
            elif self._is_zip:
                with (
                    reading("a zip archive"),
                    ZipFile(stream) as archive,
                    archive.open(_only_member(archive)) as content,
                ):
                    yield content
            else:
                yield stream


@contextmanager
def open_bytes(stored: Stored) -> Iterator[BinaryIO]:
    if isinstance(stored, bytes):
        yield BytesIO(stored)
    else:
        with reading_path(stored.path), stored.checked().open("rb") as stream:
            yield stream


def decode(data: bytes, encoding: str | None) -> str:
    with _decoding(encoding):
        return data.decode(encoding or "utf-8").removeprefix("\N{BYTE ORDER MARK}")


def undecodable(encoding: str | None) -> FileError:
    return FileError(
        f"The file is not {encoding or 'UTF-8'} text. Name its encoding with {option('encoding')}: "
        "Excel on Windows saves CSV as cp1252 in Western countries, and Unicode text as utf-16."
    )


@contextmanager
def _decoding(encoding: str | None) -> Iterator[None]:
    try:
        yield
    except LookupError as error:
        raise OptionError(f"{option('encoding')} names no known encoding: {encoding!r}.") from error
    except UnicodeError as error:
        raise undecodable(encoding) from error


@contextmanager
def reading_path(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot read {str(path)!r}: {error.strerror}.") from error


@lru_cache(maxsize=1)
def _drained(stream: BinaryIO) -> bytes:
    """Standard input can be read only once, but a command may open its table again."""
    return stream.read()


def _compression(head: bytes) -> str | None:
    return next((module for mark, module in _COMPRESSIONS.items() if head.startswith(mark)), None)


def _only_member(archive: ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX/")]
    if len(names) != 1:
        raise FileError(f"The archive holds {listed(names) or 'no file'}. Unpack the one to read.")
    return names[0]
