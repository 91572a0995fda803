"""Batches that stay on Dask's workers between the passes that code them, in few bytes.

A Dask table may be the end of a long computation, which should run once and not for each pass.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.raw import Indexed
from catsieve.inputs.series import NestedValuesError, raw_column
from catsieve.runtime.dask_workers import DaskWorkers

_FEW_VALUES = 2**15


class ResidentBatches(Batches):
    """Some columns of a table, as futures. Dask spills them to disk if memory is short."""

    def __init__(self, table: Batches, names: Sequence[Hashable], workers: DaskWorkers) -> None:
        self.native, self.titles, self.notes = table.native, table.titles, table.notes
        self.names, self.workers = list(dict.fromkeys(names)), workers
        self._futures = workers.keep(list(table.map(self.names, partial(_compact, self.names))))

    def parts(self, names: Sequence[Hashable]) -> list[Any]:
        return self._futures


@dataclass(frozen=True)
class _Compact:
    names: Sequence[Hashable]
    columns: list[Any]
    rows: int
    partition: int | None

    def __call__(self) -> Frame:
        return Frame(
            None, self.names, self.rows, self.columns.__getitem__, partition=self.partition
        )

    def __sizeof__(self) -> int:
        return sum((one.codes if isinstance(one, Indexed) else one).nbytes for one in self.columns)


def _compact(names: Sequence[Hashable], frame: Frame) -> _Compact:
    columns = [_smallest(name, frame.series(frame.position(name))) for name in names]
    return _Compact(names, columns, frame.rows, frame.partition)


def _smallest(name: Hashable, series: Any) -> Any:
    """Codes for a column with few values. Any other is copied, to free the block that held it."""
    if series.dtype.kind in "fMm":
        return series.copy()
    try:
        column = raw_column(name, series)
    except NestedValuesError:
        return series
    is_small = isinstance(column, Indexed) and len(column.values) <= _FEW_VALUES
    return column if is_small else series.copy()
