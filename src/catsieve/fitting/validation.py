"""What a model will give on new rows, from fitting it again without some rows.

Each fit is the whole search of the public call, and the held-out rows are binned by its rules and
predicted by its predictor. Only the coding, which does not look at the target, is shared.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil, hypot, isnan, sqrt
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Codes, Floats
from catsieve.coding.columns.codes import Ordered, even_bins
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.folds import Fold
from catsieve.errors import DataError
from catsieve.fitting.targets import Target
from catsieve.model.record import HeldOut
from catsieve.model.scoring import Score
from catsieve.runtime.blas import serial_blas
from catsieve.runtime.workers import add_up

logger = logging.getLogger("catsieve")

_LATER_PERIODS = 5
_MOST_DEALS = 16


class Model(Protocol):
    """A search's answer, as it applies to coded rows."""

    @property
    def target(self) -> Target: ...

    @property
    def views(self) -> Sequence[View]:
        """For each of its columns, the view that bins as its rule does."""

    def means(self, bins: Codes) -> Floats:
        """The predictions for rows of those bins."""

    @property
    def training_tau(self) -> float:
        """Tau on the rows that it was fitted to."""


Learnt = TypeVar("Learnt", bound=Model)


@dataclass(frozen=True)
class Validation:
    """The figures, the sum of the scores behind them, and what `note` kept of each refit."""

    held_out: HeldOut
    score: Score
    notes: list[Any]


@dataclass(frozen=True)
class _Round:
    scores: list[Score]
    training_tau: float
    training_rows: float
    note: object


@dataclass(frozen=True)
class Validator(Generic[Learnt]):
    """Checks the models that `learn` makes of some of a counter's rows.

    `note` is shown each such model and its held-out rows, before they are freed.
    """

    counter: Counter
    learn: Callable[[Counter], Learnt]
    note: Callable[[Learnt, Sequence[Counter]], object] = lambda model, held: None

    @serial_blas()
    def check(self, seed: int, time: int | None, columns: Sequence[int]) -> Validation:
        """Score later rows if there is a `time`, or if a date in `columns` does worse on them."""
        schema = self.counter.schema
        if time is not None:
            if later := self._on_later_rows(time):
                return later
            name = schema.names[time]
            raise DataError(f"All rows have the same {name!r}, so none are later. Check time.")
        rounds = [self._round(one, [held]) for one, held in _random_splits(self.counter, seed)]
        found = _summary(rounds, are_parts_alike=not schema.design.has_groups)
        shuffled = found.held_out
        for column in columns:
            is_date = isinstance(coding := schema.codings[column], Ordered) and coding.is_date
            if is_date and (later := self._on_later_rows(column)):
                margin = 2 * hypot(later.score.standard_error, shuffled.standard_error)
                if later.held_out.tau < min(shuffled.tau - margin, found.held_out.tau):
                    held_out = replace(later.held_out, shuffled_tau=shuffled.tau)
                    found = replace(later, held_out=held_out)
        return found

    def _on_later_rows(self, time: int) -> Validation | None:
        """Fit the earlier rows, and score a few periods after them. Rows need a time."""
        counter = self.counter
        coding, table = (
            counter.schema.codings[time],
            counter.count(counter.root, counter.view(time)),
        )
        rows = np.bincount(table.level, table.weight, coding.size).astype(np.float64)
        codes = np.array(coding.in_order, np.int64)
        if len(codes := codes[rows[codes] > 0]) < 2:
            return None
        logger.info("Checking on later rows")
        shares = rows[codes].cumsum()[:-1] / rows[codes].sum()
        earlier, later = np.split(codes, [1 + np.abs(1 - shares - tuning.LATER_SHARE).argmin()])
        periods = even_bins(rows[later], _LATER_PERIODS)
        parts = [earlier, *(later[periods == period] for period in np.unique(periods))]
        fitting, *held = (counter.having(time, np.isin(np.arange(len(rows)), one)) for one in parts)
        held = [one for one in map(_within_limit, held) if one.root.weight.any()]
        found = _summary([self._round(fitting, held)], are_parts_alike=False)
        return replace(found, held_out=replace(found.held_out, later=counter.schema.names[time]))

    def _round(self, fitting: Counter, held: Sequence[Counter]) -> _Round:
        model, scores = self.learn(fitting), []
        for counter in held:
            cells = counter.telling_apart(view.column for view in model.views)
            predictions = model.means(cells.binned(model.views))
            scores.append(model.target.score(counter, cells, predictions))
        rows = float(fitting.root.weight.sum())
        return _Round(scores, model.training_tau, rows, self.note(model, held))


def _random_splits(counter: Counter, seed: int) -> Iterator[tuple[Counter, Counter]]:
    """The two sides of each fold that is scored and has rows on both."""
    rows = counter.schema.rows.used
    # A small table misses the rows that are held out, so it holds out fewer at a time.
    folds = tuning.FOLDS if rows < tuning.SMALL_TABLE else tuning.FOLDS // 2
    scored = min(ceil(budgets.HELD_OUT_ROWS * folds / rows), folds)
    scored = folds if counter.schema.design.has_groups else scored
    # A few groups may all land in one fold, and are then dealt again.
    for deal in range(seed, seed + _MOST_DEALS):
        is_split = False
        for number in range(scored):
            logger.info("Checking on held-out rows: part %d of %d", number + 1, scored)
            fitting, held = counter.split(Fold(number, folds, deal))
            held = _within_limit(held, 1 / folds)
            if fitting.root.weight.any() and held.root.weight.any():
                is_split = True
                yield fitting, held
        if is_split:
            return
    raise DataError("All rows are in one group, so none can be held out. Check groups.")


def _within_limit(held: Counter, share: float = 1.0) -> Counter:
    """A random part of some held-out rows, if that `share` of a table is too many to hold."""
    parts = ceil(len(held) * share / budgets.CELLS)
    return held if parts < 2 else held.gather(Fold(0, parts, 2**31))


def _summary(rounds: Sequence[_Round], are_parts_alike: bool) -> Validation:
    scores = [score for one in rounds for score in one.scores]
    total: Score = add_up(scores)
    error, plain = total.standard_error, total.losses[1]
    if not are_parts_alike and plain and len(scores) > 1:
        # What the rows of a group or a period have in common only shows between the parts.
        misses = np.array([one.losses @ [1, total.tau - 1] / plain for one in scores])
        error = max(sqrt(len(misses) * misses.var(ddof=1)), error)
    # The fit itself varies from sample to sample, and more so the more that it flatters.
    flattery = np.mean([(one.training_tau - total.tau) / one.training_rows for one in rounds])
    error = hypot(error, sqrt(tuning.FIT_VARIANCE * max(float(flattery), 0)))
    # Folds differ in their intercepts, so their rows are only ranked among themselves.
    ranked = {one: one.ranked.sum() for one in scores if not isnan(one.auc)}
    rows = sum(ranked.values())
    auc = sum(one.auc * size for one, size in ranked.items()) / rows if ranked else None
    vector, matrix = (total.vector, total.matrix) if total.misses.size else (None, None)
    held_out = HeldOut(total.tau, error, auc, vector, matrix, len(rounds), bands=total.bands)
    return Validation(held_out, total, [one.note for one in rounds])
