"""A matrix of small integers, coded all at once: it may have too many columns to visit each."""

from typing import Any

import numpy as np

from catsieve.arrays import Codes, Ints, frozen
from catsieve.coding import kernels
from catsieve.runtime.threads import parallel_map

_MOST_VALUES = 32
_COLUMNS_A_TASK = 256


def small_integer_columns(data: Any, threads: int) -> tuple[Codes, Ints] | None:
    """The columns of a matrix of integers from 0 to 31, and a bit mask of each one's values."""
    if type(data) is not np.ndarray or data.dtype.kind not in "iu" or not data.dtype.isnative:
        return None
    if data.view(f"u{data.itemsize}").max() >= _MOST_VALUES:  # negatives wrap around to large
        return None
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
