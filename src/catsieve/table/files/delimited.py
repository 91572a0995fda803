"""CSV and its relatives."""

import polars as pl

from catsieve.table.files.columns import Wishes, typed
from catsieve.table.files.options import File
from catsieve.table.files.sheet import Sheet


def read_delimited(data: bytes, file: File, wishes: Wishes) -> Sheet:
    return typed(pl.read_csv(data, infer_schema=False, separator=file.separator or ","), wishes)
