"""Coded rows in one process, and the few things that a counter does to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats, Ints, code_type
from catsieve.coding.columns.census import tally
from catsieve.coding.schema import CodedRows, RowFacts, bytes_in
from catsieve.counting import bit_kernels, kernels
from catsieve.counting.counts import RowCells, States, Tables, View, collect, occupied
from catsieve.inputs.raw import Indexed
from catsieve.runtime.recoding import recode
from catsieve.runtime.simd import lanes_for

# A joint table of several columns stays within the second-level cache.
_PACK_SLOTS, _PACK_SUMS = 2**16, 2**15
_FEWEST_DENSE_SLOTS = 2**14
_MOST_DENSE_SLOTS = 2**22
# With so few states and levels, popcounts beat scattered increments on a long table.
_MOST_FOR_BITS, _ROWS_WORTH_BITS = 16, 2**16
_NO_CODES = np.empty(0, np.uint32)


class Columns:
    """Code arrays, with the addresses by which kernels read them."""

    def __init__(self, arrays: Sequence[Codes] | Codes, sizes: Ints) -> None:
        self.sizes = sizes
        if isinstance(arrays, np.ndarray):
            matrix = np.ascontiguousarray(arrays)
            self.arrays: Sequence[Codes] | Codes = matrix
            self.addresses = matrix.ctypes.data + matrix[:1].nbytes * np.arange(len(matrix))
            self.widths = np.full(len(matrix), matrix.itemsize)
        else:
            self.arrays = [np.ascontiguousarray(codes) for codes in arrays]
            self.addresses = np.array([codes.ctypes.data for codes in self.arrays], np.int64)
            self.widths = np.array([codes.itemsize for codes in self.arrays], np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return Columns, (self.arrays, self.sizes)  # addresses mean nothing in another process

    def count(self, chosen: Ints, row_states: Codes, states: int, weights: Floats | None) -> Floats:
        """The chosen columns' levels-by-states tables, one under another."""
        sizes = self.sizes[chosen]
        are_few = max(states, sizes.mean()) <= _MOST_FOR_BITS and (self.widths[chosen] == 1).all()
        if are_few and weights is None and len(row_states) >= _ROWS_WORTH_BITS:
            return self._count_by_bits(chosen, row_states.astype(np.uint8), states)
        pack_slots = joint_slots(len(row_states))
        slots = max(pack_slots, states * int(sizes.max()))
        joint = np.empty(slots, np.uint32 if weights is None else np.float64)
        out = np.zeros((sizes.sum(), states))
        addresses, widths = self.addresses[chosen], self.widths[chosen]
        kernels.count_dense(
            addresses, widths, sizes, row_states, states, weights, joint, pack_slots, out.ravel()
        )
        return out

    def sums(
        self,
        chosen: Ints,
        values: Floats,
        *,
        row_states: Codes = _NO_CODES,
        mass: Floats | None = None,
        row_slots: Codes = _NO_CODES,
        slots: int = 1,
    ) -> Floats:
        """The sums of the rows' values, or their states', by code and slot for each column."""
        sizes, width = self.sizes[chosen], values.shape[1]
        out, mass = np.zeros((sizes.sum() * slots, width)), np.ones(0) if mass is None else mass
        where = self.addresses[chosen], self.widths[chosen], sizes, row_slots, slots
        pack_slots = min(_PACK_SUMS // width, (len(row_states) or len(values)) // 16)
        kernels.sum_by_code(
            *where, row_states, mass, values, lanes_for(width), pack_slots, out.ravel()
        )
        return out

    def look_up(self, tables: Floats) -> Floats:
        """Each row's sum of its codes' entries, from a table for each column, one under another."""
        rows, width = len(self.arrays[0]), tables.shape[1]
        out, pack_slots = np.zeros((rows, width)), min(_PACK_SUMS // width, rows // 16)
        where = self.addresses, self.widths, self.sizes
        kernels.look_up_by_code(*where, tables, lanes_for(width), pack_slots, out)
        return out

    def _count_by_bits(self, chosen: Ints, row_states: Codes, states: int) -> Floats:
        sizes = self.sizes[chosen]
        places, levels = bit_kernels.every_level(sizes)
        _, each_state = bit_kernels.every_level(np.array([states]))
        addresses = np.append(
            self.addresses[chosen[places]], [row_states.ctypes.data] * len(each_state)
        )
        codes = np.append(levels, each_state)
        totals = np.zeros(len(codes), np.int64)
        out = np.zeros((len(levels), len(each_state)), np.int64)
        bit_kernels.count_overlaps(addresses, codes, len(levels), 0, len(row_states), totals, out)
        return out[: sizes.sum(), :states].astype(np.float64)


@dataclass(frozen=True, eq=False)
class Piece(RowFacts):
    """A table or a part of one.

    A row whose state is one past the last is absent, which is how a fold leaves rows out without
    a copy. `memo` keeps what is slow to work out for each row.
    """

    columns: Columns
    memo: dict[str, Any] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, rows: CodedRows, sizes: Ints) -> Piece:
        """The piece for coded rows whose columns have these numbers of codes."""
        facts: dict[str, Any] = rows.facts() | {"classes": rows.classes.astype(np.uint32)}
        return cls(Columns(rows.columns, sizes), **facts)

    def __len__(self) -> int:
        return len(self.classes)

    def __sizeof__(self) -> int:
        return bytes_in(*self.columns.arrays, *self.facts().values())

    def rows(self, start: int, stop: int) -> Piece:
        """Some consecutive rows, without a copy."""
        columns = Columns([codes[start:stop] for codes in self.columns.arrays], self.columns.sizes)
        return Piece(columns, **self.facts(slice(start, stop)))

    def taken(self, rows: Ints, columns: Ints) -> Piece:
        """A copy of some rows of some columns."""
        arrays = [self.columns.arrays[column].take(rows) for column in columns.tolist()]
        return Piece(Columns(arrays, self.columns.sizes[columns]), **self.facts(rows))

    @cached_property
    def mass(self) -> Floats | None:
        """What each row adds to `weight`, or None if that is 1."""
        if self.weights is None:
            return self.counts
        return self.weights if self.counts is None else self.weights * self.counts

    @cached_property
    def squares(self) -> Floats | None:
        """What each row adds to `square`."""
        return self.mass if self.weights is None or self.mass is None else self.mass * self.weights

    def class_totals(self, classes: int) -> Floats:
        """The weight and the square of each class, as two rows."""
        target = Indexed(self.classes.astype(code_type(classes + 1)), np.arange(classes + 1))
        weight = tally(target, self.mass)
        square = weight if self.weights is None else tally(target, self.squares)
        return np.stack([weight[:classes], square[:classes]])

    def count(self, row_states: Codes, states: States, columns: Ints) -> Tables:
        """Count one of the batches from `plan_batches`."""
        sizes = self.columns.sizes[columns]
        if len(columns) == 1 and not fits_dense(len(states) * sizes[0], len(self)):
            view = View(int(columns[0]), int(sizes[0]))
            codes = self.columns.arrays[view.column]
            return collect(view, states, row_states, codes, self.mass, self.squares)
        dense = squares = self.columns.count(columns, row_states, len(states) + 1, self.mass)
        if self.weights is not None:
            squares = self.columns.count(columns, row_states, len(states) + 1, self.squares)
        return occupied(columns, sizes, states, dense, squares, len(self) * len(columns))

    def sums(self, row_states: Codes, values: Floats, columns: Ints) -> Floats:
        """The sum of each row's mass times `values[state]`, by code, one column under another."""
        if len(values) * self.columns.sizes[columns].max() <= len(self):  # a cheaper pass
            counts = self.columns.count(columns, row_states, len(values) + 1, self.mass)
            return counts[:, :-1] @ values
        return self.columns.sums(columns, values, row_states=row_states, mass=self.mass)

    def weights_by_state(self, row_states: Codes, states: int, power: int) -> Floats:
        """The sum of a power of the weights in each state. Power 0 counts the rows."""
        terms = self.counts
        if power and self.weights is not None:
            terms = self.weights**power * (1 if terms is None else terms)
        return np.bincount(row_states, terms, states + 1)[:states].astype(np.float64)

    def moments(self, row_states: Codes, states: int, centre: float, powers: int = 3) -> Floats:
        """At [0, p, state], the weighted sum of (value - centre)**p. At 1, with squared weights."""
        assert self.values is not None
        out, none = np.zeros((states + 1, 2, powers)), np.ones(0)
        mass, squares = (none if one is None else one for one in (self.mass, self.squares))
        kernels.sum_powers(row_states, self.values, centre, mass, squares, out)
        return out[:states].transpose(1, 2, 0)

    def refine(self, row_states: Codes, states: States, view: View, table: Tables) -> Codes:
        """Each row's new state: the number of its entry in the view's table."""
        absent = len(table.state)
        if fits_dense(len(states) * self.columns.sizes[view.column], len(self)):
            lookup = np.full((view.size, len(states) + 1), absent, np.uint32)
            lookup[table.level, table.state] = np.arange(absent)
            lookup = lookup if view.lookup is None else lookup[view.lookup]
            address, width = self.columns.addresses[view.column], self.columns.widths[view.column]
            refined = np.empty(len(self), np.uint32)
            kernels.relabel(row_states, address, width, len(states) + 1, lookup.ravel(), refined)
            return refined
        known = states.sort_keys(table.state, table.level, view.size)
        keys = states.sort_keys(row_states, self.bins(view), view.size)
        return np.searchsorted(known, keys).astype(np.uint32)

    def apart(self, classes: int) -> RowCells:
        """Each row that is present as a cell of its own."""
        is_present = self.classes < classes
        is_present &= True if self.mass is None else self.mass > 0
        count = int(np.count_nonzero(is_present))
        present = slice(None) if count == len(self) else np.flatnonzero(is_present)
        rows = np.full(len(self), count, np.uint32)
        rows[present] = cells = np.arange(count)
        weight = np.ones(count) if self.mass is None else self.mass[present]
        square = weight if self.weights is None else weight * self.weights[present]
        states, keys = (
            States(cells, self.classes[present].astype(np.int64)),
            np.empty((count, 0), np.uint8),
        )
        return RowCells(
            (), keys, states, weight, square, classes, rows, self.columns.arrays, present
        )

    def bins(self, view: View, rows: slice = slice(None)) -> Codes:
        """Each row's bin."""
        codes = self.columns.arrays[view.column][rows]
        return codes if view.lookup is None else recode(codes, view.lookup)

    def seen_through(self, views: Sequence[View]) -> Piece:
        """The piece whose columns are these views."""
        sizes = np.array([view.size for view in views], np.int64)
        return replace(self, columns=Columns([self.bins(view) for view in views], sizes))


def joint_slots(rows: int) -> int:
    """The room for counting columns jointly. Summing them apart must stay cheap beside a pass."""
    return min(_PACK_SLOTS, rows // 8)


def fits_dense(slots: Any, rows: int) -> Any:
    """Whether filling and scanning a full table beats sorting the rows."""
    return slots <= min(max(8 * rows, _FEWEST_DENSE_SLOTS), _MOST_DENSE_SLOTS)


def plan_batches(columns: Ints, slots: Ints, rows: int) -> list[Ints]:
    """Split columns into runs whose tables fit in cache. A sparse column stands alone.

    The plan ignores the thread count, so that sums of weights round alike with any.
    """
    share = np.maximum(slots / _PACK_SLOTS, min(rows / 2**23, 1 / 4))
    if rows * len(columns) > 2**16:
        share = np.maximum(share, min(4 / len(columns), 1))
    sparse = ~fits_dense(slots, rows)
    batch = np.floor(np.cumsum(np.minimum(share, 1)) - 1e-9)
    breaks = (np.diff(batch) > 0) | sparse[1:] | sparse[:-1]
    return np.split(columns, np.flatnonzero(breaks) + 1) if len(columns) else []
