"""Where a search stands: the columns so far, their fit, and their cells while those are filled."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import log, prod
from typing import NamedTuple

import numpy as np

from catsieve import tuning
from catsieve.arrays import first_best
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.fitting.fit import Fit
from catsieve.fitting.interactions import add_tables
from catsieve.fitting.rough import rough_evidence
from catsieve.fitting.samples import sample_of
from catsieve.fitting.shapes import Feature, best_table, introduce
from catsieve.fitting.tables import Offer
from catsieve.measures.evidence import sharpened
from catsieve.measures.gains.baseline import Baseline
from catsieve.selection.screening import Screen

# The fit holds every combination of the chosen columns' codes that occurs, in this process.
MOST_CELLS = 2**21
_NEAR = 0.6
_GLANCE = 512  # cells that nearly always show two columns to differ


class TooManyCellsError(Exception):
    """The fit would grow with the rows, so the search should start again on a sample."""


def _check_room(counter: Counter, cells: Cells, columns: Iterable[int]) -> None:
    sizes = (counter.view(one).size for one in columns if not cells.tells_apart(one))
    if min(len(counter), len(cells) * prod(sizes)) > MOST_CELLS:
        raise TooManyCellsError


class Proof(NamedTuple):
    """What some tables gain in marginal likelihood, and how much of that the design bears out."""

    gain: float = 0.0
    nats: float = 0.0


@dataclass(frozen=True)
class Pick:
    """A chosen column, with its gain and its p-value from when it entered."""

    feature: Feature
    gain: float = 0.0
    p_value: float = 1.0
    partner: int | None = None
    alternatives: dict[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Stage:
    """The picks in order, and their fit. `cells` are those of their coarse bins, if well filled."""

    screen: Screen
    picks: dict[int, Pick]
    fit: Fit
    cells: Baseline | None

    @classmethod
    def start(cls, screen: Screen) -> Stage:
        """The stage without columns."""
        return cls(screen, {}, Fit.of(sample_of(screen.counter, screen.counter.root)), screen.start)

    @property
    def features(self) -> dict[int, Feature]:
        return {column: pick.feature for column, pick in self.picks.items()}

    @property
    def is_thinning(self) -> bool:
        """Whether one more column would leave the cells too thin."""
        assert self.cells is not None
        cells = self.cells.cells
        return bool(len(cells) * tuning.COARSE_BINS * tuning.ROWS_A_CELL > cells.weight.sum())

    def rough_evidence(self, views: Sequence[View]) -> float:
        """That for one table of some bins, whether or not their columns have been chosen."""
        fit = self._fit_beside([view.column for view in views])
        return max(
            one.weigh(one.margin(views), 1 - 1 / prod(view.size for view in views)).nats
            for one in fit.residuals
        )

    def may_give_way(self, column: int, rivals: Sequence[int]) -> bool:
        """Whether other picks have taken over much of a column's gain, or a rival comes near it.

        What a rival would take over counts twice, since the others have yet to make up for it.
        """
        if self.fit.evidence(column) <= self.picks[column].gain / 2:
            return True
        if not rivals:
            return False
        if self.cells is not None:
            return True  # a rival may also do better through an interaction
        columns, others = np.array([column, *rivals]), self.fit.without(column)
        for now, without in zip(self.fit.residuals, others.residuals, strict=False):
            worth = self.screen.beyond(without, columns)[0]
            near = 1 + np.flatnonzero(2 * worth[1:] > _NEAR * worth[0])
            before = self.screen.beyond(now, columns[near])[0] if len(near) else 0
            if (2 * worth[near] - before > _NEAR * worth[0]).any():
                return True
        return False

    def _fit_beside(self, columns: Sequence[int]) -> Fit:
        _check_room(self.fit.sample.counter, self.fit.sample.cells, columns)
        return self.fit.telling_apart(columns)

    def trying(self, columns: Sequence[int]) -> Trial:
        """A trial of some more columns, each with its best table."""
        fit = self._fit_beside(columns).copy()
        trial = Trial(self, fit)
        for column, axis in zip(columns, self.screen.axes(columns), strict=True):
            trial.features[column], offer = introduce(fit.residuals, axis)
            if offer.nats > 0:
                trial.add(offer)
        return trial

    def on(self, screen: Screen) -> Stage:
        """The same tables on another screen's rows."""
        if screen is self.screen:
            return self
        counter = screen.counter
        _check_room(counter, counter.root, self.picks)
        fit = Fit.of(sample_of(counter, counter.telling_apart(self.picks)), self.fit.tables)
        fit.settle(sweeps=1)
        return Stage(screen, self.picks, fit, None)

    def without(self, column: int) -> Stage:
        """The stage that the other columns would be at."""
        counter, fit = self.screen.counter, self.fit.without(column)
        fit.settle(sweeps=3)
        picks = {other: pick for other, pick in self.picks.items() if other != column}
        cells: Baseline | None
        if self.cells is not None:
            cells = self.screen.baseline_of(counter.without(self.cells.cells, column))
        else:
            features, most = (
                [pick.feature for pick in picks.values()],
                fit.sample.all_rows / tuning.ROWS_A_CELL,
            )
            are_filled = fit.sample.grid.fills_at_most([one.coarse.view for one in features], most)
            cells = self.split(self.screen.start, features) if are_filled else None
        return Stage(self.screen, picks, fit, cells)

    def split(self, baseline: Baseline | None, features: Sequence[Feature]) -> Baseline | None:
        """Some cells split by the features' coarse bins, or None once they are too thin."""
        if baseline is None:
            return None
        cells: Cells = baseline.cells
        for feature in features:
            cells = self.screen.counter.refine(cells, feature.coarse.view)
            if len(cells) * tuning.ROWS_A_CELL > cells.weight.sum():
                return None
        return self.screen.baseline_of(cells) if features else baseline


