"""A whole search, from settings to columns, and from those to rules and a predictor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from catsieve.arrays import Codes, Ints
from catsieve.binning.rules import Rule
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.folds import Fold
from catsieve.fitting.finishing import finish
from catsieve.fitting.fit import Fit
from catsieve.fitting.shapes import Feature
from catsieve.fitting.tables import Sample
from catsieve.measures.class_weights import class_alphas, class_scales
from catsieve.model.predictor import Predictor
from catsieve.selection import stage as stages
from catsieve.selection.filling import fill
from catsieve.selection.pairs import PairSearch
from catsieve.selection.screening import Screen
from catsieve.selection.stage import Stage, TooManyCellsError
from catsieve.selection.stepwise import Settings, search_stepwise

Answer = TypeVar("Answer")

_LEAK_TAU = 0.9
_LAST_SWEEPS = 12
_MOST_SAMPLED_CODES = 2**30


@dataclass(frozen=True)
class Finished:
    """The fit of all the columns, with each one's rule and the view that bins as it does."""

    fit: Fit
    rules: list[Rule]
    views: list[View]
    predictor: Predictor

    def bins(self, sample: Sample) -> Codes:
        """The bins of each of some cells."""
        columns = [sample.bins(view) for view in self.views]
        return np.column_stack([np.empty((len(sample.rows), 0), np.uint32), *columns])


@dataclass(frozen=True)
class Outcome:
    """What a search found. `filled` are the columns that were added only to reach `k`."""

    stage: Stage
    filled: list[int]
    stop_reason: str
    unpaired: Ints

    @property
    def columns(self) -> list[int]:
        """All the columns, in order."""
        return [*self.stage.picks, *self.filled]

    @property
    def alternatives(self) -> dict[int, dict[int, float]]:
        """For each pick that has any, the unchosen columns that would do about as well."""
        found = {
            column: {
                one: share for one, share in pick.alternatives.items() if one not in self.columns
            }
            for column, pick in self.stage.picks.items()
        }
        return {column: others for column, others in found.items() if others}

    @cached_property
    def finished(self) -> Finished:
        """The last steps of fitting, which choosing the columns did not need."""
        screen = self.stage.screen

        def with_filled(counter: Counter) -> tuple[Fit, dict[int, Feature]]:
            stage = self.stage
            if counter is not screen.counter:
                sample = Sample(counter.cells(map(counter.view, stage.picks)))
                fit = Fit.of(sample, stage.fit.tables)
                stage = Stage(Screen(counter, screen.scales), stage.picks, fit, None)
            trial = stage.trying(self.filled)
            return trial.fit, stage.features | trial.features

        fit, features = _within_limit(with_filled, screen.counter)
        fit.settle(_LAST_SWEEPS)
        return Finished(fit, *finish(fit, features))

    def leaks(self) -> dict[int, float]:
        """The columns whose bins all but determine the target, each with its tau."""
        screen, leaks = self.stage.screen, {}
        start = Stage.start(screen)
        for column in screen.columns[screen.alone.worth > _LEAK_TAU / 2 * screen.start.initial]:
            for table in start.trying([int(column)]).fit.tables[1:]:
                if (tau := screen.refined(screen.start, table.shape.views[0]).tau) >= _LEAK_TAU:
                    leaks[int(column)] = tau
        return leaks


def search_columns(counter: Counter, settings: Settings) -> Outcome:
    """Find the columns."""

    def search(rows: Counter) -> Outcome:
        shares = rows.root.weight / rows.root.weight.sum()
        alphas = class_alphas(settings.class_weights, rows.schema.classes, shares)
        screen = Screen(rows, class_scales(alphas, shares))
        pairs = PairSearch(screen, settings.pair_columns)
        found = search_stepwise(screen, pairs, settings)
        wanted = (settings.k or 0) - len(found.now.picks)
        paired = pairs.columns if settings.interactions else screen.columns
        return Outcome(
            stage=found.now,
            filled=fill(found.now, wanted) if wanted > 0 else [],
            stop_reason=found.stop_reason,
            unpaired=np.setdiff1d(screen.columns, paired, assume_unique=True),
        )

    return _within_limit(search, counter)


def _within_limit(work: Callable[[Counter], Answer], counter: Counter) -> Answer:
    """Work on all the rows or, if their cells turn out to be too many, on a random sample."""
    try:
        return work(counter)
    except TooManyCellsError:
        most = min(stages.MOST_CELLS, _MOST_SAMPLED_CODES // len(counter.schema.names))
        # Parts are only about equal, so each is meant to hold a little less than the most.
        sample = counter.gather(Fold(0, int(1.05 * len(counter) / most) + 1, seed=2**31))
    return _within_limit(work, sample)
