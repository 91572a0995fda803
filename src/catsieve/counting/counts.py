"""What the counter hands upward.

A set of binned columns splits the rows into *cells*. A *state* is a cell together with a class,
and only states that occur are kept. Each count comes as `weight`, the sum of the rows' weights,
and `square`, the sum of their squares. Without sampling weights both are the number of rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints, code_type
from catsieve.counting import kernels
from catsieve.limits import check_limit

# With more slots than this for each entry, sorting the entries beats filling a table.
_SLOTS_AN_ENTRY = 8


@dataclass(frozen=True, eq=False)
class View:
    """A column seen through `lookup`, which gives each code one of `size` bins, or as it is."""

    column: int
    size: int
    lookup: Codes | None = None

    def bin_of_each_code(self) -> Ints:
        """The lookup, even if there is none."""
        return np.arange(self.size) if self.lookup is None else self.lookup.astype(np.int64)


@dataclass(frozen=True, eq=False)
class States:
    """The cell and class of each state, sorted by cell and then by class."""

    cell: Ints
    klass: Ints

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def starts(self) -> Ints:
        """Cell c has the states from `starts[c]` up to `starts[c + 1]`."""
        return np.append(run_starts(self.cell), len(self.cell))

    def sort_keys(self, state: Array, level: Array, levels: int) -> Codes:
        """Bit fields that order by cell, level and class. State `len(self)` sorts last."""
        cells, shift = len(self.starts) - 1, int(levels - 1).bit_length() + self._rank_bits
        check_limit((cells + 1) << shift, 2**63 - 1, "combinations", "Bin first.")
        kind = np.uint32 if (cells + 1) << shift <= 2**32 else np.uint64  # narrow keys sort faster
        rank = np.arange(len(self)) - self.starts[self.cell]
        bases: Array = np.append(self.cell << shift | rank, cells << shift).astype(kind)
        keys: Codes = bases.take(state)
        keys |= np.left_shift(level, self._rank_bits, dtype=kind, casting="unsafe")
        return keys

    def from_sort_keys(self, keys: Codes, levels: int) -> tuple[Codes, Codes]:
        """The state and level behind each key."""
        rank_bits, level_bits = self._rank_bits, int(levels - 1).bit_length()
        state = self.starts.astype(np.uint32).take(keys >> (rank_bits + level_bits))
        state += keys & (2**rank_bits - 1)
        return state, (keys >> rank_bits & (2**level_bits - 1)).astype(np.uint32, copy=False)

    @cached_property
    def _rank_bits(self) -> int:
        return int(np.diff(self.starts).max(initial=1) - 1).bit_length()


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells that `views` make, with counts for each state.

    Cell c has the bins `keys[c]`, and cells are sorted by them. `rows` is the counter's own
    record of each row's state.
    """

    views: tuple[View, ...]
    keys: Codes
    states: States
    weight: Floats
    square: Floats
    classes: int
    rows: Any

    @classmethod
    def of_counts(cls, view: View, counts: Floats) -> Cells:
        """The cells of one column, from unweighted `counts[code, class]`. They know no rows."""
        codes = np.flatnonzero(counts.any(1))
        cell, klass = np.nonzero(counts := counts[codes])
        weight = counts[cell, klass]
        keys = codes.astype(np.uint32)[:, None]
        return cls((view,), keys, States(cell, klass), weight, weight, counts.shape[1], None)

    def __len__(self) -> int:
        return len(self.keys)

    def tells_apart(self, column: int) -> bool:
        """Whether the rows of a cell all have the same bin in a column."""
        return any(view.column == column for view in self.views)

    def bins(self, column: int) -> Codes:
        """Each cell's bin in such a column."""
        return self.keys[:, [view.column for view in self.views].index(column)]

    def split(self, view: View, table: Tables) -> Cells:
        """The cells that one more view makes of these, from its table. They know no rows."""
        parent = self.states.cell[table.state]
        starts = run_starts(parent * view.size + table.level)
        cell = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(parent)))
        bins = table.level[starts].astype(code_type(view.size))
        keys = np.column_stack([self.keys[parent[starts]], bins])
        states = States(cell, self.states.klass[table.state])
        return Cells(
            (*self.views, view), keys, states, table.weight, table.square, self.classes, None
        )

    def binned(self, views: Sequence[View]) -> Codes:
        """At [cell, view], the bins in some views of such columns, which must be whole."""
        columns = [view.bin_of_each_code().take(self.bins(view.column)) for view in views]
        return np.array(columns, np.uint32).reshape(len(views), len(self)).T

    def within(self, coarse: Cells) -> Ints:
        """The cell that each lies in, among those from which these were split."""
        keys = self.keys[:, : len(coarse.views)]
        return np.append(0, np.cumsum((keys[1:] != keys[:-1]).any(1)))

    def by_cell(self, values: Floats) -> Floats:
        """Sum a value of each state over each cell."""
        return np.bincount(self.states.cell, values, len(self)).astype(np.float64, copy=False)

    def by_class(self, values: Floats) -> Floats:
        """Sum a value of each state over each class."""
        return np.bincount(self.states.klass, values, self.classes).astype(np.float64, copy=False)

    def dense(self, values: Floats) -> Floats:
        """A value of each state, as a matrix of cells by classes."""
        matrix = np.zeros((len(self), self.classes))
        matrix.ravel()[self.places] = values
        return matrix

    @cached_property
    def places(self) -> Ints:
        """Where each state lies in such a matrix, once it is flattened."""
        return self.states.cell * self.classes + self.states.klass


