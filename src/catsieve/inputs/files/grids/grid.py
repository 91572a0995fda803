"""The table below a header, in chunks of whole rows. A small file or a sheet is one chunk."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import polars as pl

from catsieve.inputs.files.content import Content
from catsieve.inputs.files.grids import margins
from catsieve.inputs.files.grids.header import Header
from catsieve.inputs.files.options import Wishes
from catsieve.inputs.packing import packed
from catsieve.runtime.workers import HERE, Answer, Workers, add_up


class Cells(NamedTuple):
    """Some rows of text. `rescan` gives the same again, without the cost of checking them."""

    table: pl.DataFrame
    notes: Sequence[str] = ()
    rescan: Callable[[], pl.LazyFrame] | None = None


Load = Callable[[], Cells]


@dataclass(frozen=True)
class Chunk:
    """`rows` rows of data, after `skipped` others. `names` are those of its columns, by place."""

    scan: Callable[[], pl.LazyFrame]
    rows: int
    skipped: int = 0
    names: dict[int, str] = field(default_factory=dict)

    def read(self, names: Collection[str] | None = None) -> pl.DataFrame:
        """The cells of these columns, or of all, as they are written."""
        wanted = {at: name for at, name in self.names.items() if names is None or name in names}
        table = self.scan().select(pl.nth(list(wanted))).collect()
        table.columns = list(wanted.values())
        return table.slice(self.skipped, self.rows)


class _Inspection(NamedTuple):
    chunk: Chunk
    unnamed: set[int]
    blanks: margins.Blanks
    notes: list[str]


@dataclass
class Grid(Content):
    """Nothing is read until it is asked for. With `hold`, the cells then stay in memory."""

    header: Header
    cut: Callable[[], Sequence[Load]]
    wishes: Wishes
    separator: str | None = None
    workers: Workers = HERE
    hold: bool = True
    is_verbatim: bool = True

    def __post_init__(self) -> None:
        self.titles = self.header.titles

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:  # type: ignore[override]
        """Text for every column. One without a name is in the table only if it holds anything."""
        names = self.header.names
        return dict.fromkeys(names if all(names) else self._named[0].values(), pl.String())

    @property
    def untyped(self) -> Collection[str]:  # type: ignore[override]
        return self.schema

    @property
    def notes(self) -> list[str]:  # type: ignore[override]
        return self._table[1]

    def parts(self, columns: int) -> Sequence[Chunk]:
        return self._table[0]

    @cached_property
    def _inspections(self) -> list[_Inspection]:
        loads, inspect = self.cut(), partial(_inspect, self.header.names, self.hold)
        return self._each([partial(inspect, load, load is loads[-1]) for load in loads])

    @cached_property
    def _named(self) -> tuple[dict[int, str], list[str]]:
        unnamed = set().union(*(one.unnamed for one in self._inspections))
        return margins.column_names(self.header.names, unnamed)

    @cached_property
    def _table(self) -> tuple[list[Chunk], list[str]]:
        names, unnamed = self._named
        chunks = [replace(one.chunk, names=names) for one in self._inspections]
        chunks = [chunk for chunk in chunks if chunk.rows] or chunks[:1]
        units = list[str]()
        if not self.header.is_given:
            first, units = margins.without_units(chunks[0].read(), self.wishes)
            chunks[0] = replace(chunks[0], rows=first.height, skipped=len(units))

        def above(step: Callable[[pl.DataFrame], Answer]) -> list[Answer]:
            return self._each([partial(_on_cells, step, chunk) for chunk in chunks[:-1]])

        last, totals = margins.without_totals(chunks[-1].read(), above)
        chunks[-1] = replace(chunks[-1], rows=last.height)
        blanks = margins.blank_notes([one.blanks for one in self._inspections])
        footnotes = self._inspections[-1].notes
        return chunks, self.header.notes + unnamed + units + blanks + totals + footnotes

    def _each(self, calls: Sequence[Callable[[], Answer]]) -> list[Answer]:
        return self.workers.reduce(lambda call: [call()], calls, add_up) if calls else []


def _on_cells(step: Callable[[pl.DataFrame], Answer], chunk: Chunk) -> Answer:
    return step(chunk.read())


def _inspect(names: Sequence[str], hold: bool, load: Load, is_last: bool) -> _Inspection:
    """Check every line, and find out what there is to leave out."""
    cells = load()
    table, blanks, footnotes = _trimmed(cells.table, is_last)
    scan: Callable[[], pl.LazyFrame]
    if hold:
        scan = packed(table).lazy
    elif cells.rescan and table.height == cells.table.height:
        scan = cells.rescan
    else:
        scan = partial(_load_trimmed, load, is_last)
    unnamed = margins.unnamed_in_use(table, names)
    return _Inspection(Chunk(scan, table.height), unnamed, blanks, [*footnotes, *cells.notes])


def _trimmed(table: pl.DataFrame, is_last: bool) -> tuple[pl.DataFrame, margins.Blanks, list[str]]:
    table, footnotes = margins.without_footnotes(table) if is_last else (table, [])
    return *margins.without_blank_rows(table, is_last), footnotes


def _load_trimmed(load: Load, is_last: bool) -> pl.LazyFrame:
    return _trimmed(load().table, is_last)[0].lazy()
