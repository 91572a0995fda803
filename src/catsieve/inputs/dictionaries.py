"""Renumbering a column's codes in a dictionary that holds other columns' labels too."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from catsieve.arrays import Array, Codes, Ints, code_type, frozen
from catsieve.inputs.raw import rebase
from catsieve.runtime.kernels import kernel
from catsieve.runtime.memory import empty_column
from catsieve.runtime.recoding import count_codes, translate

_WINDOW = 32
_GLANCE = 2048


def without_gaps(places: Array) -> tuple[Codes, Ints]:
    """Each row's rank among the places that occur, and those places. There is at least one row."""
    if found := _in_window(places):
        return found
    low, high = int(places.min()), int(places.max())
    codes = rebase(places, low, high)
    is_used = count_codes(codes, high - low + 1) > 0
    lookup = (is_used.cumsum() - is_used).astype(code_type(int(is_used.sum())))
    return translate(codes, lookup, empty_column), low + np.flatnonzero(is_used)


def _in_window(places: Array) -> tuple[Codes, Ints] | None:
    """The same in one pass, if the places lie close together, as those of a few labels do."""
    places, glance = frozen(places.astype(np.uint32, copy=False)), places[:_GLANCE]
    low, high = int(glance.min()), int(glance.max())
    if high - low >= _WINDOW:
        return None
    low = max((low + high + 1 - _WINDOW) // 2, 0)
    ranks = empty_column(len(places), np.dtype(np.uint8))
    expected = _rank(places[:_GLANCE], low, 0, ranks)
    if (used := _rank(places, low, expected, ranks)) and used != expected:
        _rank(places, low, used, ranks)
    return (ranks, low + np.flatnonzero(used >> np.arange(_WINDOW) & 1)) if used else None


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint32(types.uint32), generate


@kernel
def _rank(places: Codes, low: int, expected: int, ranks: Codes) -> int:
    """Rank each place among the bits `expected`, which count from `low`.

    Returns the bits that occur, or 0 if a place lies outside the window.
    """
    used, seen, mask = np.uint32(0), np.uint32(0), np.uint32(expected)
    for row in range(len(places)):
        offset = np.uint32(places[row] - np.uint32(low))
        bit = np.uint32(1 << (offset & np.uint32(_WINDOW - 1)))
        used, seen = np.uint32(used | bit), np.uint32(seen | offset)
        ranks[row] = _popcount(np.uint32(mask & (bit - np.uint32(1))))
    return int(used) if seen < _WINDOW else 0
