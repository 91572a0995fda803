"""Finding the header in a grid of text, below any titles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed, require_distinct
from catsieve.inputs.files.grids.descriptions import count_descriptions, described
from catsieve.inputs.files.grids.rows import NUMERAL, Row
from catsieve.inputs.files.options import File, option
from catsieve.inputs.text import spellings
from catsieve.inputs.text.spellings import convert

HEAD_ROWS = 100  # the header is looked for among this many rows
_ASK_FOR_HEADER = f"Give the line with the column names, or 0 for none, as {option('header_row')}."


@dataclass(frozen=True)
class Header:
    names: list[str]  # "" where a column has none
    first_data: int  # the index of the first row of data
    notes: list[str]
    titles: dict[str, str] = field(default_factory=dict)
    is_given: bool = False  # whether the user said where the data start


def head_rows(file: File) -> int:
    """How many rows `find_header` needs."""
    return HEAD_ROWS + (file.data_row or file.header_row or 0)


def find_header(head: Sequence[Row], file: File) -> Header:
    """The header among a grid's first rows: on the given line, or the first that is no title."""
    rows, line, start = [row for row in head if row.filled], file.header_row, file.data_row
    if not rows:
        raise FileError("The file is empty.")
    if line == 0:
        first = next((row for row in rows if row.line >= (start or 0)), rows[-1])
        return Header([""] * len(first.cells), head.index(first) if start else 0, [])
    above = _title_rows(rows) if line is None else [row for row in rows if row.line < line]
    if line is not None and line not in (row.line for row in rows):
        raise FileError(f"Line {line} is empty, so it has no column names. {_ASK_FOR_HEADER}")
    header, *below = rows[len(above) :]
    if start is None:
        descriptions = below[: count_descriptions(header, below)]
    else:
        descriptions = list(takewhile(lambda row: row.line < start, below))
    below = below[len(descriptions) :]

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
    if descriptions and start is None:
        notes.append(
            f"The rows below the header, to line {descriptions[-1].line}, describe the columns and "
            f"are left out: {listed([word[:30] for word in descriptions[0].words], most=3)}. If "
            f"they are data, set {option('data_row')} to {descriptions[0].line}."
        )
    cells, wording = described(header, descriptions[0]) if descriptions else (header.cells, {})
    names = convert(pl.Series(cells, dtype=pl.String), spellings.tidy).fill_null("").to_list()
    require_distinct(
        filter(None, names), f" Is line {header.line} not the header? {_ASK_FOR_HEADER}"
    )
    titles = {names[at]: title for at, title in wording.items()}
    first_data = head.index([header, *descriptions][-1]) + 1
    return Header(names, first_data, notes, titles, is_given=start is not None)


def _title_rows(rows: Sequence[Row]) -> Sequence[Row]:
    """The leading rows that are too narrow to name the columns of the later ones."""
    later = rows[len(rows) // 2 :]
    used = set().union(*(row.filled for row in later))
    for index, row in enumerate(rows[:-1]):
        filled = row.filled
        # A saved index has no name, so the header of an index and one column is half empty.
        indexed = len(used) == 2 and filled == [max(used)]
        narrow = (
            2 * len(filled) <= len(used) and not indexed and not _shares(row, rows[index + 1], used)
        )
        # Details such as "Exported, 1 May" can be nearly as wide as a table, but a gap follows.
        wide = next((i for i in range(index, len(rows)) if used <= {*rows[i].filled}), index)
        apart = index < wide < 10 and rows[wide].line > rows[wide - 1].line + 1
        if not narrow and not (apart and len(filled) <= 2 and not indexed):
            return rows[:index]
    return rows[:-1]


def _shares(row: Row, below: Row, used: set[int]) -> bool:
    """Whether two rows name the columns between them, as a question and its choices do."""
    is_needed = not used <= {*below.filled} and used <= {*row.filled, *below.filled}
    are_words = len(row.words) > 1 and not any(map(NUMERAL.fullmatch, row.words))
    return is_needed and are_words and below.line == row.line + 1


def _like_data(header: Row, below: Sequence[Row]) -> list[str]:
    """The header's cells that are numbers, or that come again in their own column."""
    return [
        cell
        for i, cell in zip(header.filled, header.words, strict=True)
        if (NUMERAL.fullmatch(cell) and not re.fullmatch(r"(19|20)\d\d", cell) and cell != str(i))
        or any(row.cells[i : i + 1] == [header.cells[i]] for row in below)
    ]
