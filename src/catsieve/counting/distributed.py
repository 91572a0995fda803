"""The counter for a table whose coded pieces lie on the workers of a Dask cluster.

Each request is one graph: every piece is counted where it lies, the counts are added in a tree,
and the sum is scored on the worker that holds it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, pairwise, repeat
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.coding.plan import Plan
from catsieve.coding.schema import CodedRows, Schema, join_rows
from catsieve.counting import folds
from catsieve.counting.counter import Change, Counter, Score
from catsieve.counting.counts import Cells, States, Tables, View, run_starts
from catsieve.counting.local import LocalCounter
from catsieve.counting.merging import add_pair_tables, add_tables
from catsieve.counting.pairs import crossing
from catsieve.counting.pairs.tile_counts import count_tile
from catsieve.counting.pairs.tiles import PairTables, Tile, plan_tiles
from catsieve.counting.piece import Piece, plan_batches
from catsieve.runtime.dask_workers import DaskWorkers

# Few large pieces keep the tasks of a request few. This bounds what a lost piece costs.
_MOST_PIECE_BYTES = 2**30
# Requests are split so that the counts in one task stay about this many.
_SLOTS_A_TASK = 2**21
_TILES_A_REQUEST = 16


@dataclass(frozen=True)
class RowStates:
    """The future of each piece's row states. It stays behind when cells travel to a worker."""

    futures: Sequence[Any] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return RowStates, ()


