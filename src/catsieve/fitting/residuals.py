"""What a fit leaves, from which any further table is judged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple, Protocol

import numpy as np

from catsieve.arrays import Floats, halves
from catsieve.binning.levels import Binning
from catsieve.counting.counts import View
from catsieve.counting.units import Terms
from catsieve.fitting.sample import Sample, Sums
from catsieve.fitting.tables import Offer, Shape
from catsieve.fitting.targets import Moments
from catsieve.measures.design.clusters import Clusters
from catsieve.measures.evidence import weigh, without_margins
from catsieve.measures.guard import Margin, blended

_TINY = 1e-300


def _total(by_cell: Floats) -> Floats:
    return np.ones(len(by_cell)) @ by_cell  # far quicker than a sum along the long axis


class Projection(NamedTuple):
    """A new table's slots, regressed on the tables that gave some means.

    Attributes:
        unexplained: At [field, slot, slot], the share of the information that is left.
        sums: The part of the slots' residuals that shrinkage has left in those tables. Taking it
            out gives Neyman's C(alpha) test, which holds although they are not at their maximum.
    """

    unexplained: Floats
    sums: Floats | float = 0.0


class Known(Protocol):
    """Whatever gave some means, and so has taken up part of a new table."""

    def projection(self, residuals: Residuals, views: Sequence[View]) -> Projection | None:
        """None if the table is too large."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """The residuals, over the dispersion, of some means that have `spent` degrees of freedom.

    They are by field or, if `is_trend`, one along the classes' scores. Evidence is weighed as if
    `design_effect` rows told as much as one.
    """

    sample: Sample
    means: Floats
    dispersion: float
    spent: float
    is_trend: bool
    design_effect: float = 1.0

    @classmethod
    def of(
        cls,
        sample: Sample,
        means: Floats,
        dispersion: float,
        spent: float,
    ) -> list[Residuals]:
        """By field and then, if the classes may have an order, along it."""
        ways = [False] if sample.target.scores is None else [False, True]
        return [cls(sample, means, dispersion, spent, is_trend) for is_trend in ways]

    @cached_property
    def curvatures(self) -> Floats:
        """The second derivative of the loss in each cell's eta."""
        return self.sample.weight * self._row_variances

    @cached_property
    def by_cell(self) -> Floats:
        """Each cell's sums of weighted residuals."""
        moments = self._along(self.sample.moments)
        return (moments.totals - moments.weight * self._means) / self.dispersion

    @cached_property
    def values(self) -> Floats:
        """Each cell's sums of residuals, and then their variances as the evidence takes them."""
        return np.hstack([self.by_cell, blended(self._expected, self._scatter) * self._scale])

    @property
    def free_share(self) -> float:
        """The share of the fields that are free. Variances in `values` are spread over those."""
        return 1.0 if self.is_trend else self.sample.target.free_share

    def by_state(self) -> tuple[Floats, Floats]:
        """The residuals of a row in each state, less any value of its own, and their variances."""
        cells, vectors = self.sample.cells.states.cell, self.sample.vectors
        vectors = vectors @ self._scores if self.is_trend else vectors
        residuals = (vectors - self._means.take(cells, axis=0)) / self.dispersion
        return residuals, self._row_variances.take(cells, axis=0)

    def sums(self, views: Sequence[View]) -> Floats:
        """The `values` by slot, over the design effect. An interaction's hold no main effect."""
        sums = self._sums[0].by(views) / self.design_effect
        return without_margins(sums, [view.size for view in views]) if len(views) > 1 else sums

    def curvatures_by(self, views: Sequence[View]) -> Floats:
        """The `curvatures` in each slot."""
        return self._sums[1].by(views)

    def margin(self, views: Sequence[View], known: Known | None = None) -> Margin:
        """A table's sums as the guard takes them, allowing for what is `known`."""
        sample, target = self.sample, self.sample.target
        sums, variances = halves(self._sums[0].by(views))
        powers = sample.powers_by(views)
        margin = Margin(
            sums,
            self.curvatures_by(views),
            variances / self._scale,
            powers[:, 1],
            powers[:, 2],
            np.ones((1, 1)) if self.is_trend else self._covariance,
        )
        if known and (found := known.projection(self, views)):
            margin = replace(margin, sums=sums - found.sums, unexplained=found.unexplained)
        if sample.counter.schema.design.has_groups:
            margin = replace(margin, clusters=self._clusters(views, powers[:, 1]))
        if target.has_dispersion:
            scatter = sample.sums(views, self._scatter)
            thinness = powers[:, 1:2] / (powers[:, :1] ** 2 + _TINY)
            scatter = np.maximum(scatter - thinness * sums**2, 0) / np.maximum(1 - thinness, 0.5)
            freedom = sample.all_rows - self.spent
            margin = replace(margin, scatter=scatter, freedom=freedom)
        return margin

    def under_design(self, views: Sequence[View]) -> Residuals:
        """These residuals, with the design effect of a table."""
        sample = self.sample
        if not (sample.counter.schema.design.has_groups or sample.target.has_dispersion):
            return self
        other = replace(self, design_effect=self.margin(views).design_effect)
        vars(other).update(_sums=self._sums, values=self.values)  # these it would only repeat
        return other

    def freedom(self, binnings: Sequence[Binning]) -> float:
        """The share of a table's coefficients that the intercept and single columns leave to it."""
        spent = 1 + sum(one.size - 1 for one in binnings) * (len(binnings) > 1)
        return max(1 - spent / prod(one.size for one in binnings), 0.25) * self.free_share

    def offer(self, shape: Shape, sums: Floats) -> Offer:
        """A shape with the evidence in its components' sums."""
        nats, variance = weigh(sums, shape.freedom, shape.spread)
        shape = replace(shape, is_trend=self.is_trend, design_effect=self.design_effect)
        return Offer(shape, variance / self.design_effect, nats - shape.log_ways)

    @cached_property
    def _sums(self) -> tuple[Sums, Sums]:
        return Sums(self.sample, self.values), Sums(self.sample, self.curvatures)

    @property
    def _scores(self) -> Floats:
        assert self.sample.target.scores is not None
        return self.sample.target.scores[:, None]

    @cached_property
    def _means(self) -> Floats:
        return self.means @ self._scores if self.is_trend else self.means

    @cached_property
    def _row_variances(self) -> Floats:
        if self.is_trend:
            return np.maximum(self.means @ self._scores**2 - self._means**2, 0)
        return self.sample.target.variances(self.means) / self.dispersion

    @cached_property
    def _scatter(self) -> Floats:
        """Each cell's sum of squared weighted residuals."""
        return self._along(self.sample.squared_moments).scatter(self._means) / self.dispersion**2

    @cached_property
    def _shown(self) -> Floats:
        """Each field's squared residuals and, below, their variance, under plain weights."""
        scatter = self._scatter
        if self.sample.counter.schema.weighted:
            scatter = self._along(self.sample.moments).scatter(self._means) / self.dispersion**2
        return np.array([_total(scatter), _total(self.curvatures)]) + _TINY

    @cached_property
    def _expected(self) -> Floats:
        """What `_scatter` should be, given the means."""
        if not self.sample.counter.schema.weighted:
            return self.curvatures
        # Weights may go with the target, as when a class is oversampled. That part of them is
        # random, so it counts alike in every cell.
        expected, (seen, plain) = (
            self.sample.squares_within_classes * self._row_variances,
            self._shown,
        )
        factors: Floats = _total(self._scatter) / seen * plain / (_total(expected) + _TINY)
        return expected * factors

    @cached_property
    def _scale(self) -> float:
        """The factor on variances in `values`.

        Tables that fit closely have taken up part of any new table's variance, which shows in
        residuals that are smaller than expected. What is left lies in the free fields.
        """
        seen, plain = self._shown.sum(1)
        return float(np.clip(seen / blended(plain, seen), 1e-3, 1)) / self.free_share

    @cached_property
    def _covariance(self) -> Floats:
        return self.sample.target.covariance(self.sample.squared_moments, self.means)

    def _along(self, moments: Moments) -> Moments:
        if not self.is_trend:
            return moments
        weight, counts, _ = moments
        return Moments(weight, counts @ self._scores, counts @ self._scores**2)

    def _clusters(self, views: Sequence[View], squares: Floats) -> Clusters:
        sample, size = self.sample, prod(view.size for view in views)
        residuals, _ = self.by_state()
        values = np.column_stack([residuals, np.ones(len(residuals))])
        slope = sample.target.has_dispersion / self.dispersion
        terms = Terms(sample.slots(views)[sample.cells.states.cell], size, values, slope)
        sums, strata = sample.counter.by_unit(sample.cells, terms)
        are_pools = sample.counter.units.are_pooled_in(len(sums))
        scatter, cell = float(self._scatter.sum()), np.zeros(size, np.int64)
        return Clusters(sums[..., :-1], sums[..., -1], squares, scatter, cell, strata, are_pools)
