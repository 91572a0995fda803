"""What surrounds the data below a header: blank rows, units, footnotes and totals."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple, get_args

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed
from catsieve.inputs.files.grids.header import HEAD_ROWS
from catsieve.inputs.files.grids.rows import NUMERAL, Row
from catsieve.inputs.files.options import Wishes, option
from catsieve.inputs.packing import unpacked
from catsieve.inputs.text import spellings
from catsieve.inputs.text.markers import MISSING_MARKERS
from catsieve.inputs.text.spellings import convert

_TAIL_ROWS = 20
_TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt)\b.*", re.IGNORECASE)

_Noted = tuple[pl.DataFrame, list[str]]


class Blanks(NamedTuple):
    rows: int
    among_data: bool


def is_blank(body: pl.DataFrame) -> pl.Series:
    blank = pl.repeat(True, body.height, eager=True)
    for column in body:
        if not blank.any() or _is_plainly_filled(column):
            return pl.repeat(False, body.height, eager=True)
        blank &= (column.str.strip_chars() == "").fill_null(True)
    return blank


def _is_plainly_filled(column: pl.Series) -> bool:
    """Whether each cell starts with a visible ASCII character, which its extremes show."""
    return not column.has_nulls() and str(column.min()) >= "!" and str(column.max()) < "\x7f"


def footnote_note(words: Sequence[str]) -> str:
    return f"Text below the table is left out: {listed([word[:60] for word in words], most=2)}."


def unnamed_in_use(body: pl.DataFrame, names: Sequence[str]) -> set[int]:
    """The places of the columns that have no name but are not empty."""
    unnamed = (at for at in range(body.width) if at >= len(names) or not names[at])
    filled = {at: body.to_series(at).drop_nulls() for at in unnamed}
    return {at for at, cells in filled.items() if convert(cells, spellings.tidy).count()}


def column_names(
    names: Sequence[str], unnamed: Collection[int]
) -> tuple[dict[int, str], list[str]]:
    """Each column's name by its place. One of the `unnamed` is called by its position."""
    stand_ins = {}
    for at in sorted(unnamed):
        stand_ins[at] = f"column_{at + 1}"
        while stand_ins[at] in names:
            stand_ins[at] += "_"
    named = {at: name for at, name in enumerate(names) if name} | stand_ins
    note = f"Columns without a name in the header are called {listed([*stand_ins.values()])}."
    return dict(sorted(named.items())), [note] if stand_ins and any(names) else []


def without_blank_rows(body: pl.DataFrame, is_last: bool) -> tuple[pl.DataFrame, Blanks]:
    blank = is_blank(body)
    if body.width == 1 and is_last:  # there, an empty line among the data is a missing value
        blank = blank.cum_min(reverse=True)
    if not blank.any() or (body.width == 1 and not is_last):
        return body, Blanks(0, among_data=False)
    body = body.filter(~blank)
    return body, Blanks(int(blank.sum()), not is_last or blank.head(body.height).any())


def blank_notes(blanks: Sequence[Blanks]) -> list[str]:
    note = f"Empty rows are left out: {sum(some.rows for some in blanks):,}."
    return [note] if any(some.among_data for some in blanks) else []


def without_units(table: pl.DataFrame, wishes: Wishes) -> _Noted:
    """Units or more names under the header would turn columns of numbers into labels."""
    if table.height < 4:
        return table, []
    first = {i: cell.strip() for i, cell in enumerate(table.row(0)) if cell and cell.strip()}
    if not first or any(map(NUMERAL.fullmatch, first.values())):
        return table, []
    above_numbers = [
        cell
        for i, cell in first.items()
        if _are_measurements(column := table.to_series(i)) and not wishes.is_nominal(column.name)
    ]
    nothing_else = len(above_numbers) == len(first) and table.width > 1
    if nothing_else and set(above_numbers) == {"-"}:
        return table.slice(1), ["The row of dashes below the header is left out."]
    units = [cell for cell in above_numbers if cell.lower() not in MISSING_MARKERS]
    if len(units) >= 2 or (units and nothing_else):
        raise FileError(
            f"The row below the header holds {listed(units)} above numbers. They could be units "
            f"or data, so give the line on which the data start as {option('data_row')}. If they "
            f"are column names, give their line as {option('header_row')}."
        )
    return table, []


def _are_measurements(column: pl.Series) -> bool:
    below = {cell.strip() for cell in column.slice(1, HEAD_ROWS) if cell} - {""}
    return len(below) >= 3 and all(map(NUMERAL.fullmatch, below))


def without_footnotes(body: pl.DataFrame) -> _Noted:
    """Footnotes follow a blank row, with one cell of words each."""
    cells = body.tail(_TAIL_ROWS).rows()
    tail = [Row(0, [cell or "" for cell in row]) for row in cells]
    start = len(tail)
    while start and tail[start - 1].is_remark:
        start -= 1
    gap = next((i for i in range(start, len(tail)) if not tail[i].filled), None)
    if gap is None or not start or len(tail[start - 1].filled) < 2:
        return body, []
    words = [word for row in tail[gap:] for word in row.words]
    return body.head(gap - len(tail)), [footnote_note(words)] if words else []


def without_totals(
    table: pl.DataFrame, above: Callable[[Callable[[pl.DataFrame], Any]], list[Any]]
) -> _Noted:
    """The last row goes if it says that it is a total, and one of its numbers bears that out.

    The table is the last of some chunks, and `above` applies a function to each of the others.
    """
    if table.height < 3:
        return table, []
    last = [(cell or "").strip() for cell in table.row(-1)]
    label = next(filter(_TOTAL.fullmatch, last), None)
    if label is None:
        return table, []
    look = partial(_label_and_sums, label, last.index(label))
    has_label, sums = zip(look(table.head(-1)), *above(look), strict=True)
    if any(has_label):
        return table, []
    for (column, mark), *parts in zip(_readings(table), *sums, strict=True):
        numbers = spellings.parse_numbers(column, mark)
        if (
            numbers is not None
            and numbers[-1]
            and math.isclose(sum(parts), numbers[-1], rel_tol=1e-3)
        ):
            return table.head(-1), [f"The last row, {label!r}, adds up the others and is left out."]
    return table, [f"The last row says {label!r} but is no sum of the others, so it is kept."]


def _label_and_sums(label: str, place: int, table: pl.DataFrame) -> tuple[bool, list[float]]:
    """Whether a column holds the label, and each column's sum under each decimal mark."""
    sums = []
    for column, mark in _readings(table):
        if (numbers := spellings.parse_numbers(column, mark)) is not None:
            sums.append(float(numbers.sum()))
        else:
            sums.append(math.nan if len(spellings.present(column)) else 0.0)
    return table.to_series(place).is_in([label]).any(), sums


def _readings(table: pl.DataFrame) -> list[tuple[pl.Series, spellings.DecimalMark]]:
    return list(product(unpacked(table), get_args(spellings.DecimalMark)))
