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
from catsieve.coding.codes import Ordered
from catsieve.counting.counts import Tables, run_starts
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import Residuals

Measure = Literal["tau", "lambda", "entropy"]
MEASURES = {"tau": kernels.TAU, "lambda": kernels.LAMBDA, "entropy": kernels.ENTROPY}

# Neighbouring cuts score almost alike, so each cut has no more chances than this.
_DISTINCT_CHANCES = 64
_ROUNDING = 1e-12


def cellwise_scores(
    baseline: Baseline,
    table: Tables,
    levels: Levels,
    atoms: Ints,
    measure: Measure = "tau",
    chance: float = 0,
) -> Floats:
    """At [i, j], the score of atoms i to j - 1 as one bin, summed over the cells."""
    count = int(atoms[-1]) + 1
    steps = np.zeros((count + 2, count + 2))
    entries = table.state, table.level, table.weight, table.square
    atom_of = levels.lookup(atoms).astype(np.uint32)
    kernels.add_interval_scores(
        baseline.layout, *entries, atom_of, MEASURES[measure], float(chance), steps
    )
    return _runs_only(steps.cumsum(0, out=steps).cumsum(1, out=steps)[:-1, :-1])


def pooled_scores(residuals: Residuals, levels: Levels, atoms: Ints) -> Floats:
    """The same for the pooled gain, less what noise would score."""
    ends = np.searchsorted(atoms, np.arange(atoms[-1] + 1), "right") - 1
    fields = np.column_stack([residuals.weight, residuals.noise, residuals.sums])
    running = np.vstack([np.zeros(fields.shape[1]), fields[levels.codes].cumsum(0)[ends]])
    runs = running - running[:, None]
    squares = np.einsum("ijs,ijs->ij", runs[..., 2:], runs[..., 2:])
    return _runs_only((squares - runs[..., 1]) / np.maximum(runs[..., 0], 1e-9))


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
        yield _bins(starts, len(scores) - 1), float(best[0])
        totals = scores + best
        best = totals.max(1)
        stops.append((totals >= (best - tolerance)[:, None]).argmax(1))


def greedy_cuts(scores: Floats) -> Iterator[tuple[Ints, float]]:
    """The same, but keeping each cut and adding the best next one, as in the paper."""
    atoms = np.arange(len(scores) - 1)
    edges, total = np.array([0, len(atoms)]), float(scores[0, -1])
    while np.isfinite(total):
        bins = _bins(edges[:-1].tolist(), len(atoms))
        yield bins, total
        start, stop = edges[bins], edges[bins + 1]
        gains = scores[start, atoms] + scores[atoms, stop] - scores[start, stop]
        cut = int(np.argmax(gains >= gains.max() - _tolerance(scores)))
        edges, total = np.sort(np.append(edges, cut)), total + gains[cut]


def without_slivers(bins: Ints, levels: Levels, residuals: Residuals | None) -> Ints:
    """Merge each bin that is only a pre-bin with a step inside it into a neighbour.

    Such a bin's mean residual lies between its neighbours'. Without residuals, any may be one.
    """
    coding, starts = levels.coding, run_starts(bins)
    assert isinstance(coding, Ordered)
    is_inexact = (coding.low < coding.high)[levels.codes[starts]]
    means = np.zeros((len(starts), 1))
    if residuals is not None:
        weights = np.maximum(np.add.reduceat(residuals.weight[levels.codes], starts), 1e-9)
        means = np.add.reduceat(residuals.sums[levels.codes], starts) / weights[:, None]
    dropped: list[int] = []
    for at in (np.flatnonzero(np.diff(starts)[1:] == 1) + 1).tolist():
        before, own, after = means[at - 1 : at + 2]
        down, up, across = np.linalg.norm([own - before, own - after, after - before], axis=1)
        if is_inexact[at] and max(down, up) <= across and at not in dropped:
            dropped.append(at if down <= up else at + 1)
    return _bins(np.delete(starts, dropped).tolist(), len(bins))


def log_ways_to_cut(atoms: int, bins: int) -> float:
    """The log of how many sets of cuts a search chose among. Each more bin has half the prior."""
    places = min(atoms, _DISTINCT_CHANCES * max(bins - 1, 1)) - 1
    return log(comb(places, bins - 1)) + (bins - 1) * log(2) * (atoms > 2)


def _runs_only(scores: Floats) -> Floats:
    scores[np.tri(len(scores), dtype=bool)] = -np.inf
    return scores


def _tolerance(scores: Floats) -> float:
    return _ROUNDING * (1 + abs(float(scores[0, -1])))


def _bins(starts: list[int], atoms: int) -> Ints:
    return np.array(starts[1:]).searchsorted(np.arange(atoms), "right")
