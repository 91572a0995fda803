"""The criterion by which shapes, bins and interactions are chosen.

A table's effects are made of *components*, such as its levels or some curves along its bins. Each
has a sum of residuals U and a variance V in each field. Under a Gaussian prior of variance v, the
log of the marginal likelihood ratio against no effects is

    sum of (U**2 * v / (1 + V * v) - freedom * log(1 + V * v)) / 2

and the *evidence* is its largest value over v. It pays for every free number, so noise has little.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats, Ints, halves
from catsieve.runtime.kernels import summing_kernel

_ROUNDS = 6


def weigh(sums: Floats, freedom: float, spread: Floats | None = None) -> tuple[float, float]:
    """The evidence and the prior variance, from `sums[component]`: each field's U, then its V.

    `spread` is each component's share of the prior variance. `freedom` is the share of the
    coefficients that are free, which is less than 1 where the sums are constrained.
    """
    found = weigh_each(sums, np.array([0, len(sums)]), np.array([freedom]), spread)[0]
    return found[0], found[1]


def weigh_each(sums: Floats, starts: Ints, freedom: Floats, spread: Floats | None = None) -> Floats:
    """For each run of components: the evidence, the prior variance, and each field's gain."""
    out = np.zeros((len(freedom), 2 + sums.shape[1] // 2))
    spread = np.ones(len(sums)) if spread is None else spread
    _weigh(np.ascontiguousarray(sums), starts, freedom, spread, tuning.WIDEST_PRIOR, out)
    return out


def without_margins(sums: Floats, sizes: Sequence[int]) -> Floats:
    """A table's sums, changed in place to leave out what an effect of each axis would take."""
    totals, variances = halves(sums.reshape(*sizes, -1))
    for axis in range(len(sizes)):
        others = tuple(other for other in range(len(sizes)) if other != axis)
        means = totals.sum(others, keepdims=True) / (variances.sum(others, keepdims=True) + 1e-300)
        totals -= variances * means
    return sums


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
