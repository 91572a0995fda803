"""Rows to fit on and rows to score on, as changes to a piece that leave its columns shared."""

from dataclasses import dataclass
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


def side(fold: Fold, inside: bool, classes: int, piece: Piece, first_row: int) -> dict[str, Any]:
    """Only the rows inside a fold, or outside it. `first_row` places the piece in its table."""
    if piece.groups is None and piece.counts is not None:
        held = _held_repeats(piece.counts, fold, first_row)
        counts = held if inside else piece.counts - held
        return {"counts": counts, **_only(piece, counts > 0, classes)}
    return _only(piece, _is_inside(piece, fold, first_row) == inside, classes)


def having(column: int, codes: Flags, classes: int, piece: Piece, _: int) -> dict[str, Any]:
    """Only the rows that have one of some codes in a column."""
    return _only(piece, codes[piece.columns.arrays[column]], classes)


def rows_inside(fold: Fold, classes: int, piece: Piece, first_row: int = 0) -> CodedRows:
    """A copy of the rows in a fold, each with all its repeats."""
    rows = np.flatnonzero(_is_inside(piece, fold, first_row) & (piece.classes < classes))
    return CodedRows([codes[rows] for codes in piece.columns.arrays], **piece.facts(rows))


def _is_inside(piece: Piece, fold: Fold, first_row: int) -> Flags:
    inside = np.empty(len(piece), bool)
    for start in range(0, len(piece), _BLOCK):
        stop = min(start + _BLOCK, len(piece))
        numbers = np.arange(first_row + start, first_row + stop, dtype=np.uint64)
        units = numbers if piece.groups is None else piece.groups[start:stop]
        inside[start:stop] = _fold_of(units, fold) == fold.number
    return inside


def _only(piece: Piece, rows: Flags, classes: int) -> dict[str, Any]:
    return {"classes": np.where(rows, piece.classes, np.uint32(classes))}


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
