"""Rows to fit on and rows to score on, as two pieces that share their columns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from catsieve.arrays import Array, Flags, Floats
from catsieve.coding.schema import CodedRows
from catsieve.counting.piece import Piece

_BLOCK = 2**16  # rows that are hashed at once, which fit in cache


@dataclass(frozen=True)
class Fold:
    """One of `count` random parts of the rows."""

    number: int
    count: int
    seed: int


def split(piece: Piece, fold: Fold, classes: int, first_row: int = 0) -> tuple[Piece, Piece]:
    """The rows outside a fold and inside it. `first_row` places the piece in its table."""
    if piece.groups is None and piece.counts is not None:
        held = _held_repeats(piece.counts, fold, first_row)
        rest = piece.counts - held
        return (
            _only(replace(piece, counts=rest), rest > 0, classes),
            _only(replace(piece, counts=held), held > 0, classes),
        )
    inside = _is_inside(piece, fold, first_row)
    return _only(piece, ~inside, classes), _only(piece, inside, classes)


def rows_inside(fold: Fold, classes: int, piece: Piece, first_row: int = 0) -> CodedRows:
    """A copy of the rows in a fold, each with all its repeats."""
    rows = np.flatnonzero(_is_inside(piece, fold, first_row) & (piece.classes < classes))
    extras: Any = (piece.weights, piece.counts, piece.groups)
    return CodedRows(
        [codes[rows] for codes in piece.columns.arrays],
        piece.classes[rows],
        *(None if one is None else one[rows] for one in extras),
    )


def _is_inside(piece: Piece, fold: Fold, first_row: int) -> Flags:
    inside = np.empty(len(piece), bool)
    for start in range(0, len(piece), _BLOCK):
        stop = min(start + _BLOCK, len(piece))
        numbers = np.arange(first_row + start, first_row + stop, dtype=np.uint64)
        units = numbers if piece.groups is None else piece.groups[start:stop]
        inside[start:stop] = _fold_of(units, fold) == fold.number
    return inside


def _only(piece: Piece, rows: Flags, classes: int) -> Piece:
    return replace(piece, classes=np.where(rows, piece.classes, np.uint32(classes)))


def _held_repeats(counts: Floats, fold: Fold, first_row: int) -> Floats:
    """Deal each row's repeats among the folds, one binomial draw a fold."""
    generator = np.random.default_rng([fold.seed, first_row])
    left = counts.astype(np.int64)
    for number in range(fold.number + 1):
        held = generator.binomial(left, 1 / (fold.count - number))
        left -= held
    return np.asarray(held, np.float64)


def _fold_of(units: Array, fold: Fold) -> Array:
    """A hash, not a random stream, so that a unit's fold is the same in any piece."""
    salt, *multipliers = np.random.SeedSequence(fold.seed).generate_state(3, np.uint64) | 1
    mixed = units.astype(np.uint64)
    mixed += salt
    for multiplier in multipliers:
        mixed *= multiplier
        mixed ^= mixed >> 32
    return ((mixed & 0xFFFFFFFF) * fold.count) >> 32
