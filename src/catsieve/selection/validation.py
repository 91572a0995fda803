"""What a search's answer will give on new rows, from repeating it without some rows."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, hypot, isnan, sqrt

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.coding.columns.codes import Ordered, even_bins
from catsieve.counting.counter import Counter
from catsieve.counting.folds import Fold
from catsieve.errors import DataError
from catsieve.fitting.fit import Fit
from catsieve.fitting.holding import random_splits, score_cells, standard_error
from catsieve.fitting.samples import Sample, sample_of
from catsieve.model.record import HeldOut
from catsieve.model.scoring import Score
from catsieve.runtime.blas import serial_blas
from catsieve.runtime.workers import add_up
from catsieve.selection import stage as stages
from catsieve.selection.outcome import Outcome, search_columns
from catsieve.selection.stepwise import Settings

logger = logging.getLogger("catsieve")

_EARLIER_SHARE, _LATER_PERIODS = 0.7, 5


@dataclass(frozen=True)
class Validation:
    """The whole profile's figures; and for each column, tau so far and the folds that chose it."""

    held_out: HeldOut
    taus: list[float]
    chosen_in: list[float]
    independent_error: float


@dataclass(frozen=True)
class _Round:
    columns: list[int]
    losses: Floats  # the squared errors after each step but the last
    scores: list[Score]
    own_tau: float  # on the rows that it was fitted to
    own_rows: float


@serial_blas()
def validate(counter: Counter, settings: Settings, columns: Sequence[int], seed: int) -> Validation:
    """Score later rows if the table has a time, or if its chosen dates do worse on them."""
    if settings.time is not None:
        if later := _on_later_rows(counter, settings, columns, settings.time):
            return later
        name = counter.schema.names[settings.time]
        raise DataError(f"All rows have the same {name!r}, so none are later. Check time.")
    found = shuffled = _on_random_rows(counter, settings, columns, seed)
    for column in columns if settings.checks_dates else ():
        is_date = isinstance(coding := counter.schema.codings[column], Ordered) and coding.is_date
        if is_date and (later := _on_later_rows(counter, settings, columns, column)):
            margin = 2 * hypot(later.independent_error, shuffled.held_out.standard_error)
            if later.held_out.tau < min(shuffled.held_out.tau - margin, found.held_out.tau):
                held_out = replace(later.held_out, shuffled_tau=shuffled.held_out.tau)
                found = replace(later, held_out=held_out)
    return found


def _on_random_rows(
    counter: Counter, settings: Settings, columns: Sequence[int], seed: int
) -> Validation:
    splits = random_splits(counter, seed, stages.MOST_CELLS)
    rounds = [_round(fitting, [held], settings, columns) for fitting, held in splits]
    return _summary(rounds, columns, are_parts_alike=not counter.schema.design.has_groups)


def _on_later_rows(
    counter: Counter, settings: Settings, columns: Sequence[int], time: int
) -> Validation | None:
    """Fit on the earlier rows, and score a few periods after them. Rows without a time are left."""
    coding, table = counter.schema.codings[time], counter.count(counter.root, counter.view(time))
    rows = np.bincount(table.level, table.weight, coding.size).astype(np.float64)
    rows[: len(getattr(coding, "words", ()))] = rows[coding.ranked :] = 0
    if len(codes := np.flatnonzero(rows)) < 2:
        return None
    logger.info("Checking on later rows")
    shares = rows[codes].cumsum()[:-1] / rows.sum()
    earlier, later = np.split(codes, [1 + np.abs(shares - _EARLIER_SHARE).argmin()])
    periods = even_bins(rows[later], _LATER_PERIODS)
    parts = [earlier, *(later[periods == period] for period in np.unique(periods))]
    fitting, *held = (counter.having(time, np.isin(np.arange(len(rows)), one)) for one in parts)
    if len(counter) > stages.MOST_CELLS:
        held = [one.gather(Fold(0, ceil(len(one) / stages.MOST_CELLS), 2**31)) for one in held]
    held = [one for one in held if one.root.weight.any()]
    found = _summary([_round(fitting, held, settings, columns)], columns, are_parts_alike=False)
    return replace(found, held_out=replace(found.held_out, later=counter.schema.names[time]))


def _summary(rounds: Sequence[_Round], columns: Sequence[int], are_parts_alike: bool) -> Validation:
    scores = [score for one in rounds for score in one.scores]
    total: Score = add_up(scores)
    error, plain = standard_error(scores, are_parts_alike), total.losses[1]
    # The fit itself varies from sample to sample, and more so the more that it flatters.
    flattery = sum((one.own_tau - total.tau) / one.own_rows for one in rounds) / len(rounds)
    error = hypot(error, sqrt(tuning.FIT_VARIANCE * max(flattery, 0)))
    # Folds differ in their intercepts, so their rows are only ranked among themselves.
    ranked = {one: one.ranked.sum() for one in scores if not isnan(one.auc)}
    rows = sum(ranked.values())
    auc = sum(one.auc * size for one, size in ranked.items()) / rows if ranked else None
    taus = 1 - np.sum([one.losses for one in rounds], 0) / (plain or np.nan)
    vector, matrix = (total.vector, total.matrix) if total.misses.size else (None, None)
    return Validation(
        HeldOut(total.tau, error, auc, vector, matrix, len(rounds), bands=total.bands),
        [*taus.tolist(), total.tau][: len(columns)],
        [float(np.mean([column in one.columns for one in rounds])) for column in columns],
        total.standard_error,
    )


def _round(
    fitting: Counter, held: Sequence[Counter], settings: Settings, columns: Sequence[int]
) -> _Round:
    """Search again, and score other rows after each of the `columns`."""
    outcome = search_columns(fitting, settings)
    whole, yardstick = outcome.finished.fit, outcome.stage.screen.yardstick
    scaled = [outcome.scale.applied(one, hold=False) for one in held]
    samples = [sample_of(one, one.telling_apart(outcome.columns)) for one in scaled]
    # The rows that were enough for the search are enough for its steps.
    fit, losses = Fit.of((whole if outcome.filled else outcome.stage.fit).sample), []
    entered: set[int | None] = set()
    for column in _counterparts(columns, outcome.columns)[:-1]:
        entered.add(column)
        known = len(fit.tables)
        for table in whole.tables:
            if column in table.shape.columns and table.shape.columns <= entered:
                fit.add(table.shape, table.variance)
        fit.settle(sweeps=4, resting=known)
        losses.append(sum(one.error(Fit.of(one, fit.tables).means, yardstick) for one in samples))
    scores = [_score(outcome, *pair) for pair in zip(held, samples, strict=True)]
    own = whole.sample.tau(whole.means, yardstick), float(whole.sample.rows.sum())
    return _Round(outcome.columns, np.array(losses) * outcome.scale.unit**2, scores, *own)


def _score(outcome: Outcome, held: Counter, sample: Sample) -> Score:
    means = outcome.finished.predictor.means(outcome.finished.bins(sample))
    return score_cells(held, sample.cells, means, outcome.plain, outcome.stage.screen.yardstick)


def _counterparts(columns: Sequence[int], found: Sequence[int]) -> list[int | None]:
    """For each column, the one that a fold chose in its place: itself, or else the next other."""
    others = (column for column in found if column not in columns)
    return [column if column in found else next(others, None) for column in columns]
