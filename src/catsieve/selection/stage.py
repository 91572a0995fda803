"""Where a search stands: the columns so far, and their fit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from catsieve import tuning
from catsieve.counting.counts import View
from catsieve.fitting.fit import Fit
from catsieve.fitting.sample import Sample
from catsieve.fitting.within import Within
from catsieve.measures.guard import Verdict, verdict
from catsieve.shaping.interactions import with_tables
from catsieve.shaping.screening import Screen
from catsieve.shaping.shapes import Feature, best_table, first_tables

_GLANCE = 512  # cells that nearly always show two columns to differ


@dataclass(frozen=True)
class Pick:
    """A chosen column.

    Attributes:
        verdict: The guard's, from when it entered.
        partner: The column that it entered with, if the two matter only together.
        rivals: The columns that it displaced then.
    """

    feature: Feature
    verdict: Verdict
    partner: int | None = None
    rivals: Sequence[int] = ()


@dataclass(frozen=True)
class Stage:
    """The picks in order, and their settled fit."""

    screen: Screen
    picks: dict[int, Pick]
    fit: Fit

    @classmethod
    def start(cls, screen: Screen) -> Stage:
        """The stage without columns."""
        return cls(screen, {}, screen.start)

    @property
    def features(self) -> dict[int, Feature]:
        return {column: pick.feature for column, pick in self.picks.items()}

    def telling_apart(self, columns: Sequence[int]) -> Stage:
        """The stage on cells that can take tables of these columns too."""
        return replace(self, fit=self.fit.telling_apart(columns))

    def test(self, column: int) -> Verdict:
        """The guard's verdict on a column that the cells tell apart, given the picks."""
        [axis] = self.screen.axes([column])
        tables = [self.test_table([bins.view], ordered) for bins, ordered in axis.tests]
        return Verdict.of_any(tables)

    def test_table(self, views: Sequence[View], ordered: int = 0) -> Verdict:
        """The same on one table, of which the first so many bins have an order."""
        fit = self.fit
        margins = [way.margin(views, fit.blocks[way.is_trend]) for way in fit.residuals]
        return verdict(margins, ordered)

    def stands_in(self, column: int) -> bool:
        """Whether a pick only stands in for an interaction of the others.

        That can be told where the others' levels make cells that are well filled.
        """
        sample, axes = self.fit.sample, {at: one.axis for at, one in self.features.items()}
        own, views = axes.pop(column), [axis.apart.view for axis in axes.values()]
        if len(views) < 2 or prod(view.size for view in views) > sample.all_rows:
            return False
        cells = Within.of(sample, views)
        are_filled = cells.count * tuning.ROWS_A_CELL <= sample.all_rows
        tests = (cells.test(own, each_cell) for each_cell in (False, True))
        return are_filled and all(one.p_value > tuning.FALSE_ALARM_RATE for one in tests)

    def is_recode(self, column: int) -> bool:
        """Whether a column that the cells tell apart only renames a pick's well-filled levels."""
        sample = self.fit.sample
        codes, size = sample.cells.bins(column), self.screen.counter.schema.sizes[column]
        for axis in (pick.feature.axis for pick in self.picks.values()):
            if size == axis.codes.size <= axis.levels.total / tuning.ROWS_A_CELL:
                known, recode = sample.bins(axis.codes), np.empty(size, np.uint32)
                for cells in (slice(None, None, len(codes) // _GLANCE + 1), slice(None)):
                    recode[known[cells]] = codes[cells]
                    if (recode[known[cells]] != codes[cells]).any():
                        break
                else:
                    return True
        return False

    def adding(self, column: int, found: Verdict) -> Stage:
        """The stage with one more column, in the shapes that suit it."""
        fit, [axis] = self.fit.telling_apart([column]), self.screen.axes([column])
        trials = [(one, fit.adding(offer).settled()) for one, offer in first_tables(fit, axis)]
        feature, fit = min(trials, key=lambda trial: np.float32(trial[1].cost))
        picks = self.picks | {column: Pick(feature, found)}
        # A copy of a column must not be chosen for what the column's own first table left.
        return Stage(self.screen, picks, fit).with_tables([column], interactions=False)

    def noting(self, column: int, **facts: Any) -> Stage:
        """The stage with other values for some fields of a pick."""
        return replace(self, picks=self.picks | {column: replace(self.picks[column], **facts)})

    def adding_pair(self, pair: Sequence[int], found: Verdict) -> Stage:
        """The stage with two columns that matter together, of which one may be there already."""
        stage = self
        for column, partner in zip(pair, reversed(pair), strict=True):
            if column not in self.picks:
                stage = stage.adding(column, found).noting(column, partner=partner)
        offer = best_table(stage.fit, [stage.picks[column].feature for column in sorted(pair)])
        return replace(stage, fit=stage.fit.adding(offer).settled())

    def adding_all(self, columns: Sequence[int]) -> Stage:
        """The stage with many more columns. Only those that would beat chance alone get a table."""
        if not columns:
            return self
        stage, picks = self.telling_apart(columns), dict(self.picks)
        fit = stage.fit
        for column, axis in zip(columns, self.screen.axes(columns), strict=True):
            feature, offer = first_tables(fit, axis)[0]
            picks[column] = Pick(feature, found := stage.test(column))
            if found.p_value <= tuning.FALSE_ALARM_RATE:
                fit = fit.adding(offer).descended(only={offer.shape}, steps=1)
        return Stage(self.screen, picks, fit.settled())

    def with_tables(self, new: Sequence[int], interactions: bool) -> Stage:
        """The stage with the further tables that pay, of some of its columns."""
        return replace(self, fit=with_tables(self.fit, self.features, new, interactions))

    def cheapest_first(self, keep: Collection[int]) -> list[int]:
        """The picks that need not be kept, from the one that the fit would miss least."""
        columns = [column for column in self.picks if column not in keep]
        return sorted(columns, key=lambda column: np.float32(self.fit.cost_of_dropping(column)))

    def without(self, column: int) -> Stage:
        """The stage that the other columns would be at."""
        picks = {other: pick for other, pick in self.picks.items() if other != column}
        return Stage(self.screen, picks, self.fit.without(column).reweighed().settled())

    def alternatives(self, column: int, rivals: Sequence[int]) -> dict[int, float]:
        """The rivals that have nearly a pick's worth in its place, each with its share of that."""
        others = self.fit.without(column).descended()
        own, *worths = self.screen.look(others, np.array([column, *rivals])).worth.tolist()
        pairs = zip(rivals, worths, strict=True)
        return {at: min(one / own, 1.0) for at, one in pairs if one >= tuning.NEAR_EQUAL * own > 0}

    def on(self, screen: Screen) -> Stage:
        """The same tables, fitted to another screen's rows."""
        if screen is self.screen:
            return self
        sample = Sample(screen.counter, screen.target).telling_apart(self.picks)
        fit = Fit.of(sample, self.fit.tables, self.fit.dispersion)
        return Stage(screen, self.picks, fit.reweighed().settled())
