"""The target as a vector, with its link, variance and loss. Nothing else in a fit asks its kind.

`eta` is a sum of tables, and `means` are what it predicts. Both have a row for each cell and a
column for each *field* of the vector.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.fitting import kernels
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.model.predictor import Predictor
from catsieve.model.scoring import Score, Yardstick
from catsieve.runtime.simd import lanes_for
from catsieve.runtime.workers import add_up

_LEAST_SHARE = 1e-12
_LEAST_DISPERSION = 1e-8


class Moments(NamedTuple):
    """Each cell's sums of the weights, and by field of the vector and of its square under them."""

    weight: Floats
    totals: Floats
    squares: Floats

    def scatter(self, means: Floats) -> Floats:
        """The squared residuals about some means."""
        return np.maximum(self.squares + means * (self.weight * means - 2 * self.totals), 0)


def target_of(counter: Counter, class_weights: ClassWeights = "gk") -> Target:
    """The target of some rows."""
    schema = counter.schema
    if schema.kind == "quantity":
        return Quantity.of(counter)
    shares = counter.root.weight / counter.root.weight.sum()
    scales = class_scales(class_alphas(class_weights, schema.classes, shares), shares)
    yardstick = Yardstick(scales, schema.kind == "ordered" and class_weights == "gk")
    if len(shares) == 2:
        return TwoClasses(shares, yardstick)
    if schema.kind == "classes":
        return Classes(shares, yardstick)
    ranks = np.arange(len(shares)) - shares @ np.arange(len(shares))
    return Classes(shares, yardstick, ranks / (sqrt(shares @ ranks**2) or 1))


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """An exponential family with its canonical link.

    Attributes:
        plain: The prediction without columns: each class's share, or a quantity's mean.
        yardstick: How errors count in tau.
        scores: For classes that may have an order, their standardised ranks. A *trend* is a table
            whose one effect moves each class in proportion to these.
    """

    plain: Floats
    yardstick: Yardstick
    scores: Floats | None = None

    has_dispersion = False

    @property
    def width(self) -> int:
        """The number of fields."""
        return 1

    @property
    def free_share(self) -> float:
        """The share of the fields that are free to vary, since the shares of classes sum to 1."""
        return 1.0

    @abstractmethod
    def intercept(self) -> Floats:
        """The eta that gives the plain prediction."""

    @abstractmethod
    def moments(self, counter: Counter, cells: Cells, are_squared: bool = False) -> Moments:
        """The cells' moments, under the weights or under their squares."""

    @abstractmethod
    def vectors(self, cells: Cells) -> Floats:
        """The vector of a row in each state, less any value that the row has of its own."""

    @abstractmethod
    def evaluate(self, moments: Moments, eta: Floats) -> tuple[Floats, float]:
        """The means, and minus the log-likelihood at a dispersion of 1."""

    def means(self, eta: Floats) -> Floats:
        """What some sums of tables predict."""
        none = np.zeros_like(eta)
        return self.evaluate(Moments(none[:, :1], none, none), eta)[0]

    @abstractmethod
    def stabilised(self, means: Floats) -> Floats:
        """Means on the scale on which a row's variance is the same everywhere."""

    @abstractmethod
    def variances(self, means: Floats) -> Floats:
        """A row's variance in each field, at a dispersion of 1."""

    @abstractmethod
    def error(self, moments: Moments, means: Floats) -> float:
        """The squared errors, as tau counts them."""

    @abstractmethod
    def predictor(self, fitted: Predictor) -> Predictor:
        """A sum of tables by field, as a predictor of the target itself."""

    def curvature_along(self, weight: Floats, means: Floats, change: Floats) -> float:
        """The second derivative of the loss along a change in eta."""
        return float(np.vdot(weight * self.variances(means), change**2))

    def covariance(self, squared: Moments, means: Floats) -> Floats:
        """That of the residuals between fields, scaled so that Pearson's chi-square sums it."""
        return np.ones((1, 1))

    @abstractmethod
    def error_rates(self, weight: Floats, means: Floats) -> Floats:
        """For each field, about how much squared error goes with a unit of deviance."""

    def dispersion(self, loss: float, freedom: float) -> float:
        """The estimate from a loss with so many residual degrees of freedom."""
        return 1.0

    @property
    def held_within(self) -> tuple[float, float] | None:
        """The bounds, if any values lay beyond them."""
        return None

    def by_field(self, predictions: Floats) -> Floats:
        """A predictor's means on the scale of a fit."""
        return predictions[:, -self.width :]

    def standardised(self, counter: Counter, hold: bool = True) -> Counter:
        """The rows on the scale of a fit, with any wild values held in bounds."""
        return counter

    def score(self, counter: Counter, cells: Cells, predictions: Floats) -> Score:
        """Score the prediction for each cell against the plain one."""
        klass, by_state = cells.states.klass, predictions[cells.states.cell]
        return Score.of(by_state, self.plain, self.yardstick, klass, cells.weight, cells.square)


