"""Patterns and cells of a table on Dask workers.

While cells are few they span the workers, and are judged from their counts. Once they are many,
Dask shuffles the rows so that each cell lies whole in one *shard*. From then on each shard has
local cells, and only sums travel.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, Ints
from catsieve.counting.counts import Cells, States, Tables, run_starts
from catsieve.counting.distributed import DistributedCounter
from catsieve.reduction.counting.local import impurities
from catsieve.reduction.counting.outcomes import number_mixes
from catsieve.reduction.counting.seam import Impurity, Patterns, UnsettledCells
from catsieve.reduction.counting.shards import Shard, shuffle_by_cell
from catsieve.reduction.counting.twins import twin_columns
from catsieve.runtime.workers import Answer, add_up

# With this many cells for each shard, a shuffle spreads the rows about evenly.
_CELLS_A_SHARD = 64
_MOST_COUNTED_CELLS = 2**18


class DistributedPatterns(Patterns):
    """Shards in which each pattern is whole, and a counter of their rows."""

    def __init__(self, counter: DistributedCounter) -> None:
        self.workers = counter.workers
        shards = shuffle_by_cell(counter, range(len(counter.schema.names)))
        sizes = np.array(self.workers.fetch(self.workers.map(Shard.sizes, shards)))
        _, self.count, self.mixed = sizes.sum(axis=0).tolist()
        self.shards = [shard for shard, rows in zip(shards, sizes[:, 0], strict=True) if rows]
        pieces = self.workers.keep(self.workers.map(Shard.piece, self.shards))
        lengths = sizes[sizes[:, 0] > 0, 0].tolist()
        self.counter = DistributedCounter(counter.schema, self.workers, pieces, lengths, 1)
        self._floors: dict[Impurity, float] = {}

    @property
    def root(self) -> UnsettledCells:
        return self._root

    @cached_property
    def _root(self) -> UnsettledCells:
        return _Counted(self, self.counter.root)

    def impurity(self, impurity: Impurity) -> float:
        if impurity not in self._floors:
            step = partial(Shard.impurity, impurity=impurity)
            self._floors[impurity] = self.workers.reduce(step, self.shards, add_up)
        return self._floors[impurity]

    def each(
        self, step: Callable[[Any], Answer], whole: Sequence[int] | None = None
    ) -> list[Answer]:
        shards = self.shards if whole is None else shuffle_by_cell(self.counter, whole)
        tasks = self.workers.map(
            lambda shard: [step(shard.patterns)] if shard.patterns else [], shards
        )
        return [answer for answers in self.workers.fetch(tasks) for answer in answers]

    def twins(self) -> list[list[int]]:
        counter, groups = self.counter, []
        tasks = counter.each(twin_columns)
        # Columns that are twins in every piece may still pair their levels differently in each.
        for left in self.workers.fetch([self.workers.tree(tasks, _common_groups)])[0]:
            while len(left) > 1:
                first, *others = left
                cells = counter.cells([counter.view(first)])
                parts = counter.scan(cells, np.array(others), partial(_parts, cells.states))
                is_twin = np.concatenate(parts) == len(cells)
                groups.append([first, *np.array(others)[is_twin].tolist()])
                left = np.array(others)[~is_twin].tolist()
        return sorted(group for group in groups if len(group) > 1)


class _Counted(UnsettledCells):
    """All the cells of a few columns, settled or not."""

    def __init__(self, patterns: DistributedPatterns, cells: Cells) -> None:
        self._patterns, self._cells = patterns, cells

    @property
    def count(self) -> int:
        return int(self._is_unsettled.sum())

    @cached_property
    def _is_unsettled(self) -> Flags:
        patterns, cells = self._patterns, self._cells
        schema = patterns.counter.schema
        items = zip(patterns.shards, cells.rows.futures, strict=True)
        merge = partial(_merge_mixes, bool(schema.target), not schema.weighted)
        mixes: _Mixes = patterns.workers.reduce(
            partial(_mixes, cells.states, cells.classes), items, merge
        )
        return mixes[0]

    def refine(self, columns: Sequence[int]) -> UnsettledCells:
        counter, cells = self._patterns.counter, self._cells
        for column in columns:
            is_spread = len(cells) >= _CELLS_A_SHARD * len(counter.pieces)
            if is_spread or len(cells) * counter.schema.sizes[column] > _MOST_COUNTED_CELLS:
                used = [*(view.column for view in self._cells.views), *columns]
                return _Sharded.of(self._patterns, used)
            cells = counter.refine(cells, counter.view(column))
        return _Counted(self._patterns, cells) if len(columns) else self

    def excess(self, impurity: Impurity) -> float:
        if not self.count:
            return 0.0
        cells = self._cells
        total = impurities(impurity, cells.states.klass, cells.weight, cells.states.starts).sum()
        return float(total) - self._patterns.impurity(impurity)

    def gains(self, columns: Ints, impurity: Impurity) -> tuple[Floats, Ints]:
        cells, is_unsettled = self._cells, self._is_unsettled
        states = cells.states
        before = impurities(impurity, states.klass, cells.weight, states.starts)

        def score(tables: Tables) -> list[tuple[float, int]]:
            scores = []
            for table in tables.each():
                starts = _part_starts(states, table)
                cell = states.cell[table.state[starts]]
                borders = np.append(starts, len(table.state))
                after = impurities(impurity, states.klass[table.state], table.weight, borders)
                gain = (before - np.bincount(cell, after))[is_unsettled].sum()
                scores.append((gain, is_unsettled[cell].sum() - is_unsettled.sum()))
            return scores

        scores = [
            one for some in self._patterns.counter.scan(cells, columns, score) for one in some
        ]
        gains, added = np.array(scores).reshape(-1, 2).T
        return gains, added.astype(np.int64)


class _Sharded(UnsettledCells):
    """Futures of the local cells of each shard, or of None for an empty shard."""

    def __init__(self, patterns: DistributedPatterns, tasks: Sequence[Any]) -> None:
        self._patterns, self._shards = patterns, patterns.workers.keep(tasks)

    @classmethod
    def of(cls, patterns: DistributedPatterns, columns: Sequence[int]) -> _Sharded:
        shards = shuffle_by_cell(patterns.counter, columns)
        return cls(patterns, patterns.workers.map(partial(Shard.cells, columns=columns), shards))

    @property
    def count(self) -> int:
        return self._unsettled

    @cached_property
    def _unsettled(self) -> int:
        return int(self._total(lambda cells: cells.count))

    def refine(self, columns: Sequence[int]) -> UnsettledCells:
        workers = self._patterns.workers
        tasks = workers.map(lambda cells: cells and cells.refine(columns), self._shards)
        return _Sharded(self._patterns, tasks)

    def excess(self, impurity: Impurity) -> float:
        return float(self._total(lambda cells: cells.excess(impurity)))

    def gains(self, columns: Ints, impurity: Impurity) -> tuple[Floats, Ints]:
        gains, added = self._total(lambda cells: np.stack(cells.gains(columns, impurity)))
        return gains, added.astype(np.int64)

    def _total(self, ask: Callable[[UnsettledCells], Any]) -> Any:
        workers = self._patterns.workers
        return workers.reduce(lambda cells: ask(cells) if cells else 0, self._shards, add_up)


def _part_starts(states: States, table: Tables) -> Ints:
    return run_starts(states.cell[table.state] << 32 | table.level)


def _parts(states: States, tables: Tables) -> list[int]:
    return [len(_part_starts(states, table)) for table in tables.each()]


def _common_groups(pieces: Sequence[list[list[int]]]) -> list[list[int]]:
    """The columns that share a group in every piece."""
    numbers = [{one: at for at, group in enumerate(groups) for one in group} for groups in pieces]
    common = defaultdict(list)
    for column in sorted(set.intersection(*map(set, numbers))):
        common[tuple(number[column] for number in numbers)].append(column)
    return [group for group in common.values() if len(group) > 1]


# For each cell: whether its patterns are known to differ, and the class weights of one of them.
_Mixes = tuple[Flags, Floats]


def _mixes(states: States, classes: int, item: tuple[Shard, Codes]) -> _Mixes:
    shard, row_states = item
    assert shard.patterns is not None
    patterns, cells, cell = shard.patterns, len(states.starts) - 1, states.cell[row_states]
    pattern = np.repeat(np.arange(patterns.count), np.diff(patterns.starts))
    example = np.zeros(cells, np.int64)
    example[cell] = np.arange(len(cell))
    differs, mixes = np.zeros(cells, bool), np.zeros((cells, classes))
    differs[cell[patterns.outcomes != patterns.outcomes[example][cell]]] = True
    rows = pattern == pattern[example][cell]
    mixes[cell[rows], patterns.classes[rows]] = patterns.weights[rows]
    return differs, mixes


def _merge_mixes(has_target: bool, whole: bool, shards: Sequence[_Mixes]) -> _Mixes:
    mixes = np.stack([one for _, one in shards])
    shard, cell = np.nonzero(mixes.any(axis=2))
    outcomes = np.arange(len(cell))
    if has_target:
        weights = mixes[shard, cell]
        pattern, klass = np.nonzero(weights)
        starts = np.append(run_starts(pattern), len(pattern))
        whole = whole and bool(weights.max() < 2**53)
        outcomes = number_mixes(starts, klass, weights[pattern, klass], whole=whole)
    example = np.zeros(mixes.shape[1], np.int64)
    example[cell] = np.arange(len(cell))
    differs = np.any([one for one, _ in shards], axis=0)
    differs[cell[outcomes != outcomes[example[cell]]]] = True
    return differs, mixes[shard[example], np.arange(len(example))]
