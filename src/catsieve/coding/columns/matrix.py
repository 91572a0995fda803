"""A matrix of small integers, coded all at once: it may have too many columns to visit each."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from catsieve.arrays import Array, Codes, Ints, frozen
from catsieve.coding.columns import kernels
from catsieve.runtime.threads import parallel_map

_MOST_VALUES = 32
_COLUMNS_A_TASK = 256


Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class SmallIntegers:
    """A row of `columns` for each column. Bit v of its mask is set if it holds the value v."""

    columns: Codes
    masks: Ints
    is_borrowed: bool

    @classmethod
    def of(cls, data: Any, names: Sequence[Hashable], threads: int) -> SmallIntegers | None:
        """Some columns of a matrix, if it holds only integers from 0 to 31."""
        if type(data) is not np.ndarray or data.dtype.kind not in "iu" or not data.dtype.isnative:
            return None
        if data.view(f"u{data.itemsize}").max() >= _MOST_VALUES:  # negatives wrap around to large
            return None
        columns, masks = _by_column(data, threads)
        if len(names) < len(columns):
            positions = np.asarray(names, np.int64)
            columns, masks = columns[positions], masks[positions]
        return cls(columns, masks, np.may_share_memory(columns, data))

    def by_values(self, decide: Callable[[int], Outcome]) -> list[Outcome]:
        """For each column, what is decided for the first that holds the same set of values."""
        _, firsts, sets = np.unique(self.masks, return_index=True, return_inverse=True)
        outcomes = [decide(first) for first in firsts.tolist()]
        return [outcomes[at] for at in sets.tolist()]

    def ranks(self, may_borrow: bool) -> Codes:
        """Each value's place among those of its column. This may overwrite `columns`."""
        gapped = np.unique(self.masks[self.masks & (self.masks + 1) > 0])  # not 0, 1, 2 and so on
        must_copy = self.is_borrowed and (len(gapped) or not may_borrow)
        codes = self.columns.copy() if must_copy else self.columns
        for mask in gapped:
            ranks = np.cumsum(mask >> np.arange(_MOST_VALUES) & 1) - 1
            codes[self.masks == mask] = ranks.astype(np.uint8)[codes[self.masks == mask]]
        return codes


def _by_column(data: Array, threads: int) -> tuple[Codes, Ints]:
    matrix = data.view(np.uint8) if data.itemsize == 1 else data.astype(np.uint8)
    row_major = not matrix.flags.f_contiguous
    source = frozen(matrix) if row_major else matrix
    columns = np.empty(matrix.shape[::-1], np.uint8) if row_major else matrix.T
    masks = np.empty(len(columns), np.uint32)

    def read(first: int) -> None:
        some = slice(first, first + _COLUMNS_A_TASK)
        if row_major:
            kernels.transpose(source, first, columns[some])
        kernels.codes_present(frozen(columns[some]), masks[some])

    parallel_map(read, range(0, len(columns), _COLUMNS_A_TASK), threads)
    return columns, masks.astype(np.int64)
