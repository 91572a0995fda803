"""Whether new rows are spread over bins and scores as the fitted ones were."""

import numpy as np
from scipy.special import chdtrc

from catsieve.arrays import Floats, to_24_bits
from catsieve.binning.rules import Cuts
from catsieve.coding.columns.codes import even_bins
from catsieve.model.bins import ColumnBins
from catsieve.model.predictor import likeliest

# The index is customarily taken over tenths of the rows.
_BANDS = 10


def scores_of(means: Floats) -> Floats:
    """One number for each row: a quantity, the chance of the second class, or the likeliest."""
    return means[:, -1] if means.shape[1] <= 2 else likeliest(means).astype(np.float64)


def score_bands(means: Floats, rows: Floats) -> Floats:
    """For about even bands of the score, where each starts and the rows in it."""
    scores, places = np.unique(to_24_bits(scores_of(means)), return_inverse=True)
    weights = np.bincount(places, rows).astype(np.float64)
    firsts = np.flatnonzero(np.diff(even_bins(weights, _BANDS), prepend=-1))
    starts = (scores[np.maximum(firsts - 1, 0)] + scores[firsts]) / 2
    return np.column_stack([starts, np.add.reduceat(weights, firsts)])


def column_shift(column: ColumnBins, new: Floats, rows: float) -> tuple[float, float]:
    """The `shift` of a column's bins, with fine intervals gathered into bands."""
    old = column.counts.sum(1)
    bands = np.arange(len(old))
    if isinstance(column.rule, Cuts):
        intervals = len(column.rule.edges) + 1
        bands[:intervals] = even_bins(old[:intervals], _BANDS)
    before, now = (np.bincount(bands, one).astype(np.float64) for one in (old, new))
    return shift(before, now, rows)


def shift(old: Floats, new: Floats, rows: float) -> tuple[float, float]:
    """The population stability index of so many new rows, and the chance of as much from noise.

    A bin that is empty on one side gets half a row of the smaller side, unless the other has less.
    """
    used = (old > 0) | (new > 0)
    shares = np.stack([old[used] / old.sum(), new[used] / new.sum()])
    floor = np.minimum(0.5 / min(rows, old.sum()), shares.max(0))
    before, now = np.where(shares > 0, shares, floor)
    index = float((now - before) @ np.log(now / before))
    return index, float(chdtrc(max(len(now) - 1, 1), index / (1 / rows + 1 / old.sum())))
