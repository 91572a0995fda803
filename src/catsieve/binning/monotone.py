"""The best cuts among those whose bins' rates only rise."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from catsieve.arrays import Array, Floats, Ints

_ROUNDING = 1e-11


def monotone_cuts(
    scores: Floats, sums: Floats, weights: Floats, sign: int
) -> Iterator[tuple[Ints, float]]:
    """The best cuts for 1 bin, 2 bins and so on, if `sums` over `weights` must follow a sign.

    With a sign of 0, each number of bins takes the better direction.
    """
    ladders = [_rising_cuts(scores, way * sums, weights) for way in ([sign] if sign else [1, -1])]
    for rivals in zip_longest(*ladders):
        yield max(filter(None, rivals), key=lambda one: one[1])


def _rising_cuts(scores: Floats, sums: Floats, weights: Floats) -> Iterator[tuple[Ints, float]]:
    """Dynamic programming over the last bin. The bins that may precede it are those of lower rate,
    so with the bins that end at each border in order of rate, the best is a running maximum."""
    count = len(sums)
    totals, rows = (np.append(0, one.cumsum()) for one in (sums, weights))
    with np.errstate(divide="ignore", invalid="ignore"):  # the runs that do not exist
        rates = np.where(
            np.isfinite(scores), (totals - totals[:, None]) / (rows - rows[:, None]), np.inf
        )
    slack = _ROUNDING * np.abs(sums).sum() / weights.sum()
    order = np.argsort(rates.T, axis=1).astype(np.int16)
    ranked = np.take_along_axis(rates.T, order, 1)
    lower = np.array(
        [one.searchsorted(own + slack, "right") for one, own in zip(ranked, rates, strict=True)],
        np.int16,
    )
    del rates, ranked
    best = np.full(scores.shape, -np.inf)  # at [i, j], up to atom j with a last bin from atom i
    best[0] = scores[0]
    earlier: list[Array] = []  # for each such last bin, where the one before it starts
    while np.isfinite(score := best[:, count].max()):
        ends = [count, int(best[:, count].argmax())]
        for starts in reversed(earlier):
            ends.append(int(starts[ends[-1], ends[-2]]))
        yield np.array(ends[-2:0:-1], np.int64), float(score)
        arriving = np.take_along_axis(best.T, order, 1)
        leading = np.maximum.accumulate(arriving, axis=1)
        places = np.arange(count + 1, dtype=np.int16) * (arriving == leading)
        leaders = np.take_along_axis(np.maximum.accumulate(places, axis=1), lower - 1, 1)
        earlier.append(np.take_along_axis(order, leaders, 1))
        best = np.where(lower > 0, scores + np.take_along_axis(arriving, leaders, 1), -np.inf)
