"""Numbering the labels of a long Polars column, several times as fast as its cast to Categorical.

Labels are told apart by 64 bits of hash. With as many as are taken here, two share them in about
one column of a hundred billion.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from catsieve.arrays import Array, Codes, Ints, frozen
from catsieve.runtime.kernels import kernel

if TYPE_CHECKING:
    import polars as pl

# Fewer rows save less than the kernel takes to load.
_FEWEST_ROWS = 2**13
_MOST_LABELS = 2**14


def numbered(text: pl.Series) -> tuple[Codes, pl.Series] | None:
    """Each row's place among the labels, and those as they first appear, with any null.

    None if the column is short, or its labels very many.
    """
    if len(text) < _FEWEST_ROWS:
        return None
    codes, firsts = np.empty(len(text), np.uint16), np.empty(_MOST_LABELS, np.int64)
    keys, table = np.empty(_MOST_LABELS, np.uint64), np.zeros(2 * _MOST_LABELS, np.uint16)
    found = _number(frozen(text.hash().to_numpy()), table, keys, firsts, codes)
    return (codes, text[firsts[:found]]) if found else None


@kernel
def _number(hashes: Array, table: Codes, keys: Array, firsts: Ints, codes: Codes) -> int:
    """How many hashes differ, or 0 if `keys` cannot hold them. A slot has a code plus 1, or 0."""
    found, last = 0, np.uint64(len(table) - 1)
    for row in range(len(hashes)):
        key = hashes[row]
        slot = key & last
        while table[slot] and keys[table[slot] - 1] != key:
            slot = (slot + np.uint64(1)) & last
        if not table[slot]:
            if found == len(keys):
                return 0
            keys[found], firsts[found] = key, row
            found += 1
            table[slot] = found
        codes[row] = table[slot] - 1
    return found
