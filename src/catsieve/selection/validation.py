"""What a search's answer will give on new rows, from repeating it without some rows."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import ceil, isnan, sqrt
from operator import add

import numpy as np

from catsieve.arrays import Floats
from catsieve.counting.counter import Counter
from catsieve.counting.folds import Fold
from catsieve.errors import DataError
from catsieve.fitting.fit import Fit
from catsieve.fitting.tables import Sample
from catsieve.model.record import HeldOut
from catsieve.model.scoring import Score, brier_score
from catsieve.selection import stage as stages
from catsieve.selection.outcome import search_columns
from catsieve.selection.stepwise import Settings

logger = logging.getLogger("catsieve")

# A small table misses the rows that are held out, so it holds out fewer at a time.
_SMALL_TABLE = 5_000
# Folds are scored until they add up to this many rows.
_ENOUGH_ROWS = 20_000
_MOST_DEALS = 16


@dataclass(frozen=True)
class Validation:
    """The whole profile's figures; and for each column, tau so far and the folds that chose it."""

    held_out: HeldOut
    taus: list[float]
    chosen_in: list[float]


@dataclass(frozen=True)
class _Round:
    columns: list[int]
    losses: Floats  # the Brier score after each step but the last
    score: Score


def validate(
    counter: Counter, settings: Settings, columns: Sequence[int], seed: int, grouped: bool
) -> Validation:
    """Search again in each fold, and score the other rows after each of the `columns`."""
    # A few groups may all land in one fold, and are then dealt again.
    deals = (
        [_round(*sides, settings, columns) for sides in _splits(counter, deal, grouped)]
        for deal in range(seed, seed + _MOST_DEALS)
    )
    if not (rounds := next(filter(None, deals), None)):
        raise DataError("All rows are in one group, so none can be held out. Check groups.")
    scores = [one.score for one in rounds]
    total = reduce(add, scores)
    error, plain = total.standard_error, total.losses[1]
    if grouped and plain and len(scores) > 1:
        # What rows of one group have in common only shows in the spread between folds.
        misses = np.array([one.losses @ [1, total.tau - 1] for one in scores])
        error = max(sqrt(len(misses) * misses.var(ddof=1)) / plain, error)
    # Folds differ in their intercepts, so their rows are only ranked among themselves.
    ranked = {one: one.ranked.sum() for one in scores if not isnan(one.auc)}
    auc = (
        sum(one.auc * rows for one, rows in ranked.items()) / sum(ranked.values())
        if ranked
        else None
    )
    taus = 1 - np.sum([one.losses for one in rounds], 0) / (plain or np.nan)
    return Validation(
        HeldOut(total.tau, error, auc, total.vector, total.matrix, len(rounds)),
        [*taus.tolist(), total.tau][: len(columns)],
        [float(np.mean([column in one.columns for one in rounds])) for column in columns],
    )


def _splits(counter: Counter, seed: int, grouped: bool) -> Iterator[tuple[Counter, Counter]]:
    """The two sides of each fold that has rows on both."""
    rows = counter.schema.rows.used
    folds = 10 if rows < _SMALL_TABLE else 5
    scored = folds if grouped else min(ceil(_ENOUGH_ROWS * folds / rows), folds)
    for number in range(scored):
        logger.info("Checking on held-out rows: part %d of %d", number + 1, scored)
        fitting, held = counter.split(Fold(number, folds, seed))
        if len(held) > folds * stages.MOST_CELLS:
            held = held.gather(Fold(0, ceil(len(held) / folds / stages.MOST_CELLS), 2**31))
        if fitting.root.weight.any() and held.root.weight.any():
            yield fitting, held


def _round(fitting: Counter, held: Counter, settings: Settings, columns: Sequence[int]) -> _Round:
    outcome = search_columns(fitting, settings)
    finished, scales = outcome.finished, outcome.stage.screen.scales
    sample = Sample(cells := held.cells(map(held.view, outcome.columns)))
    fit, losses = Fit.of(finished.fit.sample), []
    entered: set[int | None] = set()
    for column in _counterparts(columns, outcome.columns)[:-1]:
        entered.add(column)
        known = len(fit.tables)
        for table in finished.fit.tables:
            if column in table.shape.columns and table.shape.columns <= entered:
                fit.add(table.shape, table.variance)
        fit.settle(sweeps=4, resting=known)
        losses.append(brier_score(Fit.of(sample, fit.tables).shares, sample.counts, scales))
    probabilities = finished.predictor.probabilities(finished.bins(sample))[cells.states.cell]
    shares = fitting.root.weight / fitting.root.weight.sum()
    whole = Score.of(probabilities, shares, scales, cells.states.klass, cells.weight, cells.square)
    return _Round(outcome.columns, np.array(losses), whole)


def _counterparts(columns: Sequence[int], found: Sequence[int]) -> list[int | None]:
    """For each column, the one that a fold chose in its place: itself, or else the next other."""
    others = (column for column in found if column not in columns)
    return [column if column in found else next(others, None) for column in columns]
