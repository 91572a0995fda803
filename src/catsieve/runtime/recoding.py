"""Counting codes, and replacing them by their entries in a lookup."""

import numpy as np

from catsieve.arrays import Codes, Ints, frozen
from catsieve.runtime.kernels import kernel
from catsieve.runtime.memory import Empty

_BLOCK = 8192
_FEW_CODES = 24


def translate(codes: Codes, lookup: Codes, empty: Empty = np.empty) -> Codes:
    """`lookup[codes]`, without first widening the codes as NumPy does."""
    out = empty(len(codes), lookup.dtype)
    _remap(frozen(codes), frozen(lookup), out)
    return out


def recode(codes: Codes, lookup: Codes, empty: Empty = np.empty) -> Codes:
    """The same, but the very codes if the lookup would change nothing."""
    if lookup.dtype == codes.dtype and (lookup == np.arange(len(lookup))).all():
        return codes
    return translate(codes, lookup, empty)


def count_codes(codes: Codes, size: int) -> Ints:
    """The rows that hold each code below `size`."""
    counts = np.zeros(size, np.int64)
    _tally(frozen(codes), counts)
    return counts


@kernel
def _tally(codes: Codes, counts: Ints) -> None:
    if len(counts) > _FEW_CODES:
        for code in codes:
            counts[code] += 1
        return
    # One vector comparison per code beats scattered increments, which wait on each other.
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        counts[0] += len(block)
        for code in range(1, len(counts)):
            wanted = np.uint8(code)
            matches = np.uint16(0)
            for row in range(len(block)):
                matches = np.uint16(matches + (block[row] == wanted))
            counts[code] += matches
            counts[0] -= matches


@kernel
def _remap(codes: Codes, lookup: Codes, out: Codes) -> None:
    if len(lookup) > _FEW_CODES or codes.itemsize + out.itemsize > 2:
        for row in range(len(codes)):
            out[row] = lookup[codes[row]]
        return
    # One vector comparison per code beats a load for each row.
    for start in range(0, len(codes), _BLOCK):
        block, replaced = codes[start : start + _BLOCK], out[start : start + _BLOCK]
        for code in range(len(lookup)):
            wanted, entry = np.uint8(code), lookup[code]
            for row in range(len(block)):
                replaced[row] = entry if block[row] == wanted else replaced[row]
