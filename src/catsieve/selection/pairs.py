"""Pairs of columns that say more together than apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isqrt, log

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.binning.levels import Binning, Levels
from catsieve.coding.codes import Ordered, even_bins
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.measures.baseline import Baseline
from catsieve.measures.worth import best_first
from catsieve.selection import guard
from catsieve.selection.screening import Screen

_QUANTILE_BINS = 4
_ROWS_A_PAIR = 20
_MOST_BINS = 32
_MOST_COUNTS = 2**22
_MOST_PAIRS = 64
_PAIRS_A_STEP = 3


@dataclass
class _Pair:
    """Two columns, and the latest estimate of what each is worth with the other.

    The first is binned without a look at the target, so that the second can be tested given it.
    """

    first: View
    second: int
    worth: float


class PairSearch:
    """Counts all pairs once, and tests the few that stand out as the search goes on."""

    def __init__(self, screen: Screen, most_columns: int) -> None:
        self._screen, self._most_columns = screen, most_columns

    @cached_property
    def columns(self) -> Ints:
        """The columns whose pairs are tried: all, or those with the most evidence on their own."""
        screen = self._screen
        return np.sort(screen.columns[best_first(-screen.alone[1])[: self._most_columns]])

    def best(self, now: Baseline, free: Ints, bar: float) -> list[tuple[list[guard.Pick], float]]:
        """Pairs that beat chance and may be worth more than `bar` a column, with that worth."""
        unused = set(free.tolist())
        hopeful = [
            pair
            for pair in self._pairs
            if {pair.first.column, pair.second} <= unused
            and pair.worth > bar
            and guard.matters(now, pair.worth)
        ]
        hopeful.sort(key=lambda pair: -np.float32(pair.worth))
        tested = [(self._test(now, pair), pair) for pair in hopeful[:_PAIRS_A_STEP]]
        return [(picks, pair.worth) for picks, pair in tested if picks]

    def _test(self, now: Baseline, pair: _Pair) -> list[guard.Pick]:
        """The pair's two picks, if it beats chance given the cells. Its worth is updated."""
        screen, pair.worth = self._screen, 0
        choices = screen.choose(screen.refined(now, pair.first), [pair.second])
        for second in guard.passing(choices, guard.chances_among_pairs(len(self.columns))):
            given_second = screen.refined(now, second.choice.binning.view)
            [first] = screen.choose(given_second, [pair.first.column])
            [second_alone] = screen.choose(now, [pair.second])
            pair.worth = (first.worth + max(second_alone.worth, 0)) / 2
            picks = (
                guard.Pick(first, second.p_value, pair.second),
                replace(second, partner=first.column),
            )
            alone = screen.scan(screen.start, np.array([pick.column for pick in picks]))[0]
            return [picks[at] for at in best_first(alone)]
        return []

    @cached_property
    def _pairs(self) -> list[_Pair]:
        """The pairs whose interaction is larger than noise would give among so many."""
        counter, start = self._screen.counter, self._screen.start
        if len(self.columns) < 2:
            return []
        room = isqrt(_MOST_COUNTS // len(counter.schema.classes))
        views = [binning.view for binning in _blind_binnings(counter, self.columns, room)]
        first, second, excess, evidence = _interactions(self._screen.cross(views), views, start)
        best = best_first(evidence)[:_MOST_PAIRS]
        # Coarse bins understate a pair, so its whole excess stands in for each column's worth.
        return [
            _Pair(one, other.column, float(excess[at]))
            for at in best[evidence[best] > np.sqrt(2 * log(len(evidence)))]
            for one, other in [sorted((views[first[at]], views[second[at]]), key=lambda v: v.size)]
        ]


def _interactions(
    counts: Floats, views: Sequence[View], start: Baseline
) -> tuple[Ints, Ints, Floats, Floats]:
    """For each pair of views: their places, their gain beyond each alone, and a rough z score."""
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
    noise = freedom * start.error / total
    # The cube root of a chi-squared over its mean is near normal (Wilson and Hilferty).
    concentration = max(start.layout.concentration[0], 1e-12)  # a very rare class rounds it to 0
    variance = 2 * concentration / (9 * freedom)
    return first, second, gain - noise, (np.cbrt(gain / noise) - 1 + variance) / np.sqrt(variance)


def _blind_binnings(counter: Counter, columns: Ints, room: int) -> list[Binning]:
    """Quantiles of numbers, and the commonest levels of labels, with about `room` bins in all."""
    codings = counter.schema.codings
    batches = counter.scan(counter.root, columns, lambda tables: tables)
    tables = [table for batch in batches for table in batch.each()]
    levels = [Levels.of(table, codings[table.columns[0]]) for table in tables]
    for most in range(_MOST_BINS, 1, -1):
        binnings = [_blind(one, most) for one in levels]
        if sum(binning.size for binning in binnings) <= room:
            break
    return binnings


def _blind(levels: Levels, most: int) -> Binning:
    coding = levels.coding
    if isinstance(coding, Ordered):
        # Integers that may be codes stay apart if they are few, or if rows can fill their pairs.
        can_stay_apart = len(levels) <= max(
            3 * _QUANTILE_BINS, np.sqrt(levels.total / _ROWS_A_PAIR)
        )
        may_be_codes = coding.may_be_codes and can_stay_apart
        bins = even_bins(levels.weight, most if may_be_codes else min(most, _QUANTILE_BINS))
        return Binning(levels, bins, is_cut=True)
    if len(levels) <= most:
        return Binning(levels, np.arange(len(levels)), is_cut=False)
    is_common = levels.weight > np.sort(levels.weight)[-most] * (1 + 1e-9)
    return Binning(levels, np.cumsum(is_common) * is_common, is_cut=False)
