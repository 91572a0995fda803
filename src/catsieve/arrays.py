"""The array types that the layers exchange."""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Codes = NDArray[np.unsignedinteger[Any]]
Array = NDArray[Any]


def frozen(array: Array) -> Array:
    """A contiguous, read-only view. Numba compiles again for each layout and write flag."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def code_type(levels: int) -> np.dtype[Any]:
    """The narrowest unsigned type that holds this many codes."""
    return np.min_scalar_type(max(levels - 1, 0))


def objects(values: Collection[Any]) -> Array:
    """A flat array of Python objects. `np.array` would unpack tuples and unify types."""
    return np.fromiter(values, dtype=object, count=len(values))


def sum_rows(groups: Array, rows: Floats, size: int = 0) -> Floats:
    """The sum of the rows in each group, for at least `size` groups."""
    width = rows.shape[1]
    slots = np.add.outer(np.multiply(groups, width, dtype=np.int64), np.arange(width))
    sums = np.bincount(slots.ravel(), rows.ravel(), size * width)
    return sums.astype(np.float64, copy=False).reshape(-1, width)


def runs(sizes: Sequence[int]) -> list[slice]:
    """The places of runs of these sizes, one after another."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


def first_best(scores: Floats) -> int:
    """The first of the scores that equal the largest, up to rounding."""
    return int(np.argmax(scores >= scores.max() - 1e-9 * (1 + abs(scores.max()))))


def best_first(scores: Floats) -> Ints:
    """The order from the largest score down. Scores that differ only by rounding keep theirs."""
    return np.argsort(-to_24_bits(scores), kind="stable")


def to_24_bits(values: Floats) -> Floats:
    """Values rounded as in single precision, but without its limits of size."""
    fractions, exponents = np.frexp(values)
    rounded: Floats = np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
    return rounded


def halves(array: Floats) -> tuple[Floats, Floats]:
    """The first and the second half along the last axis."""
    middle = array.shape[-1] // 2
    return array[..., :middle], array[..., middle:]
