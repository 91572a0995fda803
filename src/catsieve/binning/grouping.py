"""Groups of levels that behave alike against the target.

Each level becomes a point, placed so that merging two loses about the gain that Ward's method
says it does.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from math import lgamma, log

import numpy as np
from scipy.special import gammaln

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.binning import kernels
from catsieve.binning.levels import MOST_LEVELS_TO_MERGE


def points(sums: Floats, curvatures: Floats, shrink: bool = True) -> tuple[Floats, Floats]:
    """Each level's effect, pulled toward 0 by as much as it is likely to be noise; its weight."""
    weights = np.maximum(curvatures.sum(1), 1e-9)
    scaled = sums / np.sqrt(np.maximum(curvatures.sum(0) / weights.sum(), 1e-12))
    observed = (scaled**2).sum(1) / weights
    # Never quite 0, so that levels stay ordered by their evidence.
    signal = max(observed.sum() - sums.size / 2, 0.05 * observed.sum(), 1e-300) / weights.sum()
    return scaled / (weights + shrink * sums.shape[1] / 2 / signal)[:, None], weights


def merged_groups(points: Floats, weights: Floats) -> Iterator[tuple[Ints, float]]:
    """Each point's group and the spread between groups, for 1 group, 2 groups and so on."""
    # Boxes are numbered by what they hold, so that the levels' names break only exact ties.
    if len(points) > MOST_LEVELS_TO_MERGE:
        box = _boxes(points, weights)
    else:
        keys = [(points**2).sum(1), weights, *points[:, :1].T]
        box = np.argsort(np.lexsort([key.astype(np.float32) for key in keys]))
    sizes = np.bincount(box, weights).astype(np.float64)
    centres = _centres(box, points, weights)
    products = np.einsum("id,jd->ij", centres, centres)
    distances = np.maximum(products.diagonal() + products.diagonal()[:, None] - 2 * products, 0)
    groups = np.zeros((len(sizes), len(sizes)), np.int64)
    losses = np.zeros(len(groups))
    kernels.merge_closest(distances, sizes, groups, losses)
    for group, loss in zip(groups, losses, strict=True):
        yield group[box], losses[0] - loss


def without_small(groups: Ints, points: Floats, weights: Floats, least: float) -> Ints:
    """Merge each group of less than `least` weight into its nearest, smallest first."""
    while groups.max() > 0 and (sizes := np.bincount(groups, weights)).min() < least:
        centres = _centres(groups, points, weights)
        small = int(sizes.argmin())
        distances = ((centres - centres[small]) ** 2).sum(1)
        distances[small] = np.inf
        groups = np.where(groups == small, distances.argmin(), groups)
        groups -= groups > small
    return groups


def log_ways_to_group(groups: Ints) -> float:
    """The log of how many groupings a search chose among.

    It counts all those with so many groups or, if that is fewer, those with these sizes. Singling
    out a few levels is then cheap.
    """
    sizes = np.bincount(groups)
    levels, count = len(groups), len(sizes)
    arrangements = lgamma(levels + 1) - gammaln(sizes + 1).sum()
    choices_of_sizes = lgamma(levels) - lgamma(count) - lgamma(levels - count + 1)
    ways = min(arrangements + choices_of_sizes, levels * log(count)) - lgamma(count + 1)
    return float(ways + log(count)) if count < levels else 0.0


def _centres(groups: Ints, points: Floats, weights: Floats) -> Floats:
    centres: Floats = sum_rows(groups, points * weights[:, None])
    return centres / np.bincount(groups, weights)[:, None]


def _boxes(points: Floats, weights: Floats) -> Ints:
    """Keep halving the box that is most spread out, at its mean along its widest axis."""
    box = np.zeros(len(points), np.int64)
    waiting: list[tuple[float, int, Ints]] = []

    def consider(number: int, members: Ints) -> None:
        offsets = points[members] - weights[members] @ points[members] / weights[members].sum()
        spreads = (weights[members] @ offsets**2).astype(np.float32)
        is_above = offsets[:, spreads.argmax()] > 1e-12
        if is_above.any() and not is_above.all():
            heappush(waiting, (-float(spreads.sum()), number, members[is_above]))

    consider(0, np.arange(len(points)))
    for new in range(1, MOST_LEVELS_TO_MERGE):
        if not waiting:
            break
        _, old, above = heappop(waiting)
        box[above] = new
        consider(old, np.flatnonzero(box == old))
        consider(new, above)
    return box
