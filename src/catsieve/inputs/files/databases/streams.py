"""A stream of rows, kept so that every pass sees the same ones and a query runs only once."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from typing import Any

import polars as pl

from catsieve.inputs.batches import batch_rows
from catsieve.inputs.files.arrow_types import allow_any_stream, plain_columns
from catsieve.inputs.files.content import Content, Part, Sheet
from catsieve.inputs.files.parquet import ParquetFile
from catsieve.inputs.files.source import Unchanged
from catsieve.runtime.writing import Scratch


class Spooled(Content):
    """At least one batch. A single one stays in memory, and more wait in the temporary folder."""

    def __init__(
        self, batches: Iterable[pl.DataFrame], scratch: Scratch, untyped: Collection[str] = ()
    ) -> None:
        plain = map(plain_columns, batches)
        first, second = next(plain), next(plain, None)
        self.schema, self.untyped = first.schema, untyped
        self._batches: list[Content] = [Sheet(first)]
        if second is not None:
            self._batches = [_saved(batch, scratch) for batch in chain([first, second], plain)]

    def parts(self, columns: int) -> Sequence[Part]:
        return [part for batch in self._batches for part in batch.parts(columns)]


def arrow_batches(stream: Any) -> tuple[pl.Schema, Iterator[pl.DataFrame]]:
    """The types and the batches of anything that has `__arrow_c_stream__`."""
    allow_any_stream()
    scan = pl.scan_arrow_c_stream(stream)
    schema = scan.collect_schema()
    batches = iter(scan.collect_batches(chunk_size=batch_rows(len(schema))))
    return schema, chain([next(batches, schema.to_frame())], batches)


def _saved(batch: pl.DataFrame, scratch: Scratch) -> Content:
    batch.write_parquet(content := BytesIO(), compression="lz4", statistics=False)
    with scratch.writing() as path:
        path.write_bytes(content.getbuffer())
    return ParquetFile(Unchanged.of(path))
