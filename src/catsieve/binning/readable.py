"""Bins for a printed table: few, each with enough events, and cut at round numbers."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

import numpy as np

from catsieve.arrays import Floats, first_best, sum_rows
from catsieve.binning import cutting, grouping
from catsieve.binning.levels import Binning, Levels
from catsieve.binning.rounding import near_best, roundest_place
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
        """The best runs. Each cut then moves to the roundest place that is about as good."""
        levels, count = self.levels, len(self.levels)
        scores = cutting.effect_scores(
            self.effects * self.curvatures, self.curvatures, np.arange(count)
        )
        chooser = cutting.Chooser(scores).with_least(self.events, self.min_events)
        ends, scores = (
            np.array([0, *chooser.best(self.price, self.max_bins), count]),
            chooser.scores,
        )
        for at in range(1, len(ends) - 1):
            if not isinstance(levels.coding, Ordered):  # labels have no round places
                break
            first, stop = ends[at - 1], ends[at + 1]
            places = np.arange(first + 1, stop)
            gains = scores[first, places] + scores[places, stop] - scores[first, stop]
            is_good = near_best(gains, gains.max())
            places, gains = places[is_good], gains[is_good]
            below, above = levels.codes[places - 1], levels.codes[places]
            ends[at] = places[roundest_place(levels.coding, below, above, gains)]
        return Binning(levels, cutting.bins_between(ends[1:-1], count), is_cut=True)

    def groups(self) -> Binning:
        """The best groups, after those with too few events have joined their nearest."""
        sums = self.effects * self.curvatures
        points, weights = grouping.points(sums, self.curvatures, shrink=False)
        by_events = self.events + 1e-9 * self.levels.weight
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
