"""The loops of a multinomial logit. NumPy is slow along a short axis, as that of classes is."""

import numpy as np

from catsieve.arrays import Floats
from catsieve.runtime.kernels import summing_kernel
from catsieve.runtime.simd import Lanes, load, row_width, spread, store, total

_ZERO = np.uint64(0)


@summing_kernel
def normalise(odds: Floats, lanes: Lanes, wholes: Floats) -> None:
    """Divide each row of odds by its sum, which goes in `wholes`."""
    width, step = row_width(odds.shape[1], lanes), np.uint64(len(lanes))
    for cell in range(np.uint64(len(odds))):
        first, whole = cell * width, 0.0
        for at in range(_ZERO, width, step):
            whole += total(load(odds, first + at, lanes))
        wholes[cell], inverse = whole, spread(1 / whole, lanes)
        for at in range(_ZERO, width, step):
            store(odds, first + at, load(odds, first + at, lanes) * inverse)


@summing_kernel
def variance_along(weight: Floats, shares: Floats, change: Floats, lanes: Lanes) -> float:
    """The weighted sum over the cells of the variance of `change`, under each one's shares."""
    width, step, variance = row_width(shares.shape[1], lanes), np.uint64(len(lanes)), 0.0
    for cell in range(np.uint64(len(shares))):
        first, mean, square = cell * width, 0.0, 0.0
        for at in range(_ZERO, width, step):
            moves = load(change, first + at, lanes)
            moved = load(shares, first + at, lanes) * moves
            mean, square = mean + total(moved), square + total(moved * moves)
        variance += weight[cell, 0] * (square - mean * mean)
    return variance
