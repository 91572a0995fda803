"""`read`: a file as the other functions see it."""

import warnings
from collections.abc import Collection, Hashable
from os import PathLike
from typing import Literal

import polars as pl

from catsieve.inputs.files.opening import read_file
from catsieve.inputs.files.options import File


def read(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    data_row: int | None = None,
    table: str | None = None,
    query: str | None = None,
    where: str | None = None,
    nominal: Collection[Hashable] | Literal["all"] = (),
) -> pl.DataFrame:
    """Read a file, a folder or a database's table into a Polars DataFrame.

    A column is numbers or dates only if all of it is. A file that could be read in two ways raises
    an error that names the option to settle it. Anything else to know, such as a title that was
    left out, comes as a warning.

    Args:
        path: The file, which may be compressed, a folder of Parquet or CSV files,
            "-" for standard input, or an address such as postgresql://user@host/database.
        sheet: The name of a workbook's sheet.
        separator: The character between fields.
        decimal: The decimal mark.
        encoding: The text encoding, if it is not UTF-8.
        header_row: The line or sheet row with the column names, from 1. 0 means there is none.
        dates: How to read 01/02/2024.
        data_row: The line on which the data start. Rows above it describe the columns.
        table: A table or view of a database.
        query: A SELECT for a database to run.
        where: A condition in SQL that rows must meet, such as "Age >= 20".
        nominal: Columns whose values must keep their spelling, or "all".
    """
    file = File(
        path, sheet, separator, decimal, encoding, header_row, dates, data_row, table, query, where
    )
    result = read_file(file, nominal=nominal)
    for note in result.notes:
        warnings.warn(note, stacklevel=2)
    return result.frame
