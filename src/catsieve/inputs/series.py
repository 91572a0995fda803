"""One column of pandas, Polars, PyArrow or NumPy, as a raw column."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Set, Sized
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from catsieve.arrays import Array, objects
from catsieve.errors import DataError
from catsieve.inputs.dictionaries import without_gaps
from catsieve.inputs.raw import (
    Claim,
    Indexed,
    Listing,
    Numbers,
    Raw,
    from_codes,
    from_integers,
    from_listed,
    rebase,
)
from catsieve.inputs.text.numbering import numbered
from catsieve.inputs.units import Unit
from catsieve.runtime.forking import check_polars_can_run

if TYPE_CHECKING:
    import polars as pl


class NestedValuesError(DataError):
    """A column holds lists or records, which are neither labels nor numbers."""


def library_of(value: Any) -> str:
    """The package that defines a value's type or, for a subclass, its base. Nothing is imported."""
    packages = [kind.__module__.partition(".")[0] for kind in type(value).__mro__]
    known = ("pandas", "polars", "pyarrow", "numpy", "dask")
    return next((package for package in packages if package in known), packages[0])


def raw_column(name: Hashable, series: Any) -> Raw:
    """Read a series, an array or a list by position. It is never changed."""
    if isinstance(series, Indexed):
        return series
    try:
        match library_of(series):
            case "pandas":
                return _from_pandas(series)
            case "polars":
                return _from_polars(series)
            case "pyarrow":
                return _from_arrow(series)
            case "numpy":
                return _from_numpy(series)
        return _from_objects(list(series))
    except (TypeError, NotImplementedError) as unhashable:
        raise NestedValuesError(
            f"Column {name!r} holds lists or records, not single values. "
            "Split it into plain columns, or leave it out."
        ) from unhashable
    except UnicodeEncodeError as error:
        raise DataError(
            f"Column {name!r} holds text that was not decoded, such as "
            f"{error.object[error.start]!r}. Read its file again with the right encoding."
        ) from error


def is_column(values: Any) -> bool:
    """Whether something has one value at each position."""
    is_sequence = isinstance(values, Sized) and not isinstance(values, str | bytes | Mapping | Set)
    return is_sequence and len(getattr(values, "shape", [0])) == 1


def plain_name(name: Any) -> Any:
    """A column's name, with None for NaN and its like, which cannot be looked up."""
    if isinstance(name, tuple):
        return tuple(map(plain_name, name))
    if isinstance(name, str | int):
        return name
    may_be_missing = isinstance(name, float | np.generic) or library_of(name) == "pandas"
    return _plain_label(name) if may_be_missing and isinstance(name, Hashable) else name


def _from_numpy(values: Array) -> Raw:
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind in "Mm":
            return _from_numpy(values.filled(values.dtype.type("NaT", "us").astype(values.dtype)))
        return _from_objects(values.tolist())
    match values.dtype.kind:
        case "i" | "u":
            return from_integers(values)
        case "f":
            return Numbers(np.ascontiguousarray(values, np.float64))
        case "b":
            return from_codes(values.view(np.uint8), objects([False, True]), declared=True)
        case "M":
            return _from_temporal(values.astype("datetime64[us]"), "datetime")
        case "m":
            return _from_temporal(values.astype("timedelta64[us]"), "duration")
    return _from_objects(values.tolist())


def _from_temporal(microseconds: Array, unit: Unit) -> Numbers:
    return Numbers(np.where(np.isnat(microseconds), np.nan, microseconds.view(np.int64)), unit)


def _from_objects(values: list[Any]) -> Indexed:
    positions = {value: position for position, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(positions.__getitem__, values), np.int64, len(values))
    return from_codes(codes, _plain_labels(list(positions)))


def _plain_labels(values: list[Any]) -> Array:
    """Python's own types in place of NumPy's, and None for every kind of missing value."""
    # Lone surrogates could be neither shown nor saved.
    "".join([value for value in values if isinstance(value, str)]).encode()
    if set(map(type, values)) <= {str, int}:
        return objects(values)
    return objects([_plain_label(value) for value in values])


def _plain_label(value: Any) -> Any:
    # pandas' NA has no truth value; NaN and NaT differ from themselves.
    if type(value).__name__ == "NAType" or value != value:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):  # nanoseconds would come as an integer
        value = value.astype(f"{value.dtype.kind}8[us]")
    return value.item() if isinstance(value, np.generic) else value


def _from_pandas(series: Any) -> Raw:
    import pandas as pd

    values = getattr(series, "array", series)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        claim = Claim.ORDER if dtype.ordered else Claim.NONE
        return from_listed(values.codes, _plain_labels(dtype.categories.tolist()), claim)
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow as pa

        return _from_arrow(pa.array(values))
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(np.asarray(values))
    if isinstance(dtype, pd.SparseDtype):
        return _from_numpy(values.to_dense())
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_numpy(np.asarray(values.tz_convert(None)))
    if dtype.kind in "iu":
        return from_integers(values.to_numpy(dtype.numpy_dtype, na_value=0), values.isna())
    if dtype.kind == "f":
        return Numbers(values.to_numpy(np.float64, na_value=np.nan))
    codes, labels = values.factorize()
    return from_codes(codes, _plain_labels(labels.tolist()))


