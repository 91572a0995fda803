"""A file's repeated text as codes: it is hashed once, and not again by each step that reads it.

Unlike a user's categorical column, a packed one declares nothing. It never leaves `inputs`.
"""

import polars as pl

_NAMESPACE = "catsieve packed text"
FEWEST_ROWS_TO_PACK = 50_000
_GLANCE = 500


def packed(table: pl.DataFrame) -> pl.DataFrame:
    """A table of text, with the columns that seem to hold a few labels packed."""
    if table.height < FEWEST_ROWS_TO_PACK:
        return table
    cells = pl.all()
    is_labels = (cells.n_unique() <= _GLANCE / 2) & ~cells.str.contains("^-?[0-9]").any()
    return table.with_columns(
        pl.nth(at).cast(pl.Categorical(pl.Categories.random(_NAMESPACE)))
        for at, is_chosen in enumerate(table.head(_GLANCE).select(is_labels).row(0))
        if is_chosen
    )


def unpacked(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its packed columns as text again."""
    places = [at for at, kind in enumerate(table.dtypes) if is_packed(kind)]
    return table.with_columns(pl.nth(places).cast(pl.String)) if places else table


def is_packed(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Categorical) and kind.categories.namespace() == _NAMESPACE
