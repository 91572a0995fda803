"""A whole search, from settings to columns, and from those to rules and a predictor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from catsieve import budgets
from catsieve.arrays import Codes, Floats, Ints
from catsieve.binning.rules import Rule
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.folds import Fold
from catsieve.fitting.fit import Fit
from catsieve.fitting.sample import TooManyCellsError
from catsieve.fitting.targets import Target, target_of
from catsieve.model.predictor import Predictor
from catsieve.runtime.blas import serial_blas
from catsieve.selection.filling import fill
from catsieve.selection.stage import Stage
from catsieve.selection.stepwise import Settings, Stepwise
from catsieve.shaping.finishing import finish
from catsieve.shaping.restraining import restrained
from catsieve.shaping.screening import Screen

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Finished:
    """The fit of all the columns, with each one's rule and the view that bins as it does."""

    fit: Fit
    rules: list[Rule]
    views: list[View]
    predictor: Predictor


@dataclass(frozen=True)
class Outcome:
    """What a search found. `filled` are the columns that were added only to reach `k`."""

    counter: Counter  # the stage may have thinned these rows out
    stage: Stage
    filled: list[int]
    stop_reason: str
    unpaired: Ints
    idle: tuple[int, ...]  # left out, since their restraints left them no effect

    @property
    def columns(self) -> list[int]:
        """All the columns, in order."""
        return [*self.stage.picks, *self.filled]

    @property
    def target(self) -> Target:
        return self.stage.screen.target

    @property
    def views(self) -> list[View]:
        return self.finished.views

    def means(self, bins: Codes) -> Floats:
        return self.finished.predictor.means(bins)

    @property
    def training_tau(self) -> float:
        return self.finished.fit.sample.tau(self.finished.fit.means)

    @cached_property
    @serial_blas()
    def alternatives(self) -> dict[int, dict[int, float]]:
        """For each pick that has any, the unchosen columns that would do about as well."""
        found = {
            column: self.stage.alternatives(column, rivals)
            for column, pick in self.stage.picks.items()
            if (rivals := [one for one in pick.rivals if one not in self.columns])
        }
        return {column: others for column, others in found.items() if others}

    @cached_property
    @serial_blas()
    def finished(self) -> Finished:
        """The last steps of fitting, which choosing the columns did not need."""
        screen = self.stage.screen

        def with_filled(counter: Counter) -> Stage:
            stage = self.stage.on(screen if counter is screen.counter else screen.on(counter))
            return stage.adding_all(self.filled)

        stage = _within_budget(with_filled, self.counter)
        fit, card = restrained(stage.fit, stage.features, screen.shaping), screen.shaping.card
        rules, views, predictor = finish(fit, stage.features)
        predictor = self.target.predictor(predictor)
        return Finished(fit, rules, views, card.scaling.whole(predictor) if card else predictor)

    def without_effect(self) -> list[int]:
        """The columns whose restraints have left them nothing to say."""
        shaping = self.stage.screen.shaping
        return [
            column
            for at, column in enumerate(self.columns)
            if shaping.restrains(column)
            and not any(at in term.features for term in self.finished.predictor.terms)
        ]


@serial_blas()
def search_columns(counter: Counter, settings: Settings) -> Outcome:
    """Find the columns."""
    target = target_of(counter, settings.class_weights)

    def search(rows: Counter) -> Outcome:
        screen = Screen(rows, target, settings.shaping, settings.barred)
        found, idle = Stepwise(screen, settings), list[int]()
        found.run()
        paired = found.pairs.columns if settings.interactions else screen.columns
        while True:
            wanted = (settings.k or 0) - len(found.now.picks)
            outcome = Outcome(
                counter=rows,
                stage=found.now,
                filled=fill(found.now, wanted) if wanted > 0 else [],
                stop_reason=found.stop_reason,
                unpaired=np.setdiff1d(screen.columns, paired, assume_unique=True),
                idle=tuple(idle),
            )
            if settings.k or not (more := sorted({*outcome.without_effect()} - {*settings.keep})):
                return outcome
            idle += more
            found.go_on_without(more)

    return _within_budget(search, target.standardised(counter))


def _within_budget(work: Callable[[Counter], Answer], counter: Counter) -> Answer:
    """Work on all the rows or, if their cells turn out to be too many, on a random sample."""
    try:
        return work(counter)
    except TooManyCellsError:
        most = min(budgets.CELLS, budgets.SAMPLED_CODES // len(counter.schema.names))
        # Parts are only about equal, so each is meant to hold a little less than the most.
        sample = counter.gather(Fold(0, int(1.05 * len(counter) / most) + 1, seed=2**31))
    return _within_budget(work, sample)
