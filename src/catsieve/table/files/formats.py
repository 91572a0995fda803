"""Choosing the reader for a file."""

import polars as pl

from catsieve.table.files.columns import Wishes
from catsieve.table.files.options import File
from catsieve.table.files.sheet import Sheet
from catsieve.table.files.source import load


def read_any(file: File, wishes: Wishes) -> Sheet:
    from catsieve.table.files.delimited import read_delimited

    data = load(file)
    if data.startswith(b"PAR1"):
        return Sheet(pl.read_parquet(data))
    return read_delimited(data, file, wishes)
