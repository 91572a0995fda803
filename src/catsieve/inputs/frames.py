"""Any table that users pass, as names and columns read by position."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from os import PathLike
from typing import Any, Literal

import numpy as np

from catsieve.arrays import Array
from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.files.options import File, Wishes
from catsieve.inputs.lazy import DaskBatches, LazyBatches, pandas_frame
from catsieve.inputs.raw import Indexed
from catsieve.inputs.series import is_column, library_of, plain_name
from catsieve.runtime.workers import HERE, Workers

__all__ = ["Frame", "frame_like", "open_batches", "open_frame"]


def open_frame(
    data: Any,
    *,
    nominal: Collection[Hashable] | Literal["all"] = (),
    numeric: Collection[Hashable] = (),
) -> Frame:
    """A table with all its rows in memory."""
    table = open_batches(data, nominal=nominal, numeric=numeric)
    return table.collect(table.names)


def open_batches(
    data: Any,
    *,
    nominal: Collection[Hashable] | Literal["all"] = (),
    numeric: Collection[Hashable] = (),
    conventions: Mapping[Hashable, str] | None = None,
    workers: Workers = HERE,
) -> Batches:
    """Wrap a table, or open a file or folder for `workers` to read.

    `nominal`, `numeric` and `conventions` guide how a file's text is typed.
    """
    if isinstance(data, Batches):
        return data
    wishes = Wishes(nominal, numeric, conventions or {})
    if isinstance(data, str | PathLike | File):
        from catsieve.inputs.files.opening import open_files

        file = data if isinstance(data, File) else File(data)
        return open_files(file, wishes, workers)
    match library_of(data):
        case "pandas" if getattr(data, "ndim", None) == 2:
            return pandas_frame(data)
        case "polars" if hasattr(data, "collect_schema"):
            return LazyBatches(data) if hasattr(data, "collect") else Frame.of_polars(data)
        case "dask" if hasattr(data, "columns") and data.ndim == 2:
            return DaskBatches(data)
        case "pyarrow" if hasattr(data, "column_names"):
            return Frame(data, data.column_names, data.num_rows, data.column)
        case "numpy" if data.dtype.names and data.ndim == 1:
            return Frame(data, data.dtype.names, len(data), lambda at: data[data.dtype.names[at]])
        case "numpy" if data.ndim == 2:
            matrix = np.asarray(data) if isinstance(data, np.matrix) else data
            return Frame(matrix, range(data.shape[1]), len(data), lambda at: matrix[:, at])
    if (
        isinstance(data, Mapping)
        and all(map(is_column, columns := list(data.values())))
        and len(lengths := set(map(len, columns))) == 1
    ):
        return Frame(data, list(map(plain_name, data)), lengths.pop(), columns.__getitem__)
    if hasattr(data, "__arrow_c_stream__") and not is_column(data):
        from catsieve.inputs.files.opening import open_stream

        return open_stream(data, wishes)
    raise DataError(
        f"A {type(data).__name__} of this shape is not a table. Pass a path, a pandas, Polars, "
        "PyArrow or Dask table, an Arrow stream, a 2-D NumPy array, or a dict of equally long "
        "columns."
    )


def frame_like(frame: Batches, columns: Mapping[Hashable, Array | Indexed]) -> Any:
    """New values for some of its columns, in the kind of table that `frame` wraps.

    The index is kept. Labels become a categorical column, except in a NumPy matrix, which holds
    their codes.
    """
    library = library_of(frame.native)
    built = {name: _series_in(library, column) for name, column in columns.items()}
    match library:
        case "pandas":
            import pandas as pd

            names = frame.native.columns[[frame.position(name) for name in built]]
            table = pd.DataFrame(dict(enumerate(built.values())), index=frame.native.index)
            return table.set_axis(names, axis=1)
        case "polars":
            import polars as pl

            table = pl.DataFrame({str(name): series for name, series in built.items()})
            return table.lazy() if isinstance(frame.native, pl.LazyFrame) else table
        case "pyarrow":
            import pyarrow as pa

            return pa.table({str(name): series for name, series in built.items()})
        case "numpy":
            return np.column_stack([np.empty((frame.rows, 0), np.int64), *built.values()])
    return built


def _series_in(library: str, column: Array | Indexed) -> Any:
    if not isinstance(column, Indexed):
        return column
    labels = column.values.tolist()
    match library:
        case "pandas":
            import pandas as pd

            return pd.Categorical.from_codes(column.codes, labels)
        case "polars":
            import polars as pl

            return pl.Series(labels, dtype=pl.Enum(labels)).gather(column.codes)
        case "pyarrow":
            import pyarrow as pa

            return pa.DictionaryArray.from_arrays(column.codes.astype(np.int32), labels)
        case "numpy":
            return column.codes
    return column.values[column.codes]
