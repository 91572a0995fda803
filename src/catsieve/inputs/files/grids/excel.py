"""Excel and OpenDocument workbooks. Cells are typed like those of a CSV, over whole columns."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from catsieve.errors import FileError
from catsieve.inputs.files.content import listed, reading
from catsieve.inputs.files.grids.grid import Cells, Grid
from catsieve.inputs.files.grids.header import find_header, head_rows
from catsieve.inputs.files.grids.rows import Row
from catsieve.inputs.files.options import File, Wishes, option
from catsieve.inputs.text import spellings
from catsieve.runtime.extras import import_extra

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_DAY_ZERO = r"^1899-12-3[01] "  # the date of a cell that holds only a time
_MAY_BE_DURATION = r"^(18[0-9]{2}-.* |190[0-9]-.* )?[0-9]{2}:[0-9]{2}:"


def read_workbook(data: bytes, file: File, wishes: Wishes) -> Grid:
    fastexcel = import_extra("fastexcel", "excel")
    with reading("a workbook", "Is it damaged, or protected by a password?"):
        book = fastexcel.read_excel(data)
        name = _only_table(book) if file.sheet is None else _named(book, file.sheet)
        cells = _cells(book, name, file.decimal)
    head = cells.head(head_rows(file)).fill_null("").rows()
    rows = [Row(line, list(row)) for line, row in enumerate(head, start=1)]
    header = find_header(rows, file)
    if file.sheet is None and len(book.sheet_names) > 1:
        header.notes.insert(0, f"The table is read from sheet {name!r}.")
    body = _with_durations(cells.slice(header.first_data), book, name, header.first_data)
    return Grid(header, lambda: [partial(Cells, body)], wishes, is_verbatim=False)


def _with_durations(body: pl.DataFrame, book: "ExcelReader", name: str, above: int) -> pl.DataFrame:
    """As text, a duration reads as a time or a date in 1900. Only its format tells them apart."""
    if not any(cells.str.contains(_MAY_BE_DURATION).any() for cells in body):
        return body
    typed = book.load_sheet(name, header_row=None, skip_rows=above, schema_sample_rows=None)
    spans = [one for one in typed.to_polars() if one.dtype == pl.Duration]
    return body.with_columns(one.dt.to_string("iso") for one in spans)


def _named(book: "ExcelReader", wanted: str) -> str:
    for name in book.sheet_names:
        if name.strip().casefold() == str(wanted).strip().casefold():
            return name
    raise FileError(f"There is no sheet {wanted!r}. The sheets are {listed(book.sheet_names, 20)}.")


def _only_table(book: "ExcelReader") -> str:
    """The one visible sheet that could hold a table. A cover or a note has one row or column."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names]
    filled = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height]
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled or sheets
    if len(tables) > 1:
        names = listed([sheet.name for sheet in tables], 20)
        raise FileError(f"The workbook has the sheets {names}. Choose one with {option('sheet')}.")
    return tables[0].name


def _cells(book: "ExcelReader", name: str, decimal: str | None) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row."""
    shown, exact = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    text, number = pl.col("text"), pl.col("number")
    plain = spellings.is_plain_number(text)
    # The reader rounds to nine decimals when it writes a number as text.
    rounded = plain & (text.cast(pl.Float64, strict=False) != number)
    cell = pl.when(rounded).then(number.cast(pl.String)).otherwise(text.str.replace(_DAY_ZERO, ""))
    if decimal == ",":  # that is about text cells, so write the stored numbers to match
        cell = pl.when(plain).then(cell.str.replace(".", ",", literal=True)).otherwise(cell)
    return pl.DataFrame(
        pl.DataFrame({"text": words, "number": values}).select(cell.alias(words.name)).to_series()
        for words, values in zip(shown, exact, strict=True)
    )
