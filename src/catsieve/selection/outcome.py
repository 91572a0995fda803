"""A whole search, from settings to columns, and from those to rules and a predictor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.binning.rules import Rule
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.folds import Fold
from catsieve.fitting.finishing import finish
from catsieve.fitting.fit import Fit
from catsieve.fitting.restraining import restrained
from catsieve.fitting.samples import Sample
from catsieve.fitting.scaling import Scale
from catsieve.fitting.shapes import Feature
from catsieve.measures.class_weights import class_alphas, class_scales
from catsieve.model.predictor import Predictor
from catsieve.model.scoring import Yardstick
from catsieve.runtime.blas import serial_blas
from catsieve.selection import stage as stages
from catsieve.selection.filling import fill
from catsieve.selection.pairs import PairSearch
from catsieve.selection.screening import Screen
from catsieve.selection.stage import Stage, TooManyCellsError
from catsieve.selection.stepwise import Settings, search_stepwise

Answer = TypeVar("Answer")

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
        columns = [sample.grid.bins(view) for view in self.views]
        return np.array(columns, np.uint32).reshape(len(columns), len(sample.rows)).T


@dataclass(frozen=True)
class Outcome:
    """What a search found. `filled` are the columns that were added only to reach `k`."""

    counter: Counter  # the stage may have thinned these rows out
    stage: Stage
    filled: list[int]
    stop_reason: str
    unpaired: Ints
    scale: Scale
    plain: Floats  # the prediction without columns
    idle: tuple[int, ...]  # left out, since their restraints left them no effect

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
    @serial_blas()
    def finished(self) -> Finished:
        """The last steps of fitting, which choosing the columns did not need."""
        screen = self.stage.screen

        def with_filled(counter: Counter) -> tuple[Fit, dict[int, Feature]]:
            stage = self.stage.on(screen if counter is screen.counter else screen.on(counter))
            trial = stage.trying(self.filled)
            return trial.fit, stage.features | trial.features

        fit, features = _within_limit(with_filled, self.counter)
        fit.settle(_LAST_SWEEPS)
        fit, card = restrained(fit, features, screen.shaping), screen.shaping.card
        rules, views, predictor = finish(fit, features)
        predictor = card.scaling.whole(predictor) if card else self.scale.undone(predictor)
        return Finished(fit, rules, views, predictor)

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
    scale, schema = Scale.of(counter), counter.schema
    plain, yardstick = np.array([scale.origin]), Yardstick(np.ones(1))
    if schema.kind != "quantity":
        plain = counter.root.weight / counter.root.weight.sum()
        scales = class_scales(class_alphas(settings.class_weights, schema.classes, plain), plain)
        yardstick = Yardstick(scales, schema.kind == "ordered" and settings.class_weights == "gk")

    def search(rows: Counter) -> Outcome:
        screen = Screen(rows, yardstick, settings.shaping, settings.barred)
        pairs = PairSearch(screen, settings.pair_columns)
        found, idle = search_stepwise(screen, pairs, settings), list[int]()
        paired = pairs.columns if settings.interactions else screen.columns
        while True:
            wanted = (settings.k or 0) - len(found.now.picks)
            outcome = Outcome(
                counter=rows,
                stage=found.now,
                filled=fill(found.now, wanted) if wanted > 0 else [],
                stop_reason=found.stop_reason,
                unpaired=np.setdiff1d(screen.columns, paired, assume_unique=True),
                scale=scale,
                plain=plain,
                idle=tuple(idle),
            )
            if settings.k or not (more := sorted({*outcome.without_effect()} - {*settings.keep})):
                return outcome
            idle += more
            found.go_on_without(more)

    return _within_limit(search, scale.applied(counter))


def _within_limit(work: Callable[[Counter], Answer], counter: Counter) -> Answer:
    """Work on all the rows or, if their cells turn out to be too many, on a random sample."""
    try:
        return work(counter)
    except TooManyCellsError:
        most = min(stages.MOST_CELLS, _MOST_SAMPLED_CODES // len(counter.schema.names))
        # Parts are only about equal, so each is meant to hold a little less than the most.
        sample = counter.gather(Fold(0, int(1.05 * len(counter) / most) + 1, seed=2**31))
    return _within_limit(work, sample)
