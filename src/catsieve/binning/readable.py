"""Bins for a printed table: few, each with enough events, and cut at round numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from catsieve.arrays import Floats, Ints, first_best, sum_rows
from catsieve.binning import cutting, grouping
from catsieve.binning.levels import Binning, Levels
from catsieve.binning.rounding import roundness
from catsieve.coding.columns.codes import Ordered

# Joining small levels one at a time takes quadratic time.
_MOST_APART = 2048


@dataclass(frozen=True)
class Readable:
    """Chooses the bins that lose least of the levels' known `effects`, at a `price` for each."""

    levels: Levels
    effects: Floats
    curvatures: Floats
    events: Floats
    price: float
    max_bins: int
    min_events: float

    def cuts(self) -> Binning:
        """The best runs. Each cut then drops the digits that are not worth their place."""
        count = len(self.levels)
        totals = self.effects * self.curvatures, self.curvatures, self.events[:, None]
        running = [np.pad(one.cumsum(0), ((1, 0), (0, 0))) for one in totals]

        def gains(starts: Ints, stops: Ints) -> Floats:
            sums, curvatures, events = (one[stops] - one[starts] for one in running)
            is_full = (events[..., 0] >= self.min_events - 1e-9) & (stops > starts)
            gain = (sums**2 / np.maximum(curvatures, 1e-12)).sum(-1) / 2
            return np.where(is_full | (stops - starts == count), gain, -np.inf)

        steps = np.flatnonzero(np.diff(self.effects, axis=0).any(1)) + 1
        # A step that leaves an end too few events must move to where it has enough.
        below = running[2][:, 0]
        enough = np.flatnonzero(np.minimum(below, below[-1] - below) >= self.min_events - 1e-9)
        ends = np.unique(np.concatenate([[0, count], steps, enough[:1], enough[-1:]]))
        ladder = list(islice(cutting.optimal_cuts(gains(ends[:, None], ends)), self.max_bins))
        atoms = ladder[first_best(np.array([net - self.price * one[-1] for one, net in ladder]))][0]
        ends = ends[np.flatnonzero(np.diff(atoms, prepend=-1, append=-1))]
        # A digit must earn the nats that it takes to write or, in a long table, a few bins' price.
        bonuses = max(4 * self.price, np.log(10)) * np.log10(self._roundness())
        for at in range(1, len(ends) - 1):
            places = np.arange(ends[at - 1] + 1, ends[at + 1])
            nets = gains(ends[at - 1], places) + gains(places, ends[at + 1])
            ends[at] = places[first_best(nets + bonuses[places - 1])]
        return Binning(self.levels, cutting.bins_between(ends[1:-1], count), is_cut=True)

    def groups(self) -> Binning:
        """The best groups, after those with too few events have joined their nearest."""
        sums = self.effects * self.curvatures
        points, weights = grouping.points(sums, self.curvatures, shrink=False)
        by_events = replace(self.levels, weight=self.events + 1e-9 * self.levels.weight)
        merged = (groups for groups, _ in grouping.merged_groups(points, weights))
        ladder = [
            grouping.without_small(groups, points, by_events, self.min_events)
            for groups in chain(merged, [np.arange(len(points))] * (len(points) <= _MOST_APART))
        ]
        ladder = [groups for groups in ladder if groups.max() < self.max_bins]
        nets = [
            (sum_rows(one, sums) ** 2 / sum_rows(one, self.curvatures)).sum() / 2
            - self.price * one.max()
            for one in ladder
        ]
        return Binning(self.levels, ladder[first_best(np.array(nets))], is_cut=False)

    def _roundness(self) -> Floats:
        coding, codes = self.levels.coding, self.levels.codes
        if not isinstance(coding, Ordered):
            return np.ones(len(codes) - 1)
        return roundness(coding.high[codes[:-1]], coding.low[codes[1:]], coding.unit)
