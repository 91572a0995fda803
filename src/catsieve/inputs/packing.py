"""A file's repeated text as codes: it is hashed once, and not again by each step that reads it.

Unlike a user's categorical column, a packed one declares nothing. It never leaves `inputs`.
"""

from itertools import compress

import polars as pl

from catsieve.inputs.text.numbering import numbered
from catsieve.runtime.threads import parallel_map, thread_count

_NAMESPACE = "catsieve packed text"
FEWEST_ROWS_TO_PACK = 50_000
_GLANCE = 500


def packed(table: pl.DataFrame) -> pl.DataFrame:
    """A table of text, with the columns that seem to hold a few labels packed."""
    if table.height < FEWEST_ROWS_TO_PACK:
        return table
    cells = pl.all()
    is_labels = (cells.n_unique() <= _GLANCE / 2) & ~cells.str.contains("^-?[0-9]").any()
    chosen = list(compress(table, table.head(_GLANCE).select(is_labels).row(0)))
    return table.with_columns(parallel_map(_packed, chosen, thread_count(None)))


def _packed(text: pl.Series) -> pl.Series:
    if not (found := numbered(text)):
        return text.cast(pl.Categorical(pl.Categories.random(_NAMESPACE)))
    codes, labels = found
    width = pl.UInt8 if len(labels) < 2**8 - 1 else pl.UInt16
    return labels.cast(pl.Categorical(pl.Categories.random(_NAMESPACE, width))).gather(codes)


def unpacked(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its packed columns as text again."""
    places = [at for at, kind in enumerate(table.dtypes) if is_packed(kind)]
    return table.with_columns(pl.nth(places).cast(pl.String)) if places else table


def is_packed(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Categorical) and kind.categories.namespace() == _NAMESPACE
