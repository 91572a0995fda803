"""The loop that fits the smooth part of a predictor. It reads cell counts, not rows."""

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.runtime.kernels import kernel


@kernel
def scale_iteratively(
    slots: Ints,
    starts: Ints,
    observed: Floats,
    priors: Floats,
    rows: Floats,
    sweeps: int,
    factors: Floats,
    odds: Floats,
) -> None:
    """Fit a multinomial logit by iterative proportional scaling.

    Term t has the rows `starts[t]` to `starts[t + 1]` of `factors`, and cell c uses row
    `slots[t, c]`. `odds[c]` is kept proportional to the product of the cell's factors. Each update
    is the exact optimum under a gamma prior worth `priors[t]` rows, so no step size is needed.
    """
    classes = odds.shape[1]
    change = np.empty(factors.shape)
    for _ in range(sweeps):
        largest = 0.0
        for term in range(len(slots)):
            for slot in range(starts[term], starts[term + 1]):
                for klass in range(classes):
                    change[slot, klass] = 0
            for cell in range(len(rows)):
                mine, expected = odds[cell], change[slots[term, cell]]
                total = 0.0
                for klass in range(classes):
                    total += mine[klass]
                inverse = 1 / total
                for klass in range(classes):
                    mine[klass] *= inverse
                    expected[klass] += rows[cell] * mine[klass]
            for slot in range(starts[term], starts[term + 1]):
                for klass in range(classes):
                    ratio = observed[slot, klass] + priors[term]
                    ratio /= change[slot, klass] + priors[term] * factors[slot, klass]
                    factors[slot, klass] *= ratio
                    change[slot, klass] = ratio
                    largest = max(largest, abs(ratio - 1))
            for cell in range(len(rows)):
                mine, ratios = odds[cell], change[slots[term, cell]]
                for klass in range(classes):
                    mine[klass] *= ratios[klass]
        if largest < 1e-4:
            return
