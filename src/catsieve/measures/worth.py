"""What a split should be worth on new rows, and how surely it is more than chance."""

from math import log

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import Gains

# A predictor learns an interaction from its pairs of features, not cell by cell, so it meets only
# part of the cellwise noise.
_NOISE_MET = 0.5


def expected_worth(
    gains: Gains, baseline: Baseline, optimism: Floats, log_ways: Floats | float = 0.0
) -> Floats:
    """The error that each split should remove from new rows.

    The pooled gain counts in full, less its `optimism`. What differs between cells is shrunk by
    the predictor, so it counts by the share of it that is signal. `log_ways` is the log of how
    many splits were searched for such differences.
    """
    whole, pooled, seen = gains.cellwise, gains.pooled, baseline.seen_share
    boost = np.clip(whole.excess / np.maximum(pooled.excess, 1e-12), 1, baseline.logit_boost / seen)
    noise = np.maximum(whole.mean - pooled.mean, 1e-12)
    luck = np.sqrt(noise * whole.scale * (1 + log_ways))
    signal = np.maximum(whole.excess - boost * pooled.excess - luck, 0)
    interaction = signal**2 / (signal + _NOISE_MET * noise)
    worth: Floats = (boost * (pooled.gain - optimism) + interaction) / seen
    return worth


def log_p_values(gains: Gains, baseline: Baseline) -> Floats:
    """The better of each split's two tests, allowing for there being two."""
    if len(baseline.cells) == 1:  # they coincide, and the cellwise one has exact moments
        return gains.cellwise_log_p() + log(2)
    return np.minimum(gains.cellwise_log_p(), gains.pooled_log_p()) + log(2)


def first_best(scores: Floats) -> int:
    """The first of the scores that equal the largest, up to rounding."""
    return int(np.argmax(scores >= scores.max() - 1e-9 * (1 + abs(scores.max()))))


def best_first(scores: Floats) -> Ints:
    """The order from the largest score down. Scores that differ only by rounding keep theirs."""
    return np.argsort(-scores.astype(np.float32), kind="stable")
