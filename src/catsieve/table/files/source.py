"""A path or standard input to bytes, and bytes to text."""

import sys
from importlib import import_module
from io import BytesIO
from pathlib import Path, PurePath

from catsieve.errors import FileError, OptionError
from catsieve.table.files.options import File, option
from catsieve.table.files.sheet import listed, reading

# bzip2's own mark is three letters that could start a header, so its first block's is included.
_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\x00": "lzma",
    b"\x28\xb5\x2f\xfd": "backports.zstd" if sys.version_info < (3, 14) else "compression.zstd",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}


def load(file: File) -> bytes:
    """The file's content, decompressed."""
    try:
        data = (
            sys.stdin.buffer.read()
            if file.path == "-"
            else Path(file.path).expanduser().read_bytes()
        )
    except OSError as error:
        raise FileError(f"Cannot read {str(file.path)!r}: {error.strerror}.") from error
    for mark, module in _COMPRESSIONS.items():
        if data.startswith(mark):
            with reading("compressed data"):
                return bytes(import_module(module).decompress(data))
    if PurePath(file.path).suffix.lower() == ".zip":
        with reading("a zip archive"):
            return _only_member(data)
    return data


def decode(data: bytes, encoding: str | None) -> str:
    try:
        return data.decode(encoding or "utf-8").removeprefix("\N{BYTE ORDER MARK}")
    except LookupError as error:
        raise OptionError(f"{option('encoding')} names no known encoding: {encoding!r}.") from error
    except UnicodeError as error:
        raise undecodable(encoding) from error


def undecodable(encoding: str | None) -> FileError:
    return FileError(
        f"The file is not {encoding or 'UTF-8'} text. Name its encoding with {option('encoding')}: "
        "Excel on Windows saves CSV as cp1252 in Western countries, and Unicode text as utf-16."
    )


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
