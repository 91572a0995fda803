"""Columns that split the rows in the same way, whatever their levels are called."""

from collections import defaultdict
from hashlib import sha256

import numpy as np

from catsieve.arrays import Codes
from catsieve.counting.piece import Piece

_SAMPLE_ROWS = 512


def twin_columns(piece: Piece) -> list[list[int]]:
    """The groups of two or more such columns. A sample of the rows tells most columns apart."""
    arrays, sizes = piece.columns.arrays, piece.columns.sizes.tolist()
    groups = [list(range(len(sizes)))]
    for stride in (len(piece) // _SAMPLE_ROWS + 1, 1):
        alike = defaultdict(list)
        for group in groups:
            for column in group:
                size = sizes[column]
                alike[size, _fingerprint(arrays[column][::stride], size)].append(column)
        groups = [group for group in alike.values() if len(group) > 1]
    return sorted(groups)


def _fingerprint(codes: Codes, size: int) -> bytes:
    """A digest of the codes, with the levels numbered in order of appearance."""
    first_rows = np.full(size, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    numbers = first_rows.argsort().argsort().astype(np.min_scalar_type(size))
    return sha256(numbers.take(codes).tobytes()).digest()
