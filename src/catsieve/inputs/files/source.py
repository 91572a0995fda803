"""A path or standard input to bytes, and bytes to text."""

import codecs
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePath
from typing import BinaryIO

from catsieve.errors import FileError, OptionError
from catsieve.inputs.files.options import File, option
from catsieve.inputs.files.sheet import listed, reading

_BLOCK_BYTES = 2**20

# bzip2's own mark is three letters that could start a header, so its first block's is included.
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "backports.zstd" if sys.version_info < (3, 14) else "compression.zstd",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}


def load(file: File) -> bytes:
    """The file's content, decompressed."""
    path = Path(file.path).expanduser()
    with reading_path(file.path):
        data = _drained(sys.stdin.buffer) if file.path == "-" else path.read_bytes()
    if module := _compression(data):
        with reading("compressed data"):
            return bytes(import_module(module).decompress(data))
    if PurePath(file.path).suffix.lower() == ".zip":
        with reading("a zip archive"):
            return _only_member(data)
    return data


def peek(path: Path) -> tuple[bytes, bool]:
    """The start of a file's content, and whether it is compressed."""
    with _opened(path) as (stream, is_compressed):
        return stream.read(_BLOCK_BYTES), is_compressed


def copy_as_utf8(file: File, copy: Path) -> None:
    """Write a file's text as plain UTF-8, a block at a time."""
    with _opened(Path(file.path).expanduser()) as (stream, _), _decoding(file.encoding):
        blocks = iter(lambda: stream.read(_BLOCK_BYTES), b"")
        with copy.open("w", encoding="utf-8", newline="") as out:
            out.writelines(codecs.iterdecode(blocks, file.encoding or "utf-8"))


def as_utf8(data: bytes, file: File) -> bytes:
    return decode(data, file.encoding).encode() if file.encoding else data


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


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, bool]]:
    with reading_path(path), path.open("rb") as stream:
        if module := _compression(stream.peek()):
            with reading("compressed data"), import_module(module).open(stream) as content:
                yield content, True
        else:
            yield stream, False


@lru_cache(maxsize=1)
def _drained(stream: BinaryIO) -> bytes:
    """Standard input can be read only once, but a command may open its table again."""
    return stream.read()


def _compression(head: bytes) -> str | None:
    return next((module for mark, module in _COMPRESSIONS.items() if head.startswith(mark)), None)


def _only_member(data: bytes) -> bytes:
    from zipfile import ZipFile

    with ZipFile(BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise FileError(
                f"The archive holds {listed(names) or 'no file'}. Unpack the one to read."
            )
        return archive.read(names[0])
