"""A small table of effects, and what it may look like."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from catsieve.arrays import Floats
from catsieve.counting.counts import View


@dataclass(frozen=True, eq=False)
class Lens:
    """How a slot acts on the target: through `width` effects, which `scores` spread over classes.

    Attributes:
        tie: The factor on curvatures that allows for the classes' odds being tied to each other.
        length: The part of Newton's step to take, if that is no more than `longest`.
        temper: How many rows tell as much as one independent row would.
    """

    width: int
    tie: float
    length: float
    longest: float
    scores: Floats | None = None
    temper: float = 1.0


@dataclass(frozen=True, eq=False)
class Shape:
    """What a table's effects may look like.

    Attributes:
        views: Its axes. A *slot* is a bin of each.
        lens: How each slot acts.
        spread: Each component's share of the prior variance.
        basis: A row for each component, if they are curves over the slots and not the slots.
        freedom: The share of the components that smaller tables do not already account for.
        log_ways: The log of how many shapes like it were searched.
    """

    views: tuple[View, ...]
    lens: Lens
    spread: Floats
    basis: Floats | None = None
    freedom: float = 1.0
    log_ways: float = 0.0

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(view.column for view in self.views)

    @cached_property
    def size(self) -> int:
        """The number of slots."""
        return prod(view.size for view in self.views)

    @property
    def noise(self) -> float:
        """The part of the components' curvature that noise fills."""
        return self.freedom * self.lens.temper / self.lens.tie


@dataclass(frozen=True)
class Offer:
    """A shape, its best prior variance, and its evidence net of the search for it.

    If `is_checked`, the evidence allows for a design that the likelihood does not.
    """

    shape: Shape
    variance: float
    nats: float
    is_checked: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Log-odds or amounts to add, as `effects[slot]`, under a prior of some variance.

    `weights` are the effects by component, and `margin` the components' residuals without them.
    A table that `is_held` is not fitted any further.
    """

    shape: Shape
    variance: float
    effects: Floats
    weights: Floats
    margin: Floats
    is_held: bool = False

    @classmethod
    def empty(cls, shape: Shape, variance: float, width: int) -> Table:
        """A table with no effects yet, for a target whose vector has this width."""
        count, own = len(shape.spread), shape.lens.width
        sizes = (shape.size, width), (count, own), (count, 2 * own)
        effects, weights, margin = map(np.zeros, sizes)
        return cls(shape, variance, effects, weights, margin)

    @property
    def prior(self) -> Floats:
        """The prior variance of each component."""
        return self.variance * self.shape.spread

    @cached_property
    def degrees_of_freedom(self) -> float:
        """How many of the components the rows have decided, for an average class."""
        undecided = (1 / (1 + self.certainty)).sum() / self.shape.lens.width
        return float(len(self.margin) - undecided) * self.shape.freedom

    @property
    def certainty(self) -> Floats:
        """What the rows say of each component, over what the prior does."""
        return self.margin[:, self.shape.lens.width :] * self.prior[:, None]

    @cached_property
    def penalty(self) -> float:
        """What the effects cost under the prior, in nats."""
        return float(
            np.einsum("ij,ij,i", self.weights, self.weights, 1 / (self.prior + 1e-300)) / 2
        )
