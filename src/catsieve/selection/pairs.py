"""Pairs of columns that say more together than apart."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from math import isqrt, log, sqrt

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Floats, Ints, best_first
from catsieve.binning.axes import Axis
from catsieve.binning.levels import Binning
from catsieve.counting.counts import View
from catsieve.measures.gains.baseline import Baseline
from catsieve.shaping.screening import Screen

# Keeping and scoring one count costs as much as counting so many rows.
_ROWS_A_COUNT = 2000


class PairSearch:
    """Counts all pairs once, in bins that do not look at the target."""

    def __init__(self, screen: Screen, most_columns: int | None) -> None:
        """Without `most_columns`, all pairs are tried if that is within a budget of work."""
        self._screen, self._most_columns = screen, most_columns

    @cached_property
    def columns(self) -> Ints:
        """The columns whose pairs are tried: all, or those with the most evidence on their own."""
        screen, most = self._screen, self._most_columns
        if most is None:
            counter = screen.counter
            bins = int(np.minimum(counter.schema.sizes[screen.columns], tuning.COARSE_BINS).sum())
            work = bins**2 * (counter.schema.rows.used + _ROWS_A_COUNT * counter.root.classes)
            most = len(screen.columns) if work <= budgets.PAIR_WORK else budgets.PAIR_COLUMNS
        return np.sort(screen.columns[best_first(screen.alone.nats)[:most]])

    def best(self, chosen: Collection[int], dropped: Collection[int]) -> list[list[View]]:
        """The few best of the pairs that stand out and would bring in a column."""
        pairs = (
            views
            for views in self._standing_out
            if all(view.column not in dropped for view in views)
            and any(view.column not in chosen for view in views)
        )
        return list(islice(pairs, 2 * tuning.MOST_REFUSALS))

    @cached_property
    def _standing_out(self) -> list[list[View]]:
        """The pairs whose interaction is larger than noise would give among so many, best first."""
        screen = self._screen
        if len(self.columns) < 2:
            return []
        axes = screen.axes(self.columns.tolist())
        counter = screen.counter
        room = max(isqrt(budgets.SUMS // counter.root.classes), tuning.COARSE_BINS * len(axes))
        for most in range(tuning.FINE_BINS // 2, 1, -1):
            views = [_blind(axis, most).view for axis in axes]
            if sum(view.size for view in views) <= room:
                break
        scales = screen.target.yardstick.scales * np.ones(counter.root.classes)
        start = Baseline.of(counter.root, scales, counter.schema.weighted)
        first, second, scores = _interactions(counter.cross(views), views, start)
        best = np.flatnonzero(scores > sqrt(2 * log(len(scores))))
        return [
            sorted((views[first[at]], views[second[at]]), key=lambda view: view.size)
            for at in best[best_first(scores[best])[: budgets.SHORTLIST**2]]
        ]


def _blind(axis: Axis, most: int) -> Binning:
    """Integers that may be codes stay apart if they are few, or if rows can fill their pairs."""
    room = max(tuning.COARSE_LABELS, sqrt(axis.levels.total / tuning.ROWS_A_CELL / 2))
    is_label = not axis.is_ordered or (axis.may_be_codes and len(axis.levels) <= min(room, most))
    return axis.even(most if is_label else min(most, tuning.COARSE_BINS))


def _interactions(
    counts: Floats, views: Sequence[View], start: Baseline
) -> tuple[Ints, Ints, Floats]:
    """For each pair of views: their places, and a rough z score for their interaction."""
    starts = np.cumsum([0, *(view.size for view in views[:-1])])
    first, second = np.triu_indices(len(views), 1)

    def beyond_each(by_bins: Floats, none: float) -> Floats:
        pairs = np.add.reduceat(np.add.reduceat(by_bins, starts, axis=0), starts, axis=1)
        beyond: Floats = pairs[first, second] - pairs[first, first] - pairs[second, second] + none
        return beyond

    rows, total = np.einsum("ijs->ij", counts), start.layout.total[0]
    squares = np.einsum("ijs,ijs,s->ij", counts, counts, start.scales)
    gain = beyond_each(squares / np.maximum(rows, 1e-300), total * start.layout.agreement[0])
    freedom = np.maximum(beyond_each((rows > 0).astype(np.float64), 1), 1)
    noise = np.maximum(freedom * start.error / total, 1e-300)
    # The cube root of a chi-squared over its mean is near normal (Wilson and Hilferty).
    concentration = max(start.layout.concentration[0], 1e-12)  # a very rare class rounds it to 0
    variance = 2 * concentration / (9 * freedom)
    return first, second, (np.cbrt(gain / noise) - 1 + variance) / np.sqrt(variance)
