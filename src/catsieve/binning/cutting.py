"""The best cuts of an ordered column.

*Atoms* are runs of levels that no cut may split. Given the cells, a score adds up over intervals,
so a matrix that scores every run of atoms is all that either search needs.
"""

from collections.abc import Iterator
from math import comb, log
from typing import Literal

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning import kernels
from catsieve.binning.levels import Levels
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counts import Tables
from catsieve.measures.gains.baseline import Baseline

Measure = Literal["tau", "lambda", "entropy"]
MEASURES = {"tau": kernels.TAU, "lambda": kernels.LAMBDA, "entropy": kernels.ENTROPY}

# Neighbouring cuts score almost alike, so each cut has no more chances than this.
_DISTINCT_CHANCES = 64
_ROUNDING = 1e-12


def cellwise_scores(baseline: Baseline, table: Tables, levels: Levels, measure: Measure) -> Floats:
    """At [i, j], the score of levels i to j - 1 as one bin, summed over the cells."""
    steps = np.zeros((len(levels) + 2, len(levels) + 2))
    vectors = baseline.sums(table) if baseline.residuals else np.empty((0, 0))
    entries = table.state, table.level, table.weight, vectors
    atom_of = levels.lookup(np.arange(len(levels))).astype(np.uint32)
    kernels.add_interval_scores(baseline.layout, *entries, atom_of, MEASURES[measure], steps)
    kernels.sum_steps(steps)
    return steps[:-1, :-1]


def forbid_small_bins(scores: Floats, levels: Levels, share: float) -> None:
    """Rule out the runs of levels that hold less than this share of all rows, bar the whole."""
    running = np.append(0, levels.weight.cumsum())
    whole = scores[0, -1]
    scores[running - running[:, None] < share * levels.total * (1 - 1e-9)] = -np.inf
    scores[0, -1] = whole


def optimal_cuts(scores: Floats) -> Iterator[tuple[Ints, float]]:
    """Each atom's bin and the score, for the best 1 bin, 2 bins and so on, while there are any.

    Dynamic programming makes them exact. Ties go to the smallest cuts.
    """
    tolerance = _tolerance(scores)
    best = scores[:, -1]  # from each atom on, in as many bins as there are so far
    stops: list[Ints] = []  # stops[k][i]: where the first of k + 2 bins from atom i should end
    while np.isfinite(best[0]):
        starts = [0]
        for stop in reversed(stops):
            starts.append(stop.item(starts[-1]))
        yield bins_between(np.array(starts[1:]), len(scores) - 1), float(best[0])
        totals = scores + best
        best = totals.max(1)
        stops.append((totals >= (best - tolerance)[:, None]).argmax(1))


def greedy_cuts(scores: Floats) -> Iterator[tuple[Ints, float]]:
    """The same, but keeping each cut and adding the best next one, as in the paper."""
    atoms = np.arange(len(scores) - 1)
    edges, total = np.array([0, len(atoms)]), float(scores[0, -1])
    while np.isfinite(total):
        bins = bins_between(edges[1:-1], len(atoms))
        yield bins, total
        start, stop = edges[bins], edges[bins + 1]
        gains = scores[start, atoms] + scores[atoms, stop] - scores[start, stop]
        cut = int(np.argmax(gains >= gains.max() - _tolerance(scores)))
        edges, total = np.sort(np.append(edges, cut)), total + gains[cut]


def priced_cuts(
    sums: Floats, curvatures: Floats, starts: Ints, price: float, is_wary: bool = False
) -> Ints:
    """Those of `starts` at which to cut levels with these residuals, at a price for each cut."""
    running = [np.add.reduceat(one, starts).cumsum(0) for one in (sums, curvatures)]
    firsts = np.empty(len(starts), np.int64)
    kernels.cheapest_runs(running[0], running[1], price, is_wary / 3, firsts)
    cuts = [len(starts)]
    while cuts[-1]:
        cuts.append(firsts[cuts[-1] - 1])
    return starts[cuts[-2:0:-1]]


def without_slivers(cuts: Ints, levels: Levels) -> Ints:
    """A pre-bin with a step inside it gets a cut on each side. Keep one of the two."""
    coding = levels.coding
    if not isinstance(coding, Ordered):
        return cuts
    is_inexact = (coding.low < coding.high)[levels.codes[cuts[:-1]]]
    return np.delete(cuts, np.flatnonzero((np.diff(cuts) == 1) & is_inexact))


def bins_between(cuts: Ints, levels: int) -> Ints:
    """The bin of each level, if a bin starts at each of the cuts."""
    return np.asarray(cuts).searchsorted(np.arange(levels), "right")


def log_ways_to_cut(atoms: int, bins: int) -> float:
    """The log of how many sets of cuts a search chose among. Each more bin has half the prior."""
    places = min(atoms, _DISTINCT_CHANCES * max(bins - 1, 1)) - 1
    return log(comb(places, bins - 1)) + (bins - 1) * log(2) * (atoms > 2)


def _tolerance(scores: Floats) -> float:
    return _ROUNDING * (1 + abs(float(scores[0, -1])))