class Trial:
    """A fit with some columns that may not be kept."""

    def __init__(self, stage: Stage, fit: Fit) -> None:
        self.stage, self.fit = stage, fit
        self.features: dict[int, Feature] = {}
        self._known = len(fit.tables)
        self._cost_before, self._log_ways = stage.fit.cost(self._known), 0.0
        self._offers: list[Offer] = []

    def add(self, offer: Offer) -> None:
        """Add a table."""
        self.fit.add(offer.shape, offer.variance)
        self._offers.append(offer)

    def add_interaction(self, pair: Sequence[int] = ()) -> None:
        """Add the table of a pair or, without one, the best of a new column with chosen ones."""
        features = self.stage.features | self.features
        options = [pair] if pair else [[other, *self.features] for other in self.stage.picks]
        options += [list(features)] * (not pair and len(features) > 2)
        rough = rough_evidence(
            self.fit.residuals, features, [tuple(sorted(one)) for one in options]
        )
        if max(rough.values(), default=0) > 0:
            columns = list(rough)[first_best(np.array(list(rough.values())))]
            offer = best_table(self.fit.residuals, [features[column] for column in columns])
            if offer.nats > log(len(options)):
                self.add(offer)
                self._log_ways = log(len(options))

    def is_recode(self, column: int) -> bool:
        """Whether a chosen column with well-filled levels determines this one."""
        sample = self.fit.sample
        codes = sample.grid.bins(self.features[column].axis.codes)
        for axis in (pick.feature.axis for pick in self.stage.picks.values()):
            if axis.codes.size * tuning.ROWS_A_CELL <= axis.levels.total:
                known, recode = sample.grid.bins(axis.codes), np.empty(axis.codes.size, np.uint32)
                for cells in (slice(None, None, len(codes) // _GLANCE + 1), slice(None)):
                    recode[known[cells]] = codes[cells]
                    if (recode[known[cells]] != codes[cells]).any():
                        break
                else:
                    return True
        return False

    def evidence(self) -> Proof:
        """The evidence for the new tables once they are fitted. Rare classes cannot inflate it."""
        if not self._offers:
            return Proof()
        self.fit.settle(sweeps=3, resting=self._known)
        gain = self._cost_before - self.fit.cost(self._known) - self._log_ways
        nats, (first, *others) = gain, [offer.shape for offer in self._offers]
        if any(offer.is_checked for offer in self._offers):
            temper = max(shape.lens.temper for shape in (first, *others))
            nats = min(gain / temper, sum(offer.nats for offer in self._offers) - self._log_ways)
        axes = [feature.axis for feature in self.features.values()]
        is_plain = not any(axis.is_ordered and len(axis.levels) > 2 for axis in axes)
        is_plain &= (
            len(self.fit.sample.lenses) == 1
            and not self.fit.sample.counter.schema.design.has_groups
        )
        if is_plain and not (others or first.log_ways):
            nats = sharpened(nats, (first.size - 1) * max(first.lens.width - 1, 1))
        if first.lens.width > 1:  # a trend in the classes' order may have had a chance too
            nats -= log(len(self.stage.fit.residuals))
        return Proof(gain, nats)

    def accept(self, gain: float = 0.0, p_value: float = 1.0, pair: Sequence[int] = ()) -> Stage:
        """The stage with the new columns."""
        stage, partners = self.stage, dict(zip(pair, reversed(pair), strict=True))
        # A copy of a column must not be chosen for what the column's own first table left.
        add_tables(self.fit, stage.features | self.features, self.features, interactions=False)
        picks = {
            column: Pick(feature, gain, p_value, partners.get(column))
            for column, feature in self.features.items()
        }
        cells = stage.split(stage.cells, list(self.features.values()))
        return replace(stage, picks=stage.picks | picks, fit=self.fit, cells=cells)
