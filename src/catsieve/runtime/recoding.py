"""Replacing codes by their entries in a lookup."""

import numpy as np

from catsieve.arrays import Codes, frozen
from catsieve.runtime.kernels import kernel

_BLOCK = 8192
_FEW_CODES = 24


def translate(codes: Codes, lookup: Codes) -> Codes:
    """`lookup[codes]`, without first widening the codes as NumPy does."""
    out = np.empty(len(codes), lookup.dtype)
    _remap(frozen(codes), frozen(lookup), out)
    return out


def recode(codes: Codes, lookup: Codes) -> Codes:
    """The same, but the very codes if the lookup would change nothing."""
    if lookup.dtype == codes.dtype and (lookup == np.arange(len(lookup))).all():
        return codes
    return translate(codes, lookup)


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