class DistributedCounter(Counter):
    """Counts `pieces`, which are futures with `lengths` rows.

    A changed counter shares them with its table, and has futures of the fields that it `changes`.
    """

    def __init__(
        self,
        schema: Schema,
        workers: DaskWorkers,
        pieces: Sequence[Any],
        lengths: Sequence[int],
        threads: int,
        changes: Sequence[Any] | None = None,
    ) -> None:
        super().__init__(schema, threads)
        self.workers, self.pieces, self.lengths = workers, pieces, lengths
        self.first_rows = np.cumsum([0, *lengths[:-1]]).tolist()
        self._changes = changes

    @classmethod
    def of(cls, plan: Plan, workers: DaskWorkers, threads: int) -> DistributedCounter:
        """Code the batches, and join neighbours into about one piece for each thread."""
        places, kept = workers.threads(), np.array(plan.rows_by_batch)
        filled = np.flatnonzero(kept)
        tasks = plan.coded()
        batches, kept = workers.keep([tasks[at] for at in filled]), kept[filled]
        rounds = 1 + kept.sum() * plan.bytes_a_row // (_MOST_PIECE_BYTES * max(len(places), 1))
        middles = kept.cumsum() - kept / 2
        starts = run_starts(middles * rounds * max(len(places), 1) // kept.sum())
        pieces, lengths = [], []
        for (start, stop), place in zip(pairwise([*starts, len(kept)]), cycle(places or [None])):
            lengths.append(int(kept[start:stop].sum()))
            join = partial(_joined, plan.schema.sizes, lengths[-1])
            placement = {"workers": place, "allow_other_workers": True} if place else {}
            pieces += workers.keep(workers.map(join, [batches[start:stop]]), **placement)
        return cls(plan.schema, workers, pieces, lengths, threads)

    def __getstate__(self) -> dict[str, Any]:
        """A callback may hold its counter. What travels with it can describe, but not count."""
        return {name: vars(self)[name] for name in ("schema", "root") if name in vars(self)}

    def each(self, step: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        """The task `step(piece, ...)` for each piece, with its own entry of any arguments."""
        items = zip(self.pieces, self._changes or repeat(None), *arguments, strict=False)
        return self.workers.map(partial(_on_piece, step), items)

    def __len__(self) -> int:
        return sum(self.lengths)

    def scan(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        sizes, rows = self.schema.sizes, max(self.lengths)
        slots = len(cells.states) * sizes
        batches = plan_batches(np.asarray(columns, np.int64), slots[columns], rows)
        load = np.cumsum([np.minimum(slots[batch], rows).sum() for batch in batches])
        add = partial(_add_each, partial(add_tables, states=cells.states, sizes=sizes))
        sums = []
        for start, stop in pairwise([*run_starts(load // _SLOTS_A_TASK), len(batches)]):
            count = partial(_count, cells.states, batches[start:stop])
            sums.append(self.workers.tree(self.each(count, cells.rows.futures), add))
        scores = self.workers.fetch(self.workers.map(partial(_score_each, score), sums))
        return [one for some in scores for one in some]

    def sums(self, cells: Cells, columns: Ints, values: Floats) -> Floats:
        return self.total(partial(Piece.sums, values=values, columns=columns), cells)

    def cross(self, views: Sequence[View]) -> Floats:
        classes = len(self.schema.classes)
        return self._total(partial(crossing.cross, views=views, classes=classes, threads=1))

    def pairs(
        self, views: Sequence[View], visit: Callable[[PairTables], None], squares: bool = False
    ) -> None:
        workers = self.workers
        [has_mass] = workers.fetch(self.each(lambda piece: piece.mass is not None)[:1])
        tiles = plan_tiles(np.array([view.size for view in views]), max(self.lengths), has_mass)
        seen = workers.keep(self.each(partial(Piece.seen_through, views=views)))
        for start in range(0, len(tiles), _TILES_A_REQUEST):
            count = partial(_count_tiles, tiles[start : start + _TILES_A_REQUEST], squares)
            for tables in workers.reduce(count, seen, partial(_add_each, add_pair_tables)):
                visit(tables)

    def total(self, count: Callable[[Piece, Codes], Score], cells: Cells, add: Any = sum) -> Score:
        task = self.workers.tree(self.each(count, cells.rows.futures), add)
        total: Score = self.workers.fetch([task])[0]
        return total

    def changed(self, change: Change, schema: Schema | None = None) -> Counter:
        tasks = self.each(partial(_changes, change), self.first_rows, self._changes or repeat({}))
        table = schema or self.schema, self.workers, self.pieces, self.lengths
        return DistributedCounter(*table, self.threads, self.workers.keep(tasks))

    def gather(self, fold: folds.Fold) -> Counter:
        take = partial(folds.rows_inside, fold, len(self.schema.classes))
        parts = self.workers.fetch(self.each(take, self.first_rows))
        piece = _joined(self.schema.sizes, sum(len(part.classes) for part in parts), parts)
        return LocalCounter(self.schema, piece, self.threads)

    def _count_classes(self) -> tuple[Floats, RowStates]:
        rows = self._row_states(lambda piece: piece.classes)
        return self._total(partial(Piece.class_totals, classes=len(self.schema.classes))), rows

    def _refine_rows(self, cells: Cells, view: View, table: Tables) -> RowStates:
        refine = partial(Piece.refine, states=cells.states, view=view, table=table)
        return self._row_states(refine, cells.rows.futures)

    def _row_states(self, step: Callable[..., Codes], *arguments: Sequence[Any]) -> RowStates:
        return RowStates(self.workers.keep(self.each(step, *arguments)))

    def _total(self, count: Callable[..., Floats], *arguments: Sequence[Any]) -> Floats:
        tasks = self.each(count, *arguments)
        total: Floats = self.workers.fetch([self.workers.tree(tasks, sum)])[0]
        return total


def _joined(sizes: Ints, rows: int, batches: Sequence[CodedRows]) -> Piece:
    return Piece.of(join_rows(batches, rows), sizes)


def _on_piece(step: Callable[..., Any], item: tuple[Any, ...]) -> Any:
    piece, changes, *arguments = item
    return step(replace(piece, **changes) if changes else piece, *arguments)


def _changes(change: Change, piece: Piece, first_row: int, so_far: Any) -> dict[str, Any]:
    return {**so_far, **change(piece, first_row)}


def _count(states: States, batches: list[Ints], piece: Piece, row_states: Codes) -> list[Tables]:
    return [piece.count(row_states, states, batch) for batch in batches]


def _count_tiles(tiles: list[Tile], squares: bool, piece: Piece) -> list[PairTables]:
    return [tables for tile in tiles for tables in count_tile(piece, tile, squares, threads=1)]


def _add_each(add: Callable[[Any], Any], lists: Sequence[list[Any]]) -> list[Any]:
    return [add(alike) for alike in zip(*lists, strict=True)]


def _score_each(score: Callable[[Tables], Score], batches: list[Tables]) -> list[Score]:
    return [score(tables) for tables in batches]
