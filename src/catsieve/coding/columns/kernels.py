"""Row loops for coding columns. Callers pass read-only inputs, so each compiles once a dtype."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.runtime.kernels import kernel

_TILE = 64


@kernel
def locate(values: Floats, edges: Floats, missing: int, out: Codes) -> None:
    """Count the edges below each value. `edges` is padded with inf to a power of two."""
    found = np.empty(_TILE, np.uint64)
    for start in range(0, len(values), _TILE):
        block = values[start : start + _TILE]
        found[:] = 0
        # A tile of branch-free searches advances together, so that their loads overlap.
        step = np.uint64(len(edges) // 2)
        while step:
            last = step - np.uint64(1)
            for row in range(len(block)):
                found[row] += step * np.uint64(edges[found[row] + last] < block[row])
            step >>= np.uint64(1)
        codes = out[start : start + _TILE]
        for row in range(len(block)):
            codes[row] = np.uint64(missing) if np.isnan(block[row]) else found[row]


@kernel
def first_differing_bits(bits: Array, counts: Ints) -> None:
    """Tally neighbours by the length of their XOR: 0 for equal ones, 64 for another sign."""
    for row in range(1, len(bits)):
        difference = bits[row] ^ bits[row - 1]
        if difference:
            counts[64 - np.int64(leading_zeros(difference))] += 1


@kernel
def prefix_changes(bits: Array, shift: int, starts: Ints) -> None:
    """List the rows that differ from the one before in more than their last `shift` bits."""
    found = 0
    for row in range(1, len(bits)):
        if (bits[row] ^ bits[row - 1]) >> np.uint64(shift):
            starts[found] = row
            found += 1


@kernel
def transpose(matrix: Codes, first: int, out: Codes) -> None:
    """Copy columns of a row-major matrix, from `first` on, into the rows of `out`."""
    # Vector shifts join eight rows into words, so that the scattered moves are of words, not bytes.
    joined = np.empty((_TILE, len(out) + 1), np.int64)  # the spare word staggers cache sets
    words = np.empty(_TILE, np.int64)
    moved = words.view(np.uint8)
    whole = len(matrix) - len(matrix) % 8
    for start in range(0, whole, 8 * _TILE):
        count = min(_TILE, (whole - start) // 8)
        for word in range(count):
            rows, eights = matrix[start + 8 * word :], joined[word]
            for column in range(len(out)):
                source, eight = np.uint64(first + column), 0
                for row in range(8):
                    eight |= rows[row, source] << 8 * row
                eights[column] = eight
        for column in range(len(out)):
            for word in range(count):
                words[word] = joined[word, column]
            target = out[column, start:]
            for row in range(8 * count):
                target[row] = moved[row]
    for column in range(len(out)):
        for row in range(whole, len(matrix)):
            out[column, row] = matrix[row, first + column]


@kernel
def codes_present(columns: Codes, masks: Array) -> None:
    """Set bit c of a column's mask if it holds code c. Every code is below 32."""
    for column in range(len(columns)):
        codes = columns[column]
        mask = np.uint32(0)
        for row in range(len(codes)):
            mask = np.uint32(mask | np.uint32(1 << (codes[row] & 31)))
        masks[column] = mask
