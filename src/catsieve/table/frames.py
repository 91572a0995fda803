"""Any table that users pass, as names and columns read by position."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from typing import Any, Literal

import numpy as np

from catsieve.arrays import Array
from catsieve.errors import ColumnError, DataError, no_such_column
from catsieve.table.files.options import File
from catsieve.table.raw import Indexed
from catsieve.table.series import library_of


@dataclass(frozen=True)
class Frame:
    """A table in memory. `series(position)` is a column in the container's own type."""

    native: Any
    names: Sequence[Hashable]
    rows: int
    series: Callable[[int], Any]
    titles: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(positions) < len(self.names):
            name, times = Counter(self.names).most_common(1)[0]
            raise ColumnError(f"{times} columns are named {name!r}. Rename all but one.")
        return positions

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def position(self, name: Hashable) -> int:
        """Where a column is, or an error with the nearest name."""
        if name not in self:
            raise no_such_column(name, self.names)
        return self._positions[name]


def open_frame(
    data: Any,
    *,
    nominal: Collection[Hashable] | Literal["all"] = (),
    numeric: Collection[Hashable] = (),
) -> Frame:
    """Wrap a table, or read a file. `nominal` and `numeric` guide how a file's text is typed."""
    if isinstance(data, Frame):
        return data
    if isinstance(data, str | PathLike | File):
        from catsieve.table.files import read_file

        file = data if isinstance(data, File) else File(data)
        sheet = read_file(file, nominal=nominal, numeric=numeric)
        table = sheet.frame
        return Frame(table, table.columns, table.height, table.to_series, sheet.titles, sheet.notes)
    match library_of(data):
        case "pandas" if getattr(data, "ndim", None) == 2:
            columns = [series for _, series in data.items()]
            return Frame(data, data.columns.tolist(), len(data), columns.__getitem__)
        case "polars" if hasattr(data, "collect_schema"):
            table = data.collect() if hasattr(data, "collect") else data
            return Frame(data, table.columns, table.height, table.to_series)
        case "pyarrow" if hasattr(data, "column_names"):
            return Frame(data, data.column_names, data.num_rows, data.column)
        case "numpy" if data.dtype.names and data.ndim == 1:
            return Frame(data, data.dtype.names, len(data), lambda at: data[data.dtype.names[at]])
        case "numpy" if data.ndim == 2:
            matrix = np.asarray(data) if isinstance(data, np.matrix) else data
            return Frame(matrix, range(data.shape[1]), len(data), lambda at: matrix[:, at])
    if isinstance(data, Mapping) and len(lengths := {len(one) for one in data.values()}) == 1:
        return Frame(data, list(data), lengths.pop(), list(data.values()).__getitem__)
    raise DataError(
        f"A {type(data).__name__} of this shape is not a table. Pass a path, a pandas, Polars or "
        "PyArrow table, a 2-D NumPy array, or a dict of equally long columns."
    )


def frame_like(frame: Frame, columns: Mapping[Hashable, Array | Indexed]) -> Any:
    """New columns in the kind of table that `frame` wraps, with its index.

    Labels become a categorical column, except in a NumPy matrix, which holds their codes.
    """
    library = library_of(frame.native)
    built = {name: _series_in(library, column) for name, column in columns.items()}
    match library:
        case "pandas":
            import pandas as pd

            return pd.DataFrame(built, index=frame.native.index)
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
