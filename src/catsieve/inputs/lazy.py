"""Tables that another library computes on demand: Polars lazy frames and Dask DataFrames."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from catsieve.errors import DataError
from catsieve.inputs.batches import Batches, Frame, batch_rows
from catsieve.inputs.resident import ResidentBatches
from catsieve.inputs.series import plain_name
from catsieve.limits import check_columns
from catsieve.runtime.dask_workers import DaskWorkers
from catsieve.runtime.forking import check_polars_can_run

if TYPE_CHECKING:
    import polars as pl


class LazyBatches(Batches):
    """A Polars query, run again for each pass."""

    known_rows = 0

    def __init__(self, query: pl.LazyFrame) -> None:
        check_polars_can_run()
        self.native, self.names = query, query.collect_schema().names()

    @cached_property
    def rows(self) -> int:  # type: ignore[override]
        import polars as pl

        return int(self.native.select(pl.len()).collect().item())

    def parts(self, names: Sequence[Hashable]) -> Iterator[Callable[[], Frame]]:
        import polars as pl

        query = self.native.select(pl.nth(sorted({self.position(name) for name in names}) or 0))
        first_row = 0
        for table in query.collect_batches(chunk_size=batch_rows(len(names))):
            yield partial(Frame.of_polars, table, first_row=first_row)
            first_row += table.height
        if not first_row:
            yield partial(Frame.of_polars, query.collect_schema().to_frame())


class DaskBatches(Batches):
    """A Dask DataFrame, whose partitions stay on its workers."""

    known_rows = 0

    def __init__(self, table: Any) -> None:
        self.native, self.names = table, table.columns.tolist()

    @cached_property
    def workers(self) -> DaskWorkers:  # type: ignore[override]
        return DaskWorkers.current()

    @property
    def rows(self) -> int:  # type: ignore[override]
        raise DataError(
            "Values beside a Dask table cannot be matched to its rows. "
            "Make them a column of the table, and pass its name."
        )

    def parts(self, names: Sequence[Hashable]) -> list[Any]:
        return list(enumerate(self.native[list(names) or self.names[:1]].to_delayed()))

    def held(self, names: Sequence[Hashable]) -> Batches:
        return ResidentBatches(self, names)

    def collect(self, names: Sequence[Hashable]) -> Frame:
        raise DataError(
            "This needs all its rows in one process, so it does not take a Dask table. Pass a part "
            "that fits in memory, such as table.sample(frac=0.01).compute()."
        )

    @staticmethod
    def load(part: tuple[int, Any]) -> Frame:
        return pandas_frame(part[1], partition=part[0])


def pandas_frame(table: Any, partition: int | None = None) -> Frame:
    """The frame of a pandas table."""
    check_columns(table.shape[1])
    columns = [series for _, series in table.items()]
    names = [plain_name(name) for name in table.columns.tolist()]
    return Frame(table, names, len(table), columns.__getitem__, partition=partition)
