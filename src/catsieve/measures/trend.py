"""A test for classes that shift steadily along an ordered column.

Most real effects do, and any cuts see only part of one while paying for their search.
"""

import numpy as np

from catsieve.arrays import Floats
from catsieve.counting.counts import Tables
from catsieve.measures.baseline import Baseline
from catsieve.measures.chance import Statistic


def trend_log_p(baseline: Baseline, table: Tables, ranks: Floats) -> float:
    """The log p-value of the covariance, within cells, of the classes with the levels' ranks.

    Levels whose rank is NaN are left out. The ranks run from 0 to 1.
    """
    cells, layout = baseline.cells, baseline.layout
    rank = ranks[table.level]
    state, weight, square = table.state, table.weight, table.square
    if not (ranked := ~np.isnan(rank)).all():
        rank, state, weight, square = rank[ranked], state[ranked], weight[ranked], square[ranked]
    state = state.astype(np.intp)  # once, not at each use as an index
    cell = layout.cell[state]
    rows = np.maximum(np.bincount(cell, weight, len(cells)), 1e-300)
    offset = rank - (np.bincount(cell, weight * rank, len(cells)) / rows)[cell]
    sums = np.bincount(layout.klass[state], weight * offset, cells.classes)
    noise = square * layout.noise[state] * offset**2
    if layout.weighted:  # residuals are smaller for having been fitted
        noise /= np.maximum(1 - layout.thinness, 1e-12)[cell]
    mean = noise.sum()
    variance = 2 * mean * (noise * layout.concentration[cell]).sum()
    moments = np.array([(baseline.scales * sums**2).sum(), mean, variance])
    spread = max((weight * offset**2).sum(), 1e-9)  # puts the statistic on the scale of a gain
    gain, mean, variance = moments / spread ** np.array([1, 1, 2])
    return float(Statistic(*np.array([[gain], [mean], [variance], [4 * spread]])).log_p_value()[0])
