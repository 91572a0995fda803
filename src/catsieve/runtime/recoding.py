"""Counting codes, and replacing them by their entries in a lookup."""

import numpy as np

from catsieve.arrays import Codes, Ints, frozen
from catsieve.runtime.kernels import kernel
from catsieve.runtime.memory import Empty
from catsieve.runtime.simd import BLOCK_BYTES, match_bytes

_FEW_CODES = 24


def translate(codes: Codes, lookup: Codes, empty: Empty = np.empty) -> Codes:
    """`lookup[codes]`, without first widening the codes as NumPy does."""
    out = empty(len(codes), lookup.dtype)
    are_few = _are_few(codes, len(lookup)) and out.itemsize == 1
    (_remap_few if are_few else _remap)(frozen(codes), frozen(lookup), out)
    return out


def recode(codes: Codes, lookup: Codes, empty: Empty = np.empty) -> Codes:
    """The same, but the very codes if the lookup would change nothing."""
    if lookup.dtype == codes.dtype and (lookup == np.arange(len(lookup))).all():
        return codes
    return translate(codes, lookup, empty)


def count_codes(codes: Codes, size: int) -> Ints:
    """The rows that hold each code below `size`."""
    counts = np.zeros(size, np.int64)
    (_tally_few if _are_few(codes, size) else _tally)(frozen(codes), counts)
    return counts


def _are_few(codes: Codes, size: int) -> bool:
    """Whether the codes are bytes of few values, and many enough to compile a vector path for."""
    return size <= _FEW_CODES and codes.itemsize == 1 and len(codes) > BLOCK_BYTES


@kernel
def _tally(codes: Codes, counts: Ints) -> None:
    for row in range(np.uint64(len(codes))):
        counts[codes[row]] += 1


@kernel
def _tally_few(codes: Codes, counts: Ints) -> None:
    """One vector comparison per code beats scattered increments, which wait on each other."""
    first, whole = np.int64(codes.ctypes.data), len(codes) - len(codes) % BLOCK_BYTES
    counts[0] += whole
    for block in range(first, first + whole, BLOCK_BYTES):
        for code in range(1, len(counts)):
            matches = 0
            for word in range(BLOCK_BYTES // 64):
                matches += match_bytes(block + 64 * word, np.uint8(code))[1]
            counts[code] += matches
            counts[0] -= matches
    for row in range(whole, len(codes)):
        counts[codes[row]] += 1


@kernel
def _remap(codes: Codes, lookup: Codes, out: Codes) -> None:
    for row in range(np.uint64(len(codes))):
        out[row] = lookup[codes[row]]


@kernel
def _remap_few(codes: Codes, lookup: Codes, out: Codes) -> None:
    """One vector comparison per code beats a load for each row."""
    for start in range(0, len(codes), BLOCK_BYTES):
        block, replaced = codes[start : start + BLOCK_BYTES], out[start : start + BLOCK_BYTES]
        for code in range(len(lookup)):
            wanted, entry = np.uint8(code), lookup[code]
            for row in range(len(block)):
                replaced[row] = entry if block[row] == wanted else replaced[row]
