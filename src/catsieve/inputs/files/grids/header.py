"""Finding the header in a grid of text, below any titles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed, require_distinct
from catsieve.inputs.files.options import option
from catsieve.inputs.text import spellings
from catsieve.inputs.text.spellings import convert

HEAD_ROWS = 100  # the header is looked for among this many rows
NUMERAL = re.compile(r"[+-]?[0-9][0-9.,:/ -]*")
_ASK_FOR_HEADER = f"Give the line with the column names, or 0 for none, as {option('header_row')}."


@dataclass(frozen=True)
class Row:
    line: int  # where it starts, from 1
    cells: list[str]

    @cached_property
    def filled(self) -> list[int]:
        return [i for i, cell in enumerate(self.cells) if cell.strip()]

    @property
    def words(self) -> list[str]:
        return [self.cells[i].strip() for i in self.filled]

    @property
    def is_remark(self) -> bool:
        """Whether it is blank, or holds one cell of words."""
        return len(self.filled) <= 1 and not any(map(NUMERAL.fullmatch, self.words))


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" where a column has none
    first_data: int  # the index of the row below it
    notes: list[str]


def find_header(head: Sequence[Row], line: int | None) -> Header:
    """The header among a grid's first rows: on the given line, or the first that is no title."""
    rows = [row for row in head if row.filled]
    if not rows:
        raise FileError("The file is empty.")
    if line == 0:
        return Header([""] * len(rows[0].cells), 0, [])
    above = _title_rows(rows) if line is None else [row for row in rows if row.line < line]
    if line is not None and line not in (row.line for row in rows):
        raise FileError(f"Line {line} is empty, so it has no column names. {_ASK_FOR_HEADER}")
    header, *below = rows[len(above) :]

    notes = []
    if line is None and (doubtful := _like_data(header, below)):
        doubt = f"Line {header.line} is taken for the header, but {listed(doubtful)} could be data."
        if above:
            raise FileError(f"{doubt} {_ASK_FOR_HEADER} Or check {option('separator')}.")
        if len(doubtful) > 0.3 * len(header.filled):
            notes.append(f"{doubt} {_ASK_FOR_HEADER}")
    if line is None and above:
        title = listed([" ".join(row.words)[:60] for row in above], most=2)
        notes.append(f"The header is on line {header.line}. Text above it is left out: {title}.")
    names = convert(pl.Series(header.cells, dtype=pl.String), spellings.tidy).fill_null("")
    require_distinct(
        filter(None, names), f" Is line {header.line} not the header? {_ASK_FOR_HEADER}"
    )
    return Header(names.to_list(), head.index(header) + 1, notes)


def _title_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The leading rows that are too narrow to name the columns of the later ones."""
    later = rows[len(rows) // 2 :]
    used = set().union(*(row.filled for row in later))
    for index, row in enumerate(rows[:-1]):
        filled = row.filled
        # A saved index has no name, so the header of an index and one column is half empty.
        indexed = len(used) == 2 and filled == [max(used)]
        narrow = 2 * len(filled) <= len(used) and not indexed
        # Details such as "Exported, 1 May" can be nearly as wide as a table, but a gap follows.
        wide = next((i for i in range(index, len(rows)) if used <= {*rows[i].filled}), index)
        apart = index < wide < 10 and rows[wide].line > rows[wide - 1].line + 1
        if not narrow and not (apart and len(filled) <= 2 and not indexed):
            return rows[:index]
    return rows[:-1]


def _like_data(header: Row, below: Sequence[Row]) -> list[str]:
    """The header's cells that are numbers, or that come again in their own column."""
    return [
        cell
        for i, cell in zip(header.filled, header.words, strict=True)
        if (NUMERAL.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell) and cell != str(i))
        or any(row.cells[i : i + 1] == [header.cells[i]] for row in below)
    ]
