"""Groups of levels that behave alike against the target.

Each level becomes a point, placed so that merging two loses about the gain that Ward's method
says it does.
"""

from collections.abc import Iterator
from math import lgamma, log

import numpy as np
from scipy.special import gammaln

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.binning import kernels
from catsieve.binning.levels import MOST_LEVELS_TO_MERGE, Levels
from catsieve.counting.counts import Tables
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import Residuals

_MOST_COORDINATES = 2**19


def shrunk_means(residuals: Residuals, levels: Levels) -> Floats:
    """Each level's mean residual, pulled toward 0 by as much as it is likely to be noise."""
    sums = residuals.sums[levels.codes]
    weight = np.maximum(residuals.weight[levels.codes], 1e-9)
    noise = residuals.noise[levels.codes] / weight
    observed = (sums**2).sum(1) / weight
    # Never quite 0, so that levels stay ordered by their evidence.
    spread = max((observed - noise).sum(), 0.05 * observed.sum(), 1e-300) / weight.sum()
    means: Floats = sums * (spread / (weight * spread + noise + 1e-300))[:, None]
    return means


def cellwise_means(baseline: Baseline, table: Tables, levels: Levels) -> Floats | None:
    """Each level's mean residual in each cell, or None if that is too many numbers."""
    layout, size = baseline.layout, levels.coding.size
    states = len(layout.cell)
    if len(levels) > MOST_LEVELS_TO_MERGE or size * states > _MOST_COORDINATES:
        return None
    counts = np.zeros((size, states))
    counts[table.level, table.state] = table.weight
    counts = counts[levels.codes]
    expected = np.add.reduceat(counts, layout.starts[:-1], axis=1)[:, layout.cell] * layout.share
    stretch = np.sqrt(layout.scale * levels.total / layout.total[layout.cell])
    means: Floats = (counts - expected) * stretch / levels.weight[:, None]
    return means


def merged_groups(points: Floats, weights: Floats, most: int) -> Iterator[tuple[Ints, float]]:
    """Each point's group and the spread between groups, for 1 group, 2 groups and up to `most`."""
    weights = np.maximum(weights, 1e-9)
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
    groups = np.zeros((min(most, len(sizes)), len(sizes)), np.int64)
    losses = np.zeros(len(groups))
    kernels.merge_closest(distances, sizes, groups, losses)
    for group, loss in zip(groups, losses, strict=True):
        yield group[box], losses[0] - loss


def without_small(groups: Ints, points: Floats, levels: Levels, least: float) -> Ints:
    """Merge each group of less than `least` weight into its nearest, smallest first."""
    while groups.max() > 0 and (sizes := np.bincount(groups, levels.weight)).min() < least:
        centres = _centres(groups, points, levels.weight)
        small = int(sizes.argmin())
        distances = ((centres - centres[small]) ** 2).sum(1)
        distances[small] = np.inf
        groups = np.where(groups == small, distances.argmin(), groups)
        groups -= groups > small
    return groups


def overstated_gain(groups: Ints, residuals: Residuals, means: Floats, levels: Levels) -> float:
    """How far the groups' pooled gain exceeds their real one, if the levels have these means."""
    weight = residuals.weight[levels.codes]
    observed = sum_rows(groups, residuals.sums[levels.codes])
    unreal = observed - sum_rows(groups, weight[:, None] * means)
    return float(((observed * unreal).sum(1) / np.maximum(np.bincount(groups, weight), 1e-9)).sum())


def log_ways_to_group(groups: Ints) -> float:
    """The log of how many groupings a search chose among, counting those of these sizes.

    Singling out a few levels is then cheap, and keeping all apart is free.
    """
    sizes = np.bincount(groups)
    levels, count = len(groups), len(sizes)
    if count == levels:
        return log(2) * (levels > 2)
    arrangements = lgamma(levels + 1) - gammaln(sizes + 1).sum() - lgamma(count + 1)
    choices_of_sizes = lgamma(levels) - lgamma(count) - lgamma(levels - count + 1)
    return float(arrangements + choices_of_sizes + count * log(2))


def _centres(groups: Ints, points: Floats, weights: Floats) -> Floats:
    centres: Floats = sum_rows(groups, points * weights[:, None])
    return centres / np.bincount(groups, weights)[:, None]


def _boxes(points: Floats, weights: Floats) -> Ints:
    """Halve each box at its mean, along its widest axis, again and again."""
    box, rows = np.zeros(len(points), np.int64), np.arange(len(points))
    for _ in range(MOST_LEVELS_TO_MERGE.bit_length() - 1):
        offsets = points - _centres(box, points, weights)[box]
        widest = _centres(box, offsets**2, weights).astype(np.float32).argmax(1)
        is_above = offsets[rows, widest[box]] > 1e-12
        box = np.unique(2 * box + is_above, return_inverse=True)[1]
    return box
