"""Where cells lie in tables, and their sums there, in as few passes as will do."""

from __future__ import annotations

from collections.abc import MutableMapping, Sequence
from math import prod
from weakref import WeakKeyDictionary

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.counting.piece import Columns
from catsieve.fitting import kernels
from catsieve.fitting.tables import Shape
from catsieve.runtime.simd import lanes_for

_COPIES, _MOST_COPIED = 4, 2**10
_CELLS_A_SLOT, _MOST_CODE_SLOTS = 4, 2**14


def zero_copies(cells: int, slots: int, width: int) -> Floats:
    """Room for a kernel's copies of some sums. A large table is seldom hit twice in a row."""
    count = _COPIES if slots * width <= min(_MOST_COPIED, cells) else 1
    return np.zeros((count, slots, width))


def _sum_by_slot(outer: Codes, inner: Codes, stride: int, slots: int, values: Floats) -> Floats:
    """The sums in so many slots, of which a cell has `outer * stride + inner`."""
    width = values.shape[1]
    copies = zero_copies(len(values), slots, width)
    kernels.add_by_slot(outer, inner, stride, values, lanes_for(width), copies)
    sums: Floats = copies[0] if len(copies) == 1 else np.add.reduce(copies)
    return sums


class Grid:
    """Some cells, whose bins and slots are remembered while a view or a shape is in use."""

    def __init__(self, counter: Counter, cells: Cells) -> None:
        self.counter, self._cells = counter, cells
        self._zeros = np.zeros(len(cells), np.uint32)
        self._bins: MutableMapping[View, Codes] = WeakKeyDictionary()
        self._slots: MutableMapping[Shape, Codes] = WeakKeyDictionary()

    def bins(self, view: View) -> Codes:
        """Each cell's bin."""
        if (bins := self._bins.get(view)) is None:
            codes, lookup = self._cells.bins(view.column), view.lookup
            bins = codes if lookup is None else lookup.take(codes)
            bins = self._bins[view] = bins.astype(np.uint32)
        return bins

    def slots(self, shape: Shape) -> Codes:
        """Each cell's slot in a table."""
        if (slots := self._slots.get(shape)) is None:
            slots = self._slots[shape] = self._joint_bins(shape.views)
        return slots

    def sums(self, views: Sequence[View], values: Floats) -> Floats:
        """The sum of the cells' values in each slot."""
        outer, inner = self._joint_bins(views[:-1]), self._joint_bins(views[-1:])
        stride, slots = views[-1].size if views else 1, prod(view.size for view in views)
        return _sum_by_slot(outer, inner, stride, slots, values)

    def sums_in(self, shape: Shape, values: Floats) -> Floats:
        """The same in a table that is being fitted."""
        return _sum_by_slot(self._zeros, self.slots(shape), 0, shape.size, values)

    def sums_beside(self, base: Sequence[View], views: Sequence[View], values: Floats) -> Floats:
        """The sums by `base` and each of the views in turn, one table under another."""
        columns = Columns(list(map(self.bins, views)), np.array([view.size for view in views]))
        slots, count = self._joint_bins(base), prod(view.size for view in base)
        return columns.sums(np.arange(len(views)), values, row_slots=slots, slots=count)

    def fills_at_most(self, views: Sequence[View], most: float) -> bool:
        """Whether the cells fall in no more than so many slots."""
        slots, count = self._zeros, 1
        for view in views if len(slots) > most else ():
            slots, count = slots * np.uint32(view.size) + self.bins(view), count * view.size
            if count > most:
                is_filled = np.bincount(slots) > 0
                if (count := int(np.count_nonzero(is_filled))) > most:
                    return False
                slots = (is_filled.cumsum(dtype=np.uint32) - 1).take(slots)
        return True

    def _joint_bins(self, views: Sequence[View]) -> Codes:
        slots = self.bins(views[0]) if views else self._zeros
        for view in views[1:]:
            slots = slots * np.uint32(view.size) + self.bins(view)
        return slots


class Sums:
    """One value of the cells, by any bins. Where codes are few, all bins draw on one pass."""

    def __init__(self, grid: Grid, values: Floats) -> None:
        self._grid, self._values = grid, values
        self._known: dict[tuple[View, ...], Floats] = {}

    def by(self, views: Sequence[View]) -> Floats:
        """The sum in each slot. The caller must not change it."""
        if (sums := self._known.get(tuple(views))) is None:
            sums = self._known[tuple(views)] = self._count(views)
        return sums

    def _count(self, views: Sequence[View]) -> Floats:
        columns = sorted(view.column for view in views)
        codes = [self._grid.counter.view(column) for column in columns]
        size = prod(view.size for view in codes)
        if codes == [*views] or size > min(len(self._values) / _CELLS_A_SLOT, _MOST_CODE_SLOTS):
            return self._grid.sums(views, self._values)
        slots, stride = np.zeros((1,) * len(views), np.uint32), 1
        for view in reversed(views):
            axes = [-1 if column == view.column else 1 for column in columns]
            slots = slots + (view.bin_of_each_code().astype(np.uint32) * stride).reshape(axes)
            stride *= view.size
        return _sum_by_slot(slots.ravel(), slots.ravel(), 0, stride, self.by(codes))