class Classes(Target):
    """An indicator for each class, under a multinomial logit."""

    @property
    def width(self) -> int:
        return len(self.plain)

    @property
    def free_share(self) -> float:
        return 1 - 1 / max(len(self.plain), 2)

    def intercept(self) -> Floats:
        return np.log(self.plain + _LEAST_SHARE)

    def moments(self, counter: Counter, cells: Cells, are_squared: bool = False) -> Moments:
        weight = cells.square if are_squared else cells.weight
        totals = np.ascontiguousarray(cells.dense(weight)[:, -self.width :])
        return Moments(cells.by_cell(weight)[:, None], totals, totals)

    def vectors(self, cells: Cells) -> Floats:
        return np.eye(cells.classes)[:, -self.width :].take(cells.states.klass, axis=0)

    def evaluate(self, moments: Moments, eta: Floats) -> tuple[Floats, float]:
        means, wholes = np.exp(eta), np.empty(len(eta))
        kernels.normalise(means, lanes_for(self.width), wholes)
        return means, float(np.vdot(moments.weight, np.log(wholes)) - np.vdot(moments.totals, eta))

    def variances(self, means: Floats) -> Floats:
        return means * (1 - means)

    def stabilised(self, means: Floats) -> Floats:
        angles: Floats = 2 * np.arcsin(np.sqrt(means.clip(0, 1)))
        return angles

    def curvature_along(self, weight: Floats, means: Floats, change: Floats) -> float:
        return kernels.variance_along(weight, means, change, lanes_for(self.width))

    def covariance(self, squared: Moments, means: Floats) -> Floats:
        both = (squared.totals - squared.weight * means / 2).T @ means
        products = np.diag(squared.totals.sum(0)) - both - both.T
        rows = squared.weight[:, 0] @ means
        shares = (squared.totals.sum(0) > 0) * (
            1 - squared.weight[:, 0] @ means**2 / (rows + 1e-300)
        )
        scales = np.sqrt(shares.clip(0) / np.maximum(products.diagonal(), 1e-12 * rows + 1e-300))
        covariance: Floats = products * np.outer(scales, scales)
        return covariance

    def error_rates(self, weight: Floats, means: Floats) -> Floats:
        slopes = self.variances(means)  # of a probability in its log-odds
        typical = weight[:, 0] @ slopes**2 / (weight[:, 0] @ slopes + 1e-300)
        rates: Floats = self.yardstick.scales * typical
        return rates

    def error(self, moments: Moments, means: Floats) -> float:
        means, totals = map(self.yardstick.vectors, (means, moments.totals))
        squares = Moments(moments.weight, totals, totals).scatter(means)
        return float((squares @ self.yardstick.scales).sum())

    def predictor(self, fitted: Predictor) -> Predictor:
        return fitted.rounded()


class TwoClasses(Classes):
    """The indicator of the second class, under a logit."""

    @property
    def width(self) -> int:
        return 1

    @property
    def free_share(self) -> float:
        return 1.0

    def intercept(self) -> Floats:
        return np.diff(super().intercept())

    def evaluate(self, moments: Moments, eta: Floats) -> tuple[Floats, float]:
        odds = np.exp(eta)
        wholes = 1 + odds
        loss = np.vdot(moments.weight, np.log(wholes)) - np.vdot(moments.totals, eta)
        return odds / wholes, float(loss)

    curvature_along = Target.curvature_along
    covariance = Target.covariance

    def error_rates(self, weight: Floats, means: Floats) -> Floats:
        return np.array([super().error_rates(weight, means).sum()])

    def error(self, moments: Moments, means: Floats) -> float:
        return float(moments.scatter(means).sum() * self.yardstick.loss(np.array([-1.0, 1.0])))

    def predictor(self, fitted: Predictor) -> Predictor:
        sides = np.array([-0.5, 0.5])
        terms = tuple(replace(term, effects=term.effects * sides) for term in fitted.terms)
        return Predictor(fitted.intercept * sides, terms).rounded()


