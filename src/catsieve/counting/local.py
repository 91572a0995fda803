"""The counter for a table that is held in this process."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from operator import add
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.coding.schema import CodedRows, Schema, join_rows
from catsieve.counting import folds
from catsieve.counting.counter import Change, Counter, Score
from catsieve.counting.counts import Cells, Tables, View, run_starts
from catsieve.counting.pairs import crossing
from catsieve.counting.pairs.tile_counts import count_tile
from catsieve.counting.pairs.tiles import PairTables, Tile, plan_tiles
from catsieve.counting.piece import Piece, plan_batches
from catsieve.runtime.threads import parallel_map

_FEW_ROWS, _MOST_ROW_CELLS, _CHEAP_NUMBERS = 2**12, 2**21, 2**24
_LEAST_SAVING, _LEAST_SAVING_OF_MEMORY = 12, 2


class LocalCounter(Counter):
    """Counts one piece on the thread pool."""

    def __init__(self, schema: Schema, piece: Piece, threads: int) -> None:
        super().__init__(schema, threads)
        self.piece = piece

    def __len__(self) -> int:
        return len(self.piece)

    def scan(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        slots = len(cells.states) * self.schema.sizes[columns]
        return parallel_map(
            lambda batch: score(self.piece.count(cells.rows, cells.states, batch)),
            plan_batches(np.asarray(columns, np.int64), slots, len(self.piece)),
            self.threads,
        )

    def sums(self, cells: Cells, columns: Ints, values: Floats) -> Floats:
        slots = values.shape[1] * self.schema.sizes[columns]
        return np.concatenate(
            parallel_map(
                lambda batch: self.piece.sums(cells.rows, values, batch),
                plan_batches(columns, slots, len(self.piece)),
                self.threads,
            )
        )

    def cross(self, views: Sequence[View]) -> Floats:
        return crossing.cross(self.piece, views, len(self.schema.classes), self.threads)

    def pairs(
        self, views: Sequence[View], visit: Callable[[PairTables], None], squares: bool = False
    ) -> None:
        piece = self.piece.seen_through(views)
        tiles = plan_tiles(piece.columns.sizes, len(piece), piece.mass is not None)
        threads_within = self.threads if len(tiles) < 4 * self.threads else 1

        def count(tile: Tile) -> None:
            for tables in count_tile(piece, tile, squares, threads_within):
                visit(tables)

        parallel_map(count, tiles, self.threads)

    def total(self, count: Callable[[Piece, Codes], Score], cells: Cells, add: Any = sum) -> Score:
        return count(self.piece, cells.rows)

    def changed(self, change: Change, schema: Schema | None = None) -> Counter:
        piece = replace(self.piece, **change(self.piece, 0))
        return LocalCounter(schema or self.schema, piece, self.threads)

    def gather(self, fold: folds.Fold) -> Counter:
        rows = folds.rows_inside(fold, len(self.schema.classes), self.piece)
        return LocalCounter(self.schema, Piece.of(rows, self.schema.sizes), self.threads)

    def _split(self, cells: Cells, view: View) -> Cells:
        """Once cells would save little over the rows, those are quicker: they never split again."""
        table, saving = self.count(cells, view), _LEAST_SAVING
        if len(self) * cells.classes > _CHEAP_NUMBERS:  # a fit holds each class of each cell
            saving = _LEAST_SAVING_OF_MEMORY
        count = len(run_starts(cells.states.cell[table.state] * view.size + table.level))
        if len(self) <= min(count * saving + _FEW_ROWS, _MOST_ROW_CELLS):
            return self._rows_apart
        return self.refine(cells, view, table)

    @cached_property
    def _rows_apart(self) -> Cells:
        return self.piece.apart(self.root.classes)

    def _count_classes(self) -> tuple[Floats, Codes]:
        return self.piece.class_totals(len(self.schema.classes)), self.piece.classes

    def _refine_rows(self, cells: Cells, view: View, table: Tables) -> Codes:
        return self.piece.refine(cells.rows, cells.states, view, table)


def copy_of_states(counter: Counter, cells: Cells, factors: Floats) -> LocalCounter:
    """The rows of any counter, each counted `factors[state]` times, in this process."""
    parts = counter.total(partial(_copied, np.append(factors, 0)), cells, partial(reduce, add))
    rows = join_rows(parts, sum(len(part.classes) for part in parts))
    return LocalCounter(counter.schema, Piece.of(rows, counter.schema.sizes), counter.threads)


def _copied(factors: Floats, piece: Piece, states: Codes) -> list[CodedRows]:
    rows = np.flatnonzero((factors > 0)[states])
    facts = piece.facts(rows)
    if (factors % 1).any():
        facts["counts"] = facts.get("counts", 1) * factors[states[rows]]
    return [CodedRows([codes[rows] for codes in piece.columns.arrays], **facts)]
