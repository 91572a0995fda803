"""Holding rows out of a search, and scoring its answer on them."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil, sqrt

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.folds import Fold
from catsieve.counting.piece import Piece
from catsieve.errors import DataError
from catsieve.model.scoring import Score, Yardstick
from catsieve.runtime.workers import add_up

logger = logging.getLogger("catsieve")

# A small table misses the rows that are held out, so it holds out fewer at a time.
_SMALL_TABLE = 5_000
# Folds are scored until they add up to this many rows.
ENOUGH_ROWS = 20_000
_MOST_DEALS = 16


def random_splits(
    counter: Counter, seed: int, most_held: int | None = None
) -> Iterator[tuple[Counter, Counter]]:
    """The two sides of each fold that has rows on both. About `most_held` rows are scored."""
    rows = counter.schema.rows.used
    folds = 10 if rows < _SMALL_TABLE else 5
    scored = min(ceil(ENOUGH_ROWS * folds / rows), folds)
    scored = folds if counter.schema.design.has_groups else scored
    # A few groups may all land in one fold, and are then dealt again.
    for deal in range(seed, seed + _MOST_DEALS):
        is_split = False
        for number in range(scored):
            logger.info("Checking on held-out rows: part %d of %d", number + 1, scored)
            fitting, held = counter.split(Fold(number, folds, deal))
            if most_held and len(held) > folds * most_held:
                held = held.gather(Fold(0, ceil(len(held) / folds / most_held), 2**31))
            if fitting.root.weight.any() and held.root.weight.any():
                is_split = True
                yield fitting, held
        if is_split:
            return
    raise DataError("All rows are in one group, so none can be held out. Check groups.")


def score_cells(
    held: Counter, cells: Cells, means: Floats, plain: Floats, yardstick: Yardstick
) -> Score:
    """Score the prediction for each cell, against the `plain` one that ignores all columns."""
    means = means[cells.states.cell]
    if held.schema.kind == "quantity":
        return held.total(partial(_score_values, means[:, 0], plain[0]), cells, add_up)
    return Score.of(means, plain, yardstick, cells.states.klass, cells.weight, cells.square)


def standard_error(scores: Sequence[Score], are_parts_alike: bool) -> float:
    """That of the tau of all the parts together."""
    total: Score = add_up(list(scores))
    error, plain = total.standard_error, total.losses[1]
    if not are_parts_alike and plain and len(scores) > 1:
        # What the rows of a group or a period have in common only shows between the parts.
        misses = np.array([one.losses @ [1, total.tau - 1] for one in scores])
        error = max(sqrt(len(misses) * misses.var(ddof=1)) / plain, error)
    return error


def _score_values(means: Floats, plain: float, piece: Piece, states: Codes) -> Score:
    assert piece.values is not None
    rows = np.flatnonzero(states < len(means))
    weights = (
        np.ones(len(rows)) if one is None else one[rows] for one in (piece.mass, piece.squares)
    )
    return Score.of_values(means[states[rows]], plain, piece.values[rows], *weights)