@dataclass(frozen=True, eq=False)
class Quantity(Target):
    """A value, held within `bounds` and counted in `unit`s from its mean, by least squares."""

    unit: float = 1.0
    bounds: tuple[float, float] = (-inf, inf)
    is_held: bool = False

    has_dispersion = True

    @classmethod
    def of(cls, counter: Counter) -> Quantity:
        """A few values may lie as far beyond all the others as those span, but no further."""
        extent, yardstick = counter.schema.extent, Yardstick(np.ones(1))
        assert extent is not None
        span = extent.high - extent.low if extent.high > extent.low else inf
        bounds = max(extent.lowest, extent.low - span), min(extent.highest, extent.high + span)
        middle, half = bounds[0] / 2 + bounds[1] / 2, (bounds[1] / 2 - bounds[0] / 2) or 1.0
        rough = cls(np.array([middle]), yardstick, None, half, bounds).standardised(counter)
        rows, total, square = rough.moments(rough.root)[0].sum(1)
        unit = half * sqrt(max(square / rows - (total / rows) ** 2, 0)) or 1.0
        is_held = bounds != (extent.lowest, extent.highest)
        return cls(np.array([middle + half * rough.mean]), yardstick, None, unit, bounds, is_held)

    @property
    def held_within(self) -> tuple[float, float] | None:
        return self.bounds if self.is_held else None

    def by_field(self, predictions: Floats) -> Floats:
        return (predictions - self.plain) / self.unit

    def intercept(self) -> Floats:
        return np.zeros(1)

    def moments(self, counter: Counter, cells: Cells, are_squared: bool = False) -> Moments:
        by_state = counter.moments(cells, centre=0.0)[int(are_squared)]
        return Moments(*(np.ascontiguousarray(cells.by_cell(one))[:, None] for one in by_state))

    def vectors(self, cells: Cells) -> Floats:
        return np.zeros((len(cells.states), 1))

    def evaluate(self, moments: Moments, eta: Floats) -> tuple[Floats, float]:
        return eta, float(moments.scatter(eta).sum()) / 2

    def variances(self, means: Floats) -> Floats:
        return np.ones_like(means)

    def stabilised(self, means: Floats) -> Floats:
        return means

    def error_rates(self, weight: Floats, means: Floats) -> Floats:
        return np.array([self.unit**2])

    def dispersion(self, loss: float, freedom: float) -> float:
        return max(2 * loss / max(freedom, 1), _LEAST_DISPERSION)

    def error(self, moments: Moments, means: Floats) -> float:
        low, high = (np.array(self.bounds) - self.plain) / self.unit
        return float(moments.scatter(means.clip(low, high)).sum()) * self.unit**2

    def predictor(self, fitted: Predictor) -> Predictor:
        return replace(fitted, bounds=self.bounds).rounded(self.unit, float(self.plain[0]))

    def standardised(self, counter: Counter, hold: bool = True) -> Counter:
        return counter.changed(partial(self._values, self.bounds if hold else (-inf, inf)))

    def score(self, counter: Counter, cells: Cells, predictions: Floats) -> Score:
        return counter.total(partial(self._score, predictions[cells.states.cell, 0]), cells, add_up)

    def _values(self, bounds: tuple[float, float], piece: Piece, _: int) -> dict[str, Any]:
        assert piece.values is not None
        values = piece.values.clip(*bounds)
        values -= self.plain[0]
        values /= self.unit
        return {"values": values}

    def _score(self, by_state: Floats, piece: Piece, states: Codes) -> Score:
        assert piece.values is not None
        rows = np.flatnonzero(states < len(by_state))
        weights = (
            np.ones(len(rows)) if one is None else one[rows] for one in (piece.mass, piece.squares)
        )
        return Score.of_values(by_state[states[rows]], self.plain[0], piece.values[rows], *weights)
