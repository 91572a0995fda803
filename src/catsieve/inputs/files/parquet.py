"""A Parquet file in runs of rows, of which only the wanted columns are read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from catsieve.inputs.batches import batch_rows
from catsieve.inputs.files.content import Content, reading


@dataclass(frozen=True)
class RowRun:
    """Some consecutive rows of a file."""

    path: Path
    start: int
    rows: int

    def read(self, names: Collection[str]) -> pl.DataFrame:
        """These columns, as they are stored."""
        with reading(f"Parquet, in {self.path.name}"):
            scan = _scan(self.path)
            # By position, because Polars reads a name such as * or ^a$ as a pattern.
            places = [at for at, name in enumerate(scan.collect_schema()) if name in names]
            return scan.select(pl.nth(places)).slice(self.start, self.rows).collect()


class ParquetFile(Content):
    """The table in a Parquet file. Only its footer is read until more is asked."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with reading(f"Parquet, in {path.name}"):
            self.schema = _scan(path).collect_schema()
            self.rows: int = _scan(path).select(pl.len()).collect().item()

    def parts(self, columns: int) -> Sequence[RowRun]:
        step = batch_rows(columns)
        starts = range(0, max(self.rows, 1), step)
        return [RowRun(self._path, start, min(step, self.rows - start)) for start in starts]


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)
