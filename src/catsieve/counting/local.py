"""The counter for a table that is held in this process."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.counting import crossing, folds
from catsieve.counting.counter import Counter, Score
from catsieve.counting.counts import Cells, Tables, View
from catsieve.counting.piece import Piece, plan_batches
from catsieve.runtime.threads import parallel_map
from catsieve.table.coded import CodedRows, Schema
from catsieve.table.raw import translate


class LocalCounter(Counter):
    """Counts one piece on the thread pool."""

    def __init__(self, schema: Schema, piece: Piece, threads: int) -> None:
        super().__init__(schema, threads)
        self.piece = piece

    @classmethod
    def of(cls, schema: Schema, rows: CodedRows, threads: int) -> LocalCounter:
        """The counter of a whole coded table."""
        weights = rows.weights
        if weights is not None:
            weights = weights / weights.max()  # first, so that no square overflows
            mass = weights if rows.counts is None else weights * rows.counts
            weights *= mass.sum() / (mass * weights).sum()
        return cls(schema, Piece.of(rows, schema.sizes, weights), threads)

    def scan(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        slots = len(cells.states) * self.schema.sizes[columns]
        return parallel_map(
            lambda batch: score(self.piece.count(cells.rows, cells.states, batch)),
            plan_batches(np.asarray(columns, np.int64), slots, len(self.piece)),
            self.threads,
        )

    def cross(self, views: Sequence[View]) -> Floats:
        return crossing.cross(self.piece, views, len(self.schema.classes), self.threads)

    def split(self, fold: folds.Fold) -> tuple[Counter, Counter]:
        outside, inside = folds.split(self.piece, fold, len(self.schema.classes))
        return (
            LocalCounter(self.schema, outside, self.threads),
            LocalCounter(self.schema, inside, self.threads),
        )

    def _count_classes(self) -> tuple[Floats, Codes]:
        return self.piece.class_totals(len(self.schema.classes)), self.piece.classes

    def _refine_rows(self, cells: Cells, view: View, table: Tables) -> Codes:
        return self.piece.refine(cells.rows, cells.states, view, table)

    def _merge_rows(self, cells: Cells, lookup: Codes) -> Codes:
        return translate(cells.rows, lookup)
