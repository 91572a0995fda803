"""The bins that a column may have in a table: even runs, steps or groups."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from scipy.special import ndtri

from catsieve import tuning
from catsieve.arrays import Floats, Ints, first_best, sum_rows
from catsieve.binning import cutting, grouping
from catsieve.binning.levels import Binning, Levels
from catsieve.coding.columns.codes import Ordered, even_bins
from catsieve.counting.counts import View, run_starts
from catsieve.measures.evidence import weigh


@dataclass(frozen=True)
class Choice:
    """A binning, the log of how many like it were searched, and its evidence net of that."""

    binning: Binning
    log_ways: float
    nats: float


class Axis:
    """One column as an axis of tables.

    A *margin* is `[code, context, field]`, where a context is a slot of the table's other axes. Its
    fields are each class's sum of residuals, and then each class's curvature.
    """

    def __init__(self, levels: Levels, is_scale: bool = False, acts_alone: bool = False) -> None:
        """The values of a scale are never grouped. A column that acts alone has no interactions."""
        self.levels, self._is_scale, self.acts_alone = levels, is_scale, acts_alone
        self.is_ordered = levels.coding.ranked > 0
        self.codes = View(levels.column, levels.coding.size)
        self._even: dict[int, Binning] = {}
        self._curves: dict[Binning, tuple[Floats, Floats]] = {}

    @cached_property
    def apart(self) -> Binning:
        """Each level in a bin of its own."""
        return Binning(self.levels, np.arange(len(self.levels)), self.is_ordered)

    @cached_property
    def may_be_codes(self) -> bool:
        """Whether these are integers, or a file's codes, whose order may mean nothing."""
        coding, levels = self.levels.coding, self.levels
        if self._is_scale:
            return False
        if not isinstance(coding, Ordered) or coding.is_scale:
            return coding.may_be_codes
        repeat_well = levels.total >= tuning.ROWS_A_CELL * len(levels)
        return coding.may_be_codes or (repeat_well and coding.is_whole)

    @cached_property
    def tests(self) -> list[tuple[Binning, int]]:
        """The bins in which the guard looks at the column, and how many of them have an order."""
        if not self.is_ordered:
            return [(self.apart, 0)]
        fine = self.even(tuning.FINE_BINS)
        tests = [(fine, int(fine.bins.max(initial=-1)) + 1)]
        return tests + [(self.apart, 0)] * (self.may_be_codes and fine is not self.apart)

    def even(self, most: int) -> Binning:
        """At most so many bins, without a look at the target: even runs, or the commonest."""
        levels = self.levels
        if len(levels) <= most:
            return self.apart
        if most not in self._even:
            if self.is_ordered:
                bins = even_bins(levels.weight, most)
            else:
                is_common = levels.weight > np.sort(levels.weight)[-most] * (1 + 1e-9)
                bins = np.cumsum(is_common) * is_common
            self._even[most] = Binning(levels, bins, self.is_ordered)
        return self._even[most]

    @cached_property
    def fine(self) -> Binning:
        """The bins of a curve. They are even on the arcsine scale of the ranks, so finest in the
        tails, where values change fastest."""
        levels = self.levels
        if len(levels) <= tuning.FINE_BINS:
            return self.even(tuning.FINE_BINS)
        ranks = np.append(0, levels.weight.cumsum()) / levels.weight.sum()
        lengths = np.diff(np.arcsin(np.sqrt(ranks.clip(max=1))))
        return Binning(levels, even_bins(lengths, tuning.FINE_BINS), self.is_ordered)

    def curves(self, binning: Binning) -> tuple[Floats, Floats]:
        """A line and ever faster waves along the bins, orthonormal over the rows; and their pace.

        Missing values and words each get a component of their own.
        """
        if binning not in self._curves:
            weights = np.bincount(binning.bins, self.levels.weight)
            count = len(weights)
            places = (np.arange(count) + 0.5) / count
            paces = np.arange(min(count, tuning.WAVES + 1), dtype=np.float64)
            waves = np.cos(np.pi * np.outer(places, paces))
            ranks = (weights.cumsum() - weights / 2) / weights.sum()
            is_binned = count < len(self.levels)
            waves[:, 1:2] = ndtri(ranks if is_binned else places)[:, None]
            roots = np.sqrt(weights / weights.sum())[:, None]
            waves = (np.linalg.qr(waves * roots)[0] / roots).T[1:]
            apart = len(self.levels.special) + self.levels.coding.has_missing
            basis = np.zeros((len(waves) + apart, binning.view.size))
            basis[: len(waves), :count] = waves
            basis[len(waves) :, count : count + apart] = np.eye(apart)
            self._curves[binning] = basis, np.append(paces[1:], [1] * apart)
        return self._curves[binning]

    def judge(self, binning: Binning, margin: Floats, freedom: float, log_ways: float) -> Choice:
        """The evidence for unrelated effects of some bins."""
        binned = sum_rows(binning.view.bin_of_each_code(), margin.reshape(len(margin), -1))
        freedom *= 1 - 1 / max(binning.size, 2)
        nats = weigh(binned.reshape(-1, margin.shape[2]), freedom)[0]
        return Choice(binning, log_ways, nats - log_ways)

    def steps(self, margin: Floats, freedom: float) -> Choice:
        """The cuts that pay for having been searched for: first among runs, and then exactly."""
        levels, (sums, curvatures) = self.levels, self.levels.halves(margin)
        runs = self.even(tuning.FINE_BINS).bins
        starts, log_ways = run_starts(runs), log(runs[-1] + 1)
        # A further bin also pays for its effects, as the evidence would charge for small ones.
        price = log_ways + sums.shape[1] * freedom * log(1 + curvatures.sum(0).mean() / 16) / 2
        cuts = _best_cuts(sums, curvatures, starts, price)
        if len(cuts) and len(starts) < len(levels):
            beside = np.isin(runs, [*runs[cuts - 1], *runs[cuts]])
            starts = np.union1d(starts, np.flatnonzero(beside))
            cuts = _best_cuts(sums, curvatures, starts, price)
            cuts = cutting.without_slivers(cuts, levels)
        binning = Binning(levels, cutting.bins_between(cuts, len(levels)), is_cut=True)
        return self.judge(binning, margin, freedom, log_ways * len(cuts))

    def groups(self, margin: Floats, freedom: float) -> Iterator[Choice]:
        """Ever more groups of levels, while their evidence still rises."""
        best, misses = -np.inf, 0
        for groups, _ in grouping.merged_groups(*grouping.points(*self.levels.halves(margin))):
            if 0 < groups.max() < len(groups) - 1:
                binning = Binning(self.levels, groups, is_cut=False)
                choice = self.judge(binning, margin, freedom, grouping.log_ways_to_group(groups))
                yield choice
                best, misses = max(best, choice.nats), (misses + 1) * (choice.nats <= best)
                if misses == 2:
                    return

    def simplest(self, effects: Floats, curvatures: Floats, price: float, is_cut: bool) -> Binning:
        """The bins that lose least of the levels' known effects, at a price for each bin."""
        levels, sums = self.levels, effects * curvatures
        if is_cut:
            starts = np.flatnonzero(np.append(True, np.diff(effects, axis=0).any(1)))
            cuts = _best_cuts(sums, curvatures, starts, price)
            return Binning(levels, cutting.bins_between(cuts, len(levels)), is_cut)
        points, weights = grouping.points(sums, curvatures, shrink=False)
        whole = weights @ ((points - weights @ points / weights.sum()) ** 2).sum(1)
        ladder = [*grouping.merged_groups(points, weights), (np.arange(len(levels)), whole)]
        net = np.array([spread / 2 - price * groups.max() for groups, spread in ladder])
        return Binning(levels, ladder[first_best(net)][0], is_cut)


def _best_cuts(sums: Floats, variances: Floats, starts: Ints, price: float) -> Ints:
    """Those of `starts` at which to cut levels with these residuals, at a price for each cut."""
    return starts[cutting.Chooser(cutting.effect_scores(sums, variances, starts)).best(price)]
