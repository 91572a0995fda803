"""Batches that stay with their workers between the passes that code them, in few bytes.

A Dask table may be the end of a long computation, which should run once and not for each pass.
A file is quicker to hold than to read again.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Indexed
from catsieve.inputs.series import NestedValuesError, library_of, raw_column
from catsieve.runtime.threads import parallel_map, thread_count
from catsieve.runtime.workers import HERE

_FEW_VALUES = 2**15


class ResidentBatches(Batches):
    """Some columns of a table. Dask holds them as futures, and spills them if memory is short."""

    def __init__(self, table: Batches, names: Sequence[Hashable]) -> None:
        self.native, self.titles, self.notes = table.native, table.titles, table.notes
        self.names, self.workers = list(dict.fromkeys(names)), table.workers
        compact = partial(_compact, self.names, thread_count(None) if self.workers is HERE else 1)
        self._held = self.workers.keep(list(table.map(self.names, compact)))

    def parts(self, names: Sequence[Hashable]) -> list[Any]:
        return self._held


@dataclass(frozen=True)
class _Compact:
    names: Sequence[Hashable]
    columns: list[Any]
    rows: int
    first_row: int
    partition: int | None

    def __call__(self) -> Frame:
        return Frame(
            None,
            self.names,
            self.rows,
            self.columns.__getitem__,
            first_row=self.first_row,
            partition=self.partition,
        )

    def __sizeof__(self) -> int:
        return sum((one.codes if isinstance(one, Indexed) else one).nbytes for one in self.columns)


def _compact(names: Sequence[Hashable], threads: int, frame: Frame) -> _Compact:
    columns = parallel_map(
        lambda name: _smallest(name, frame.series(frame.position(name))), names, threads
    )
    return _Compact(names, columns, frame.rows, frame.first_row, frame.partition)


def _smallest(name: Hashable, series: Any) -> Any:
    """Codes for a column with few values. pandas' others are copied, to free their block."""
    is_pandas = library_of(series) == "pandas"
    if is_pandas and series.dtype.kind in "fMm":
        return series.copy()
    try:
        column = raw_column(name, series)
    except NestedValuesError:
        return series
    is_small = isinstance(column, Indexed) and len(column.values) <= _FEW_VALUES
    if is_small:
        return column
    return series.copy() if is_pandas else series
