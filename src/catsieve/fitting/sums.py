"""Sums of the cells' values by slot, with as few passes over the cells as will do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.counting.counts import View
from catsieve.fitting import kernels
from catsieve.runtime.lanes import lanes_for

_COPIES, _MOST_COPIED = 4, 2**10
_CELLS_A_SLOT, _MOST_KEPT_SLOTS = 4, 2**14


def zero_copies(cells: int, slots: int, width: int) -> Floats:
    """Room for a kernel's copies of some sums. A large table is seldom hit twice in a row."""
    count = _COPIES if slots * width <= min(_MOST_COPIED, cells) else 1
    return np.zeros((count, slots, width))


def sum_by_slot(outer: Codes, inner: Codes, stride: int, slots: int, values: Floats) -> Floats:
    """The sums in so many slots, of which a cell has `outer * stride + inner`."""
    width = values.shape[1]
    copies = zero_copies(len(values), slots, width)
    kernels.add_by_slot(outer, inner, stride, values, lanes_for(width), copies)
    sums: Floats = copies[0] if len(copies) == 1 else np.add.reduce(copies)
    return sums


class Sums:
    """One value of the cells, by any bins. Where codes are few, all bins draw on one pass."""

    def __init__(
        self,
        over_cells: Callable[[Sequence[View], Floats], Floats],
        codes_of: Callable[[int], View],
        values: Floats,
    ) -> None:
        self._over_cells, self._codes_of, self.values = over_cells, codes_of, values
        self._by_codes: dict[tuple[int, ...], Floats] = {}

    def by(self, views: Sequence[View]) -> Floats:
        """The sum in each slot. The caller must not change it."""
        columns = tuple(sorted(view.column for view in views))
        codes = [self._codes_of(column) for column in columns]
        size = prod(view.size for view in codes)
        if size > min(len(self.values) / _CELLS_A_SLOT, _MOST_KEPT_SLOTS):
            return self._over_cells(views, self.values)
        if (by_codes := self._by_codes.get(columns)) is None:
            by_codes = self._by_codes[columns] = self._over_cells(codes, self.values)
        slots, stride = np.zeros((1,) * len(views), np.uint32), 1
        for view in reversed(views):
            axes = [-1 if column == view.column else 1 for column in columns]
            slots = slots + (view.bin_of_each_code().astype(np.uint32) * stride).reshape(axes)
            stride *= view.size
        return sum_by_slot(slots.ravel(), slots.ravel(), 0, stride, by_codes)