def _from_arrow(series: Any) -> Raw:
    import pyarrow as pa

    dtype, types = series.type, pa.types
    if types.is_dictionary(dtype):
        column = _from_arrow_dictionary(series)
        listing = Listing(column.values, Claim.ORDER) if dtype.ordered else None
        return replace(column, declared=True, listing=listing)
    if dtype in (pa.string(), pa.large_string(), pa.string_view()):
        return _from_arrow_dictionary(series.cast(pa.large_string()).dictionary_encode())
    if types.is_boolean(dtype):
        codes = series.cast(pa.int8()).fill_null(-1).to_numpy()
        return from_codes(codes, objects([False, True]), declared=True)
    if types.is_integer(dtype):
        absent = np.asarray(series.is_null()) if series.null_count else None
        return from_integers(np.asarray(series.fill_null(0)), absent)
    if types.is_decimal(dtype) and dtype.scale > 0:
        return Numbers(np.asarray(series.cast(pa.string()).cast(pa.float64())))  # rounds correctly
    if (
        types.is_floating(dtype)
        or types.is_timestamp(dtype)
        or types.is_date(dtype)
        or types.is_duration(dtype)
    ):
        return _from_numpy(np.asarray(series))
    if types.is_nested(dtype) and not types.is_run_end_encoded(dtype):
        raise TypeError(dtype)
    return _from_objects(series.to_pylist())


def _from_arrow_dictionary(series: Any) -> Indexed:
    import pyarrow as pa

    if isinstance(series, pa.ChunkedArray):
        # Their dictionaries may hold nulls, or together overflow their indices.
        wide = pa.dictionary(pa.int32(), series.type.value_type)
        if any(chunk.dictionary.null_count for chunk in series.chunks):
            series = series.cast(series.type.value_type).dictionary_encode()
        series = series.cast(wide).combine_chunks()  # which also unites their dictionaries
    levels = _plain_labels(series.dictionary.to_pylist())
    return from_codes(np.asarray(series.indices.cast(pa.int64()).fill_null(-1)), levels)


def _from_polars(series: pl.Series) -> Raw:
    import polars as pl

    from catsieve.inputs.packing import is_packed

    check_polars_can_run()
    series = series.alias("values")  # Polars reads a name such as ^a$ as a pattern
    dtype = series.dtype
    if dtype.is_nested():
        raise TypeError(dtype)
    if dtype == pl.String:
        if found := numbered(series):
            codes, labels = found
            return Indexed(rebase(codes, 0, len(labels) - 1), objects(labels.to_list()))
        # A dictionary of its own: the shared one would hold every other column's labels too.
        return _from_own_dictionary(series.cast(pl.Categorical(pl.Categories.random())))
    if isinstance(dtype, pl.Categorical):
        return _from_own_dictionary(series) if is_packed(dtype) else _from_shared_dictionary(series)
    if isinstance(dtype, pl.Enum):
        places = series.to_physical()
        places = places.cast(pl.Int32).fill_null(-1) if series.has_nulls() else places
        return from_listed(places.to_numpy(), dtype.categories.to_numpy(), Claim.ENUM)
    if dtype == pl.Boolean:
        codes = series.cast(pl.Int8).fill_null(-1).to_numpy()
        return from_codes(codes, objects([False, True]), declared=True)
    if dtype in (pl.Int128, pl.UInt128) or (isinstance(dtype, pl.Decimal) and not dtype.scale):
        # Databases export long keys like this, and floats would merge them.
        narrow = series.cast(pl.Int64, strict=False)
        if narrow.null_count() == series.null_count():
            return _from_polars(narrow)
        return replace(_from_objects([n and int(n) for n in series]), declared=True)
    if dtype.is_integer():
        if not series.has_nulls():
            return from_integers(series.to_numpy())
        return from_integers(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if dtype.is_float() or dtype.is_decimal():
        return Numbers(series.cast(pl.Float64).to_numpy())
    if dtype == pl.Time:
        return Numbers((series.to_physical() // 1000).cast(pl.Float64).to_numpy(), "time")
    if dtype.is_temporal():
        return _from_numpy(series.to_numpy())
    return _from_objects(series.to_list())


def _from_own_dictionary(series: pl.Series) -> Indexed:
    """A categorical column whose dictionary holds no other column's labels."""
    labels = [*series.dtype.categories, *[None] * series.has_nulls()]  # type: ignore[attr-defined]
    codes = series.to_physical()
    codes = codes.fill_null(len(labels) - 1) if series.has_nulls() else codes
    return from_codes(rebase(codes.to_numpy(), 0, len(labels) - 1), objects(labels))


def _from_shared_dictionary(series: pl.Series) -> Indexed:
    """The labels in use alone: the dictionary may hold those of every column in the process."""
    import polars as pl

    if series.null_count() == len(series):
        return Indexed(np.zeros(len(series), np.uint8), objects([None]), declared=True)
    places, missing = series.to_physical(), None
    if series.has_nulls():
        missing = cast("int", places.max()) + 1
        places = places.cast(pl.UInt32).fill_null(missing)
    codes, used = without_gaps(places.to_numpy())
    dictionary = series.dtype.categories  # type: ignore[attr-defined]
    labels = [None if place == missing else dictionary[place] for place in used.tolist()]
    return Indexed(codes, objects(labels), declared=True)
