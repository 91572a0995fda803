"""The one chooser of an ordered column's cuts.

*Atoms* are runs of levels that no cut may split. A score adds up over bins, so a matrix that scores
every run of atoms is all that dynamic programming needs, and a constraint only rules runs out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from math import comb, inf, log
from typing import Literal

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats, Ints, first_best
from catsieve.binning import kernels
from catsieve.binning.levels import Levels
from catsieve.binning.monotone import monotone_cuts
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counts import Tables
from catsieve.measures.gains.baseline import Baseline

Measure = Literal["tau", "lambda", "entropy"]
MEASURES = {"tau": kernels.TAU, "lambda": kernels.LAMBDA, "entropy": kernels.ENTROPY}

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


def effect_scores(sums: Floats, variances: Floats, starts: Ints) -> Floats:
    """At [i, j], the log-likelihood that one effect gains for atoms i to j - 1.

    The levels have these sums of residuals and variances, by field. An atom begins at each start.
    """
    running = [np.zeros((len(starts) + 1, sums.shape[1])) for _ in range(2)]
    for by_level, out in zip((sums, variances), running, strict=True):
        np.add.reduceat(by_level, starts).cumsum(0, out=out[1:])
    scores = np.full((len(starts) + 1,) * 2, -np.inf)
    kernels.score_runs(running[0], running[1], scores)
    return scores


@dataclass(frozen=True)
class Chooser:
    """Finds the best cuts under some constraints. A cut is the place of a bin's first atom.

    Attributes:
        scores: At [i, j], that of atoms i to j - 1 as one bin, or minus infinity if ruled out.
        rates: If bins must be monotone, each atom's sum and weight, and the direction.
    """

    scores: Floats
    rates: tuple[Floats, Floats, int] | None = None

    def with_least(self, weights: Floats, least: float) -> Chooser:
        """The chooser whose bins each hold so much of some weights, unless there is only one."""
        if not least:
            return self
        running = np.append(0, weights.cumsum())
        scores = np.where(running - running[:, None] < least * (1 - 1e-9), -np.inf, self.scores)
        scores[0, -1] = self.scores[0, -1]
        return replace(self, scores=scores)

    def monotone(self, sums: Floats, weights: Floats, sign: int) -> Chooser:
        """The chooser whose bins' rates rise (1), fall (-1), or do whichever is better (0)."""
        return replace(self, rates=(sums, weights, sign))

    def best(self, price: float, most: float = inf) -> Ints:
        """The cuts with the best score less a price for each, for at most so many bins."""
        if self.rates is None:
            best, stops = np.zeros(len(self.scores)), np.empty(len(self.scores), np.int64)
            kernels.extend_runs(self.scores, best, price, self._tolerance, best, stops)
            cuts = [stops.item(0)]
            while cuts[-1] < len(self.scores) - 1:
                cuts.append(stops.item(cuts[-1]))
            if len(cuts) <= most:
                return np.array(cuts[:-1], np.int64)
        ladder = list(islice(self.ladder(), int(min(most, len(self.scores)))))
        return ladder[first_best(np.array([score - price * len(one) for one, score in ladder]))][0]

    def ladder(self) -> Iterator[tuple[Ints, float]]:
        """The best cuts and their score for 1 bin, 2 bins and so on, while there are any."""
        if self.rates is not None:
            yield from monotone_cuts(self.scores, *self.rates)
            return
        best = self.scores[:, -1].copy()  # from each atom on, in as many bins as there are so far
        stops: list[Ints] = []  # stops[k][i]: where the first of k + 2 bins from atom i should end
        while np.isfinite(best[0]):
            starts = [0]
            for stop in reversed(stops):
                starts.append(stop.item(starts[-1]))
            yield np.array(starts[1:], np.int64), float(best[0])
            later, best = best, np.full(len(best), -np.inf)
            stops.append(np.empty(len(best), np.int64))
            kernels.extend_runs(self.scores, later, 0.0, self._tolerance, best, stops[-1])

    def greedy_ladder(self) -> Iterator[tuple[Ints, float]]:
        """The same, but keeping each cut and adding the best next one, as in the paper."""
        scores, atoms = self.scores, np.arange(len(self.scores) - 1)
        edges, total = np.array([0, len(atoms)]), float(scores[0, -1])
        while np.isfinite(total):
            yield edges[1:-1], total
            bins = bins_between(edges[1:-1], len(atoms))
            start, stop = edges[bins], edges[bins + 1]
            gains = scores[start, atoms] + scores[atoms, stop] - scores[start, stop]
            cut = int(np.argmax(gains >= gains.max() - self._tolerance))
            edges, total = np.sort(np.append(edges, cut)), total + gains[cut]

    @property
    def _tolerance(self) -> float:
        return _ROUNDING * (1 + abs(float(self.scores[0, -1])))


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
    # Neighbouring cuts score almost alike, so each has no more chances than there are fine bins.
    places = min(atoms, tuning.FINE_BINS * max(bins - 1, 1)) - 1
    return log(comb(places, bins - 1)) + (bins - 1) * log(2) * (atoms > 2)
