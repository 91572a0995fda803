"""Finding rows that are copies of each other, as after oversampling or a join that went wrong.

Rows that repeat by chance have near misses too: leave out a few columns, and more of them agree.
Copies have none. A sample of the rows shows that as well as all of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Ints, objects
from catsieve.coding.columns.codes import Coding, Nominal
from catsieve.coding.columns.sampling import hashes
from catsieve.counting.counter import Counter
from catsieve.counting.piece import Piece

_COPIES = "identical rows"

_ROWS_READ_IN_FULL = 2**13
_GLANCE_COLUMNS, _MOST_COLUMNS, _BLOCKS = 24, 256, 6
_FEWEST_COPIED = 10
# Fewer copies than this, among all rows or in one class, change no answer.
_LEAST_SHARE, _LEAST_SHARE_OF_CLASS = 0.1, 0.25


def with_copies_grouped(counter: Counter) -> Counter:
    """The counter, with each set of identical rows as a group if chance cannot explain them."""
    schema, rows = counter.schema, len(counter)
    columns = np.flatnonzero(schema.sizes > 1)
    # About 128 pairs of copies meet in the sample for each copy that a row has.
    rate = min(max(_ROWS_READ_IN_FULL / rows, 16 / sqrt(rows)), 1)
    for most in (_GLANCE_COLUMNS, _MOST_COLUMNS):
        some = columns[:: len(columns) // most + 1]
        sample = counter.total(partial(_sampled, some, rate), counter.root, np.hstack)
        whole = np.sort(_row_keys(sample))
        if np.count_nonzero(whole[1:] == whole[:-1]) < _FEWEST_COPIED:
            return counter
    if not len(columns) or not _are_copies(sample, rate):
        return counter
    assumed = (
        "Identical rows are far more common than chance allows, so each set of them counts as one "
        "piece of evidence. If they are separate observations, pass groups=False (--no-groups)."
    )
    design = replace(schema.design, groups=_COPIES, assumed=(assumed,))
    return counter.changed(partial(_groups, schema.codings), replace(schema, design=design))


def _sampled(columns: Ints, rate: float, piece: Piece, classes: Codes) -> Array:
    """A column for each of some rows: its class, its exact values' hash, and its codes."""
    rows: Any = slice(None)
    if rate < 1:
        draws = np.random.default_rng(0).geometric(rate, int(2 * rate * len(piece)) + 1).cumsum()
        rows = draws[draws <= len(piece)] - 1
    codes = [piece.columns.arrays[column][rows] for column in columns.tolist()]
    return np.array([classes[rows], _exact(piece, rows), *codes], np.uint32)


def _exact(piece: Piece, rows: Any) -> Array:
    """What codes and bands round away."""
    exact = np.zeros(len(piece.classes[rows]), np.uint32)
    if piece.values is not None:
        exact += hashes(piece.values[rows]).astype(np.uint32)
    return exact if piece.fingerprints is None else exact + 3 * piece.fingerprints[rows]


def _multipliers(count: int) -> Array:
    return hashes(np.arange(count, dtype=np.float64)) | 1


def _row_keys(sample: Array, fields: Any = slice(None)) -> Array:
    """A hash of some of the sample's fields. It is a sum, so that a part can be taken out."""
    keys: Array = np.einsum("f,fr->r", _multipliers(len(sample))[fields], sample[fields])
    return keys


def _are_copies(sample: Array, rate: float) -> bool:
    """Whether many more distinct rows repeat than have a near miss, in all or in one class."""
    keys, firsts, times = np.unique(_row_keys(sample), return_index=True, return_counts=True)
    distinct, fields = sample[:, firsts], np.arange(2, len(sample))

    def by_class(values: Array) -> Array:
        sums = np.bincount(distinct[0], values)
        return np.append(sums, sums.sum())

    repeated, rows = by_class(times > 1), by_class(times)
    least = np.append(np.full(len(rows) - 1, _LEAST_SHARE_OF_CLASS), _LEAST_SHARE)
    is_many = by_class(times - 1) >= least * rate * rows
    # Related columns may stand side by side, or a fixed distance apart.
    blocks: list[Any] = [
        [0],
        *np.array_split(fields, _BLOCKS),
        *(fields[at::_BLOCKS] for at in range(_BLOCKS)),
    ]
    for block in {tuple(block) for block in blocks if len(block)}:
        if not is_many.any():
            break
        rest = keys - _row_keys(distinct, list(block))
        _, merged, sizes = np.unique(rest, return_inverse=True, return_counts=True)
        is_many &= repeated >= 2 * by_class(sizes[merged] > 1) + _FEWEST_COPIED
    return bool(is_many.any()) and _outruns_independence(sample, times)


def _outruns_independence(sample: Array, times: Ints) -> bool:
    """Whether far more pairs of rows agree than would if the columns were unrelated."""
    pairs = sample.shape[1] ** 2
    by_chance = float(pairs)
    for field in sample[1:]:
        counts = np.unique(field, return_counts=True)[1]
        by_chance *= (counts**2).sum() / pairs
    return bool((times * (times - 1)).sum() > 2 * by_chance)


def _groups(codings: Sequence[Coding], piece: Piece, _: int) -> dict[str, Any]:
    """A hash of each whole row. Labels give theirs, since their codes follow the rows' order."""
    keys = _exact(piece, slice(None)).astype(np.uint64) << 32 | piece.classes
    multipliers = _multipliers(len(codings))
    for codes, coding, multiplier in zip(piece.columns.arrays, codings, multipliers, strict=True):
        values = (
            objects(coding.labels())
            if isinstance(coding, Nominal)
            else np.arange(coding.size, dtype=np.float64)
        )
        keys += (hashes(values) * multiplier)[codes]
    return {"groups": (keys ^ keys >> 32).astype(np.uint32), "fingerprints": None}
