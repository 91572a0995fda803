"""A small table of effects, and what it may look like."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from catsieve.arrays import Floats
from catsieve.counting.counts import View


@dataclass(frozen=True, eq=False)
class Shape:
    """The effects that a table may have, as a sum of *components* with independent priors.

    Attributes:
        views: Its axes. A *slot* is a bin of each.
        spread: Each component's share of the prior variance.
        basis: A row of values over the slots for each component. Without one, each is a slot.
        is_trend: Whether a component has one coefficient along the classes' order, or one a field.
        freedom: The share of the coefficients that are not tied down by smaller tables or by each
            other.
        log_ways: The log of how many shapes like it were searched.
        design_effect: How many rows tell as much of it as one independent row would.
    """

    views: tuple[View, ...]
    spread: Floats
    basis: Floats | None = None
    is_trend: bool = False
    freedom: float = 1.0
    log_ways: float = 0.0
    design_effect: float = 1.0

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(view.column for view in self.views)

    @cached_property
    def size(self) -> int:
        """The number of slots."""
        return prod(view.size for view in self.views)

    def components(self) -> Floats:
        """The basis, even if there is none."""
        return np.eye(self.size) if self.basis is None else self.basis

    def by_slot(self, coefficients: Floats) -> Floats:
        """The effects that some coefficients give."""
        return coefficients if self.basis is None else self.basis.T @ coefficients

    def by_component(self, sums: Floats) -> Floats:
        """The components' sums, from those of the slots."""
        return sums if self.basis is None else self.basis @ sums

    def information(self, curvatures: Floats) -> Floats:
        """The components' curvatures, from those of the slots."""
        return curvatures if self.basis is None else self._squared_basis @ curvatures

    @cached_property
    def _squared_basis(self) -> Floats:
        assert self.basis is not None
        return self.basis**2


@dataclass(frozen=True)
class Offer:
    """A shape, its best prior variance, and its evidence net of the search for it."""

    shape: Shape
    variance: float
    nats: float


@dataclass(frozen=True, eq=False)
class Table:
    """A shape's `coefficients[component, field]`, under a Gaussian prior of some variance.

    Attributes:
        information: The curvature of the loss in each coefficient alone.
        freedom: How many of the coefficients the rows have decided, and not the prior.
        is_held: Whether it is left as it is while the others are fitted.
    """

    shape: Shape
    variance: float
    coefficients: Floats
    information: Floats
    freedom: float = 0.0
    is_held: bool = False

    @cached_property
    def precision(self) -> Floats:
        """A column with 1 over each component's prior variance, even if that is 0."""
        return 1 / (self.variance * self.shape.spread[:, None] + 1e-30)

    @cached_property
    def penalty(self) -> float:
        """What the coefficients cost under the prior, in nats."""
        return float((self.precision * self.coefficients**2).sum()) / 2

    def effects(self, scores: Floats | None) -> Floats:
        """What it adds at [slot, field], given the classes' scores."""
        effects = self.shape.by_slot(self.coefficients)
        return effects * scores if self.shape.is_trend and scores is not None else effects
