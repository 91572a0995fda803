"""Moving the rows of a Dask table so that each cell lies whole on one worker."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from catsieve.coding.schema import Schema
from catsieve.counting.distributed import DistributedCounter
from catsieve.counting.local import LocalCounter
from catsieve.counting.piece import Columns, Piece
from catsieve.reduction.counting.local import LocalPatterns
from catsieve.reduction.counting.seam import Impurity, UnsettledCells

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Shard:
    """The patterns of some whole cells, or None if no cell fell to it."""

    patterns: LocalPatterns | None

    def sizes(self) -> tuple[int, int, int]:
        """The numbers of rows in `piece`, of patterns, and of mixed patterns."""
        patterns = self.patterns
        return (len(patterns.classes), patterns.count, patterns.mixed) if patterns else (0, 0, 0)

    def piece(self) -> Piece:
        """A row for each class of each pattern, in order, that stands for all of its rows."""
        patterns = self.patterns
        assert patterns is not None
        columns = patterns.piece.columns
        arrays = [codes[patterns.examples] for codes in columns.arrays]
        weights = None if patterns.piece.weights is None else patterns.weights / patterns.rows
        return Piece(
            Columns(arrays, columns.sizes),
            classes=patterns.classes,
            weights=weights,
            counts=patterns.rows,
        )

    def impurity(self, impurity: Impurity) -> float:
        """The impurity of the patterns."""
        return self.patterns.impurity(impurity) if self.patterns else 0.0

    def cells(self, columns: Sequence[int]) -> UnsettledCells | None:
        """The unsettled cells of the columns by which the rows were shuffled."""
        return self.patterns.root.refine(columns) if self.patterns else None

    def __sizeof__(self) -> int:
        return self.patterns.__sizeof__()


def shuffle_by_cell(counter: DistributedCounter, columns: Sequence[int]) -> list[Any]:
    """The futures of as many shards as the counter has pieces."""
    import dask.dataframe as dd

    workers, tables = counter.workers, counter.each(partial(_as_table, columns), counter.first_rows)
    [empty] = workers.fetch(counter.each(lambda piece: _as_table(columns, piece.rows(0, 0)))[:1])
    shuffled = dd.from_delayed(tables, meta=empty, verify_meta=False).shuffle("cell")
    return workers.keep(workers.map(partial(_as_shard, counter.schema), shuffled.to_delayed()))


def _as_table(columns: Sequence[int], piece: Piece, first_row: int = 0) -> Any:
    import pandas as pd

    arrays, cell = piece.columns.arrays, np.zeros(len(piece), np.uint64)
    for column in columns:  # two cells with one hash only share a shard
        cell *= _ODD_MULTIPLIER
        cell += arrays[column]
    table = {str(column): codes for column, codes in enumerate(arrays)}
    table |= {"cell": cell, "class": piece.classes, "row": first_row + np.arange(len(piece))}
    amounts = {"weights": piece.weights, "counts": piece.counts}
    table |= {name: values for name, values in amounts.items() if values is not None}
    return pd.DataFrame(table, copy=False)


def _as_shard(schema: Schema, table: Any) -> Shard:
    if not len(table):
        return Shard(None)
    # A shard that is lost and made again must match the row states that outlived it.
    table = table.sort_values("row", kind="stable")
    arrays = [table[str(column)].to_numpy() for column in range(len(schema.names))]
    weights, counts = (
        table[name].to_numpy(copy=True) if name in table else None for name in ("weights", "counts")
    )
    classes = table["class"].to_numpy(copy=True)
    piece = Piece(Columns(arrays, schema.sizes), classes=classes, weights=weights, counts=counts)
    return Shard(LocalPatterns(LocalCounter(schema, piece, threads=1)))