@dataclass(frozen=True, eq=False)
class RowCells(Cells):
    """The `present` rows of some coded `columns`, each as a cell, which no column can split."""

    columns: Sequence[Codes] | Codes
    present: Ints | slice

    def tells_apart(self, column: int) -> bool:
        return True

    def bins(self, column: int) -> Codes:
        return self.columns[column][self.present]

    def within(self, coarse: Cells) -> Ints:
        cells: Ints = coarse.states.cell.take(coarse.rows[self.present])
        return cells

    def by_cell(self, values: Floats) -> Floats:
        return values


@dataclass(frozen=True, eq=False)
class Tables:
    """For some columns, the counts of each state and level that occur together.

    Column `columns[j]` has the entries from `offsets[j]` up to `offsets[j + 1]`, sorted by cell,
    level and class. The entries that share a cell and a level form a *part*. For a quantity,
    `total` may hold the weighted sums of its values, if they are positive.
    """

    columns: Ints
    offsets: Ints
    state: Codes
    level: Codes
    weight: Floats
    square: Floats
    total: Floats | None = None

    def each(self) -> Iterator[Tables]:
        """The table of each column."""
        for at, (start, stop) in enumerate(pairwise(self.offsets.tolist())):
            yield self.entries(at, slice(start, stop))

    def entries(self, at: int, chosen: slice | Array) -> Tables:
        """Some entries of the column at one place, as a table."""
        state, total = self.state[chosen], None if self.total is None else self.total[chosen]
        entries = state, self.level[chosen], self.weight[chosen], self.square[chosen], total
        return Tables(self.columns[at : at + 1], np.array([0, len(state)]), *entries)

    def binned(self, states: States, view: View) -> Tables:
        """The table of one column, with its levels merged into the view's bins."""
        if view.lookup is None:
            return self
        if self.total is not None:
            plain = replace(self, total=None)
            sums = replace(plain, weight=self.total).binned(states, view)
            return replace(plain.binned(states, view), total=sums.weight)
        bins = view.lookup[self.level]
        width = len(states) + 1
        if view.size * width > _SLOTS_AN_ENTRY * len(bins):
            return collect(view, states, self.state, bins, self.weight, self.square)
        slots = np.multiply(bins, width, dtype=np.int64)
        slots += self.state
        dense, squares = (
            np.bincount(slots, one, view.size * width).astype(np.float64, copy=False)
            for one in (self.weight, self.square)
        )
        return occupied(self.columns, np.array([view.size]), states, dense, squares, len(bins))


def occupied(
    columns: Ints, sizes: Ints, states: States, dense: Floats, squares: Floats, most: int
) -> Tables:
    """The entries, `most` at most, of dense tables of levels by states and the absent state."""
    room = min(dense.size, most) + 1
    offsets = np.zeros(len(columns) + 1, np.int64)
    state, level, weight = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room)
    square = weight if squares is dense else np.empty(room)
    entries = state, level, weight, square
    kernels.list_entries(dense.ravel(), squares.ravel(), sizes, states.starts, offsets, *entries)
    found = offsets[-1]
    return Tables(columns, offsets, state[:found], level[:found], weight[:found], square[:found])


def collect(
    view: View,
    states: States,
    state: Array,
    level: Array,
    weight: Floats | None = None,
    square: Floats | None = None,
) -> Tables:
    """Sum rows or entries into one column's table, by sorting. State `len(states)` is skipped."""
    keys = states.sort_keys(state, level, view.size)
    if weight is None:
        keys.sort()
        starts = run_starts(keys)
        sums = squares = np.diff(starts, append=len(keys)).astype(np.float64)
    else:
        order = np.argsort(keys)
        keys = keys[order]
        starts = run_starts(keys)
        sums = squares = np.add.reduceat(weight[order], starts)
        if square is not None and square is not weight:
            squares = np.add.reduceat(square[order], starts)
    state, level = states.from_sort_keys(keys[starts], view.size)
    kept = int(np.searchsorted(state >= len(states), True))
    return Tables(
        columns=np.array([view.column]),
        offsets=np.array([0, kept]),
        state=state[:kept],
        level=level[:kept],
        weight=sums[:kept],
        square=squares[:kept],
    )


def run_starts(ordered: Array) -> Ints:
    """Where each run of equal values begins."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)
