"""The one criterion by which columns, bins and interactions are chosen.

A table's effects are made of *components*, such as its levels or some curves along its bins. Each
has a sum of residuals and a curvature for each class. Under a Gaussian prior on the effects, the
*evidence* is the log of the marginal likelihood ratio against no effects, at the prior variance
that makes it largest. It pays for every free number, so a table of noise has none.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import log1p, sqrt

import numpy as np
from scipy.special import log_ndtr

from catsieve import tuning
from catsieve.arrays import Floats, Ints
from catsieve.runtime.kernels import summing_kernel

_ROUNDS = 6


@dataclass(frozen=True)
class Evidence:
    """For one table: the evidence, the prior variance, and by class the gain to expect."""

    nats: float
    variance: float
    gains: Floats


def weigh(margin: Floats, freedom: float, spread: Floats | None = None) -> Evidence:
    """The evidence in `margin[component]`, which holds each class's sum and then its curvature.

    `spread` is each component's share of the prior variance. `freedom` is the part of the
    curvature that noise fills, which is less than 1 because the sums are constrained.
    """
    found = weigh_each(margin, np.array([0, len(margin)]), np.array([freedom]), spread)[0]
    return Evidence(found[0], found[1], found[2:])


def weigh_each(
    margins: Floats, starts: Ints, freedom: Floats, spread: Floats | None = None
) -> Floats:
    """A row of `Evidence`'s fields for each run of components."""
    out = np.zeros((len(freedom), 2 + margins.shape[1] // 2))
    spread = np.ones(len(margins)) if spread is None else spread
    _weigh(np.ascontiguousarray(margins), starts, freedom, spread, tuning.WIDEST_PRIOR, out)
    return out


def log_p_values(nats: Floats) -> Floats:
    """The log chance of this much evidence from noise, as for any variance that may be 0."""
    return np.where(nats > 0, log_ndtr(-np.sqrt(2 * np.abs(nats))), 0.0)


def sharpened(nats: float, dimensions: int) -> float:
    """The evidence whose `log_p_values` is exact, if only one table of so many effects was tried.

    It is Barndorff-Nielsen's correction. Where several shapes are tried, its absence pays for them.
    """
    root = sqrt(4 * max(nats, 0) / max(dimensions, 1))
    return nats + log1p(root / 3 + root**2 / 36)


@summing_kernel
def _weigh(
    margins: Floats, starts: Ints, freedom: Floats, spread: Floats, widest: float, out: Floats
) -> None:
    classes, longest = margins.shape[1] // 2, 0
    for table in range(len(freedom)):
        longest = max(longest, starts[table + 1] - starts[table])
    squares, curvatures = np.empty(longest * classes), np.empty(longest * classes)
    for table in range(len(freedom)):
        count = 0
        for klass in range(classes):
            for at in range(starts[table], starts[table + 1]):
                squares[count] = margins[at, klass] ** 2 * spread[at]
                curvatures[count] = margins[at, classes + klass] * spread[at]
                count += 1
        # Fisher scoring, from above: from 0, the largest components would drown out the rest.
        variance, free = widest, freedom[table]
        for _ in range(_ROUNDS):
            excess = information = 0.0
            for at in range(count):
                trust = 1 / (1 + curvatures[at] * variance) ** 2
                excess += trust * (squares[at] - free * curvatures[at])
                information += trust * curvatures[at] ** 2
            estimate = min(max(excess / (free * information + 1e-300), variance / 64), widest)
            variance, change = estimate, estimate / variance
            if 0.9 < change < 1.1:
                break
        fit, cost, product, size = 0.0, 0.0, 1.0, starts[table + 1] - starts[table]
        for klass in range(classes):
            gain = 0.0
            for at in range(klass * size, (klass + 1) * size):
                shrunk = variance / (1 + curvatures[at] * variance)
                fit += squares[at] * shrunk
                gain += squares[at] * shrunk**2 * curvatures[at]
            out[table, 2 + klass] = gain
        for at in range(count):
            product *= 1 + curvatures[at] * variance
            if product > 1e200:  # logarithms are slow, so take few
                cost, product = cost + np.log(product), 1.0
        out[table, 0] = (fit - free * (cost + np.log(product))) / 2
        out[table, 1] = variance
