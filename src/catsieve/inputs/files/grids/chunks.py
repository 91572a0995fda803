"""Cutting a CSV file into chunks of whole lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from io import SEEK_END
from typing import BinaryIO

import polars as pl

from catsieve import limits
from catsieve.errors import FileError
from catsieve.inputs.files.grids.delimited import Layout, find_layout, read_body, scan_text
from catsieve.inputs.files.grids.grid import Cells, Grid, Load
from catsieve.inputs.files.options import File, Wishes
from catsieve.inputs.files.source import Stored, decode, open_bytes
from catsieve.runtime.workers import Workers

_HEAD_BYTES = 2**20
_LONGEST_HEAD = 2**23
_BYTES_A_CELL = 16


def open_csv(text: Stored, file: File, wishes: Wishes, workers: Workers, most_held: int) -> Grid:
    """The table in some UTF-8. Only its first lines are read until more is asked."""
    with open_bytes(text) as stream:
        head = stream.read(_HEAD_BYTES) + stream.readline()
        while head.count(b'"') % 2 and len(head) < _LONGEST_HEAD:  # it may end within a field
            if not (more := _through_next_quote(stream)):
                break
            head += more
        size = stream.seek(0, SEEK_END)
    layout = find_layout(decode(head, None), file)
    cells = size * layout.width * (head.count(b"\n") + 1) / len(head)
    hold = size + _BYTES_A_CELL * cells <= most_held
    return Grid(
        layout.header, partial(_loads, text, layout), wishes, layout.separator, workers, hold
    )


@dataclass(frozen=True)
class _Lines:
    text: Stored
    start: int
    stop: int
    layout: Layout
    is_last: bool

    def load(self) -> Cells:
        data = self._bytes()
        try:
            table, is_regular, notes = read_body(data, self.layout, 0, self.is_last)
        except FileError:
            if self.start:  # the same error again, with its line counted from the file's start
                read_body(data, self.layout, self._lines_above(), self.is_last)
            raise
        return Cells(table, notes, self._scan if is_regular else None)

    def _lines_above(self) -> int:
        with open_bytes(self.text) as stream:
            sizes = (min(_HEAD_BYTES, left) for left in range(self.start, 0, -_HEAD_BYTES))
            return sum(stream.read(size).count(b"\n") for size in sizes)

    def _scan(self) -> pl.LazyFrame:
        return scan_text(self._bytes(), self.layout)

    def _bytes(self) -> bytes:
        with open_bytes(self.text) as stream:
            stream.seek(self.start)
            return stream.read(self.stop - self.start)


def _loads(text: Stored, layout: Layout) -> list[Load]:
    return [lines.load for lines in _cut(text, layout)]


def _cut(text: Stored, layout: Layout) -> Iterator[_Lines]:
    """The last chunk is long enough to show its footnotes."""
    with open_bytes(text) as stream:
        start, size = 0, stream.seek(0, SEEK_END)
        while size - start > 1.5 * limits.CHUNK_BYTES:
            if size - (stop := _end_of_chunk(stream, start, layout)) <= limits.CHUNK_BYTES // 2:
                break
            yield _Lines(text, start, stop, layout, is_last=False)
            start, layout = stop, replace(layout, skipped_lines=0)
    yield _Lines(text, start, size, layout, is_last=True)


def _end_of_chunk(stream: BinaryIO, start: int, layout: Layout) -> int:
    """A line's end that is outside quotes. Most files show that without being read through."""
    length = min(_HEAD_BYTES, limits.CHUNK_BYTES)
    stream.seek(start + limits.CHUNK_BYTES - length)
    tail = stream.read(length) + stream.readline()
    if b'"' not in tail and length == _HEAD_BYTES and tail.count(b"\n") > layout.skipped_lines:
        return stream.tell()
    stop = stream.tell()
    stream.seek(start)
    data = stream.read(stop - start)
    while (layout.skipped_lines and data.count(b"\n") <= layout.skipped_lines) or _ends_in_quotes(
        data, layout
    ):
        if len(data) > 2 * limits.CHUNK_BYTES + _HEAD_BYTES or not (
            more := _through_next_quote(stream)
        ):
            break  # a quote is never closed, and reading the chunk will say where
        data += more
    return stream.tell()


def _through_next_quote(stream: BinaryIO) -> bytes:
    lines = [stream.readline()]
    limit = stream.tell() + _HEAD_BYTES
    while lines[-1] and b'"' not in lines[-1] and stream.tell() < limit:
        lines.append(stream.readline())
    return b"".join(lines)


def _ends_in_quotes(data: bytes, layout: Layout) -> bool:
    """Only a quote at the start of a field opens one. Elsewhere it is text, as in 5" disk."""
    if b'"' not in data:
        return False
    separator = re.escape(layout.separator.encode())
    field = rb'(?m)(?:^|%s) *"(?:[^"]++|"")*+' % separator
    # An odd run of quotes after anything else cannot open a field, so no field is open after it.
    closing = re.compile(rb'[^"\n %s]"(?!")' % separator)
    tail = max(len(data) - _HEAD_BYTES, 0)
    start = closed.end() if (closed := closing.search(data, tail)) else 0
    if not closed and data.find(b'"', tail) < 0:
        return False  # no field is that long
    return any(match.end() == len(data) for match in re.compile(field).finditer(data, start))
