"""Columns of Arrow and Parquet that Polars does not give as their writer meant them."""

import json
import os
import re

import polars as pl

from catsieve.errors import MissingExtraError

_PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__")


def allow_offsets(arrow_schema: bytes) -> None:
    """Polars panics at a time zone such as +05:30, and has only this switch to stop it."""
    if re.search(rb"[+-][0-9]{2}:[0-9]{2}\x00", arrow_schema):
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


def plain_columns(table: pl.DataFrame) -> pl.DataFrame:
    """The table with periods as labels and offsets as UTC, and without pandas' unnamed index."""
    return pl.DataFrame([_plain(one) for one in table if not _PANDAS_INDEX.fullmatch(one.name)])


def _plain(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if isinstance(kind, pl.Datetime) and re.match("[+-]", kind.time_zone or ""):
        return column.to_physical().cast(pl.Datetime(kind.time_unit, "UTC"))
    if not isinstance(kind, pl.BaseExtension):
        return column
    stored = column.ext.storage()
    if kind.ext_name() != "pandas.period":
        return stored
    try:
        import pandas
    except ImportError as error:
        raise MissingExtraError(
            f"Column {column.name!r} holds pandas' periods. Install it with: pip install pandas"
        ) from error
    ordinals, unit = stored.drop_nulls().unique(), json.loads(kind.ext_metadata() or "")["freq"]
    labels = [str(pandas.Period(ordinal=ordinal, freq=unit)) for ordinal in ordinals]
    found = stored.alias("ordinal").replace_strict(ordinals, labels, return_dtype=pl.String)
    return found.cast(pl.String).cast(pl.Categorical).alias(column.name)
