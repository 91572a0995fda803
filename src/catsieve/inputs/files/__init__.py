"""Files to typed frames. Readers are imported on use, so that `--help` does not wait for them."""

import warnings
from collections.abc import Collection, Hashable
from os import PathLike
from typing import TYPE_CHECKING, Literal

from catsieve.inputs.files.options import File
from catsieve.inputs.files.sheet import Sheet

if TYPE_CHECKING:
    import polars as pl

__all__ = ["File", "Sheet", "read", "read_file"]


def read_file(
    file: File,
    *,
    nominal: Collection[Hashable] | Literal["all"] = (),
    numeric: Collection[Hashable] = (),
) -> Sheet:
    """Read a file of any supported format.

    Columns in `nominal` become numbers only if that loses no spelling, and columns in `numeric`
    must be numbers. Names that are not in the file are ignored.
    """
    from catsieve.inputs.files.columns import Wishes
    from catsieve.inputs.files.opening import open_files

    table = open_files(file, Wishes(nominal, numeric, file.decimal, file.dates))
    frame = table.collect(table.names)
    return Sheet(frame.native, dict(frame.titles), list(frame.notes))


def read(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    nominal: Collection[Hashable] | Literal["all"] = (),
) -> "pl.DataFrame":
    """Read a CSV, Excel, Parquet, Arrow, SPSS, Stata, SAS or ARFF file into a Polars DataFrame.

    A column is numbers or dates only if all of it is. A file that could be read in two ways raises
    an error that names the option to settle it. Anything else to know, such as a title that was
    left out, comes as a warning.

    Args:
        path: The file, which may be compressed, a folder of Parquet or CSV files, or
            "-" for standard input.
        sheet: The name of a workbook's sheet.
        separator: The character between fields.
        decimal: The decimal mark.
        encoding: The text encoding, if it is not UTF-8.
        header_row: The line or sheet row with the column names, from 1. 0 means there is none.
        dates: How to read 01/02/2024.
        nominal: Columns whose values must keep their spelling, or "all".
    """
    file = File(path, sheet, separator, decimal, encoding, header_row, dates)
    result = read_file(file, nominal=nominal)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result.frame
