"""Columns of Arrow and Parquet that Polars does not give as their writer meant them."""

import json
import os
import re

import polars as pl

from catsieve.errors import MissingExtraError
from catsieve.inputs.units import DAY

_PANDAS_INDEX = re.compile(r"__index_level_[0-9]+__")
_OFFSETS = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_INTERVAL = ["months", "days", "nanoseconds"]


def allow_offsets(arrow_schema: bytes) -> None:
    """Polars panics at a time zone such as +05:30, and has only this switch to stop it."""
    if re.search(rb"[+-][0-9]{2}:[0-9]{2}\x00", arrow_schema):
        os.environ.setdefault(_OFFSETS, "1")


def allow_any_stream() -> None:
    """A stream's types cannot be seen beforehand, and databases send intervals and offsets."""
    os.environ.setdefault(_OFFSETS, "1")
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    pl.Config.reload_env_vars()


def plain_columns(table: pl.DataFrame) -> pl.DataFrame:
    """The table in types that the rest understands, and without pandas' unnamed index."""
    return pl.DataFrame([_plain(one) for one in table if not _PANDAS_INDEX.fullmatch(one.name)])


def _plain(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if isinstance(kind, pl.Datetime) and re.match("[+-]", kind.time_zone or ""):
        return column.to_physical().cast(pl.Datetime(kind.time_unit, "UTC"))
    if isinstance(kind, pl.Struct) and column.struct.fields == _INTERVAL:
        months, days, rest = (part.to_physical().cast(pl.Int64) for part in column.struct.unnest())
        microseconds = (30 * months + days) * DAY + rest // 1000  # a month as in SQL's EPOCH
        return microseconds.cast(pl.Duration("us")).alias(column.name)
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
