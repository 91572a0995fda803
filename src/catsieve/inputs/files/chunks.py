"""A CSV file in chunks of whole rows, which are read by the same rules as a small file."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

import polars as pl

from catsieve.inputs.files import grid
from catsieve.inputs.files.columns import Wishes
from catsieve.inputs.files.delimited import HEAD_BYTES, Layout, layout_of, read_body, scan_text
from catsieve.inputs.files.options import File
from catsieve.inputs.files.source import reading_path
from catsieve.runtime.workers import Answer, Workers, add_up

CHUNK_BYTES = 2**25


@dataclass(frozen=True)
class Chunk:
    """Some whole lines of a UTF-8 file.

    `names` are those of the columns to keep, by position. `rows` counts the rows of data, which
    come after `skipped` others. A chunk `is_plain` once Polars is known to read it as it stands.
    """

    source: Path | bytes
    start: int
    stop: int
    lines_above: int
    layout: Layout
    is_last: bool
    names: dict[int, str]
    rows: int | None = None
    skipped: int = 0
    is_plain: bool = False

    def read(self, names: Collection[str] | None = None) -> pl.DataFrame:
        """The cells of these columns, or of all, as they are written."""
        kept = {at: name for at, name in self.names.items() if names is None or name in names}
        body = scan_text(self._bytes(), self.layout) if self.is_plain else self._body()[0].lazy()
        table = body.select(pl.nth(at).alias(name) for at, name in kept.items()).collect()
        return table.slice(self.skipped, self.rows)

    def inspect(self) -> _Inspection:
        """Check every line, and find out what there is to leave out."""
        body, is_regular, blanks, notes = self._body()
        is_plain = is_regular and not blanks.rows and not notes
        chunk = replace(self, rows=body.height, is_plain=is_plain)
        return _Inspection(
            chunk, grid.unnamed_in_use(body, self.layout.header.names), blanks, notes
        )

    def _body(self) -> tuple[pl.DataFrame, bool, grid.Blanks, list[str]]:
        body, is_regular, notes = read_body(
            self._bytes(), self.layout, self.lines_above, self.is_last
        )
        height = body.height
        if self.is_last:
            body, footnotes = grid.without_footnotes(body)
            notes = footnotes + notes
        is_regular &= body.height == height
        body, blanks = grid.without_blank_rows(body, self.is_last)
        return body, is_regular, blanks, notes

    def _bytes(self) -> bytes:
        with reading_path(self.source), _open(self.source) as stream:
            stream.seek(self.start)
            return stream.read(self.stop - self.start)


@dataclass(frozen=True)
class _Inspection:
    chunk: Chunk
    unnamed: set[int]
    blanks: grid.Blanks
    notes: list[str]


class ChunkedFile:
    """The table in a UTF-8 file or in bytes. Only its first lines are read until more is asked."""

    def __init__(self, source: Path | bytes, file: File, wishes: Wishes, workers: Workers) -> None:
        self._source, self._wishes, self._workers = source, wishes, workers
        with _open(source) as stream:
            self._layout = layout_of(stream.read(HEAD_BYTES) + stream.readline(), file)
        self.separator: str | None = self._layout.separator

    @cached_property
    def schema(self) -> pl.Schema:
        """Text for every column. One without a name is in the table only if it holds anything."""
        names = self._layout.header.names
        return pl.Schema(dict.fromkeys(names if all(names) else self._named[0].values(), pl.String))

    @property
    def notes(self) -> list[str]:
        """What was left out."""
        return self._table[1]

    def parts(self, columns: int) -> Sequence[Chunk]:
        """The chunks, which have as many bytes whatever columns are wanted."""
        return self._table[0]

    @cached_property
    def _inspections(self) -> list[_Inspection]:
        return self._each(Chunk.inspect, list(_cut(self._source, self._layout)))

    @cached_property
    def _named(self) -> tuple[dict[int, str], list[str]]:
        unnamed = set().union(*(one.unnamed for one in self._inspections))
        return grid.column_names(self._layout.header.names, unnamed)

    @cached_property
    def _table(self) -> tuple[list[Chunk], list[str]]:
        """The steps of `grid.read_table`, each on the chunks that it concerns."""
        names, unnamed = self._named
        chunks = [replace(one.chunk, names=names) for one in self._inspections]
        chunks = [chunk for chunk in chunks if chunk.rows] or chunks[:1]
        first, units = grid.without_units(chunks[0].read(), self._wishes)
        chunks[0] = replace(chunks[0], rows=first.height, skipped=len(units))

        def above(step: Callable[[pl.DataFrame], Answer]) -> list[Answer]:
            return self._each(lambda chunk: step(chunk.read()), chunks[:-1]) if chunks[1:] else []

        last, totals = grid.without_totals(chunks[-1].read(), above)
        chunks[-1] = replace(chunks[-1], rows=last.height)
        blanks = grid.blank_notes([one.blanks for one in self._inspections])
        footnotes = self._inspections[-1].notes
        return chunks, self._layout.header.notes + unnamed + units + blanks + totals + footnotes

    def _each(self, step: Callable[[Chunk], Answer], chunks: Sequence[Chunk]) -> list[Answer]:
        calls = [partial(step, chunk) for chunk in chunks]
        return list(self._workers.reduce(lambda call: [call()], calls, add_up))


def _open(source: Path | bytes) -> BinaryIO:
    return BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def _cut(source: Path | bytes, layout: Layout) -> Iterator[Chunk]:
    """Cut at line ends outside quotes. The last chunk is long enough to show its footnotes."""
    with _open(source) as stream:
        size = stream.seek(0, SEEK_END)
        stream.seek(0)
        start = lines = 0
        while start < size:
            data = stream.read(CHUNK_BYTES) + stream.readline()
            while data.count(b"\n") <= layout.skipped_lines or _ends_in_quotes(data, layout):
                if len(data) > 2 * CHUNK_BYTES + HEAD_BYTES or stream.tell() == size:
                    break  # a quote is never closed, and reading the chunk will say where
                data += _through_next_quote(stream)
            stop = stream.tell() if size - stream.tell() > CHUNK_BYTES // 2 else size
            yield Chunk(source, start, stop, lines, layout, stop == size, names={})
            start, lines = stop, lines + data.count(b"\n")
            layout = replace(layout, skipped_lines=0)


def _through_next_quote(stream: BinaryIO) -> bytes:
    lines = [stream.readline()]
    limit = stream.tell() + HEAD_BYTES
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
    tail = max(len(data) - HEAD_BYTES, 0)
    start = closed.end() if (closed := closing.search(data, tail)) else 0
    if not closed and data.find(b'"', tail) < 0:
        return False  # no field is that long
    return any(match.end() == len(data) for match in re.compile(field).finditer(data, start))
