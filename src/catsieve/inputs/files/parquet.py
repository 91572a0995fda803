"""A Parquet file in runs of rows, of which only the wanted columns are read."""

from base64 import b64decode
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from catsieve.inputs.batches import batch_rows
from catsieve.inputs.files.arrow_types import allow_offsets, plain_columns
from catsieve.inputs.files.content import Content, reading
from catsieve.inputs.files.source import Stored


class ParquetFile(Content):
    """The table in a Parquet file. Little but its footer is read until more is asked."""

    def __init__(self, stored: Stored) -> None:
        self._stored = stored
        self._types: dict[str, pl.DataType] | None = None
        self._title = "Parquet" if isinstance(stored, bytes) else f"Parquet, in {stored.path.name}"
        with reading(self._title):
            footer = pl.read_parquet_metadata(stored if isinstance(stored, bytes) else stored.path)
            self._arrow_schema = b64decode(footer.get("ARROW:schema", ""))
            self._types = _wide_enough(self._scan())
            self.schema = plain_columns(self._scan().collect_schema().to_frame()).schema
            self.rows: int = self._scan().select(pl.len()).collect().item()

    def parts(self, columns: int) -> Sequence["RowRun"]:
        step = batch_rows(columns)
        starts = range(0, max(self.rows, 1), step)
        return [RowRun(self, start, min(step, self.rows - start)) for start in starts]

    def read(self, names: Collection[str], start: int, rows: int) -> pl.DataFrame:
        """Some rows of these columns."""
        with reading(self._title):
            scan = self._scan()
            # By position, because Polars reads a name such as * or ^a$ as a pattern.
            places = [at for at, name in enumerate(scan.collect_schema()) if name in names]
            return plain_columns(scan.select(pl.nth(places)).slice(start, rows).collect())

    def _scan(self) -> pl.LazyFrame:
        allow_offsets(self._arrow_schema)
        source = self._stored if isinstance(self._stored, bytes) else self._stored.checked()
        return pl.scan_parquet(source, glob=False, hive_partitioning=False, schema=self._types)


@dataclass(frozen=True)
class RowRun:
    """Some consecutive rows of a file."""

    file: ParquetFile
    start: int
    rows: int

    def read(self, names: Collection[str]) -> pl.DataFrame:
        return self.file.read(names, self.start, self.rows)


def _wide_enough(scan: pl.LazyFrame) -> dict[str, pl.DataType] | None:
    """Types to read with, if INT96 timestamps lie beyond the years that nanoseconds can hold."""
    types = dict(scan.collect_schema())
    fine = {name: at for at, name in enumerate(types) if types[name] == pl.Datetime("ns")}
    if not fine:
        return None
    largest = scan.select(pl.nth(list(fine.values())).to_physical().max()).collect().row(0)
    clipped = [name for name, value in zip(fine, largest, strict=True) if value == 2**63 - 1]
    return types | dict.fromkeys(clipped, pl.Datetime("us")) if clipped else None
