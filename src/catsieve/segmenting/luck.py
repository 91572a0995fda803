"""What the winners of a search owe to luck, and their figures without it.

The best of several that are all but equally good leads by about the expected maximum of as many
standard errors. That holds for a split among its rivals, and again for a segment among segments.
"""

from __future__ import annotations

from math import pi, sqrt

import numpy as np
from scipy.special import logit, ndtri

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.segmenting.nodes import Node, Split

# Neighbouring cuts are much alike: a unit of the log-odds of their shares holds so many rivals.
_CUTS_A_UNIT = 2
_TINY = 1e-12


def trust(node: Node, split: Split) -> float:
    """The share of the difference between a split's sides that new rows should show."""
    lanes, sweep, yes = node.grove.lanes, node.sweep(), node.children(split)[0]
    weight, share = node.whole[1], yes.whole[1] / node.whole[1]
    places = np.flatnonzero((sweep.gains > 0) & (node.table[sweep.codes, 0] > 0))
    shares, joint = (
        lanes.running(one.table[sweep.codes, 1:2], one.whole[1:2])[places, 0] / weight
        for one in (node, yes)
    )
    # A split of much the same rows shares the winner's luck, so it is less of a rival.
    overlaps = (joint - shares * share) ** 2 / (shares * (1 - shares) * share * (1 - share))
    apart = (1 - overlaps).clip(_TINY, 1)
    gaps = (split.strength - np.sqrt(sweep.gains[places] * split.precision)).clip(0)
    closeness = apart * np.exp(-((gaps / tuning.CLOSE_SPLIT) ** 2) / apart)
    lane = lanes.of_places[places]
    is_own, others = lanes.columns[lane] == split.column, np.zeros(lanes.columns.max() + 1)
    np.maximum.at(others, lanes.columns[lane], closeness * ~is_own)
    steps = np.abs(np.diff(logit(shares), prepend=0)).clip(max=1) / lanes.rivals[lane]
    is_next_cut = is_own & ~lanes.is_free[lane] & (np.diff(lane, prepend=-1) == 0)
    rivals = (1 + others.sum()) * (1 + _CUTS_A_UNIT * (closeness * steps)[is_next_cut].sum())
    luck = ndtri((rivals - 3 / 8) / (rivals + 1 / 4))  # Blom's (1958) expected maximum
    luck += 0 if split.is_cut else _luck_of_grouping(node, yes, split)
    return float(max(1 - luck / split.strength, 0))


def _luck_of_grouping(node: Node, yes: Node, split: Split) -> float:
    """Each level that could as well have gone the other way adds some (Stein, 1981)."""
    levels, vectors = node.levels(split.column), node.grove.vectors
    levels = levels[levels[:, 0] >= tuning.FEWEST_ROWS]
    one, other = (side @ vectors / side[1] for side in (yes.whole, node.whole - yes.whole))
    direction = (one - other) / np.linalg.norm(one - other)
    margins = (levels @ vectors / levels[:, 1:2] - (one + other) / 2) @ direction
    doubts = np.exp(-(margins**2) * levels[:, 1] * split.precision / 2) / sqrt(2 * pi)
    spread = yes.whole[1] * (1 - yes.whole[1] / node.whole[1])
    return float(doubts @ np.sqrt(levels[:, 1] / spread))


def drawn_together(means: Floats, variances: Floats) -> Floats:
    """Segments' means, each drawn towards those of others that it cannot be told from."""
    gaps, both = means[:, None] - means, variances[:, None] + variances + 1e-300
    with np.errstate(over="ignore"):
        closeness = np.exp(-(gaps**2) / both / tuning.CLOSE_SEGMENT**2)
    drawn: Floats = means - (closeness * gaps * variances[:, None] / both).sum(1) / closeness.sum(1)
    return drawn


def as_angles(shares: Floats) -> Floats:
    """Shares on the scale where a row's variance is 1, so that luck moves rare and common alike."""
    return np.asarray(2 * np.arcsin(np.sqrt(shares.clip(0, 1))), np.float64)


def as_shares(angles: Floats) -> Floats:
    """The way back."""
    return np.asarray(np.sin(angles.clip(0, pi) / 2) ** 2, np.float64)


def angle_moments(shares: Floats) -> tuple[Floats, Floats]:
    """Shares as angles, and a row's variance on that scale."""
    return as_angles(shares), np.ones_like(shares)


def amount_moments(powers: Floats) -> tuple[Floats, Floats]:
    """A column of means and one of variances, from the averages of a quantity and its square."""
    return powers[:, :1].copy(), (powers[:, 1:] - powers[:, :1] ** 2).clip(0)
