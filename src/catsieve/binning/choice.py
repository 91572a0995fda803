"""How to bin one column given the cells."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import log

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.binning import cutting, grouping
from catsieve.binning.levels import Binning, Levels
from catsieve.coding.codes import MOST_INTEGER_CODES, Coding, Ordered, even_bins
from catsieve.counting.counts import Tables, View, run_starts
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import Gains, binned_gains, level_residuals
from catsieve.measures.trend import trend_log_p
from catsieve.measures.worth import expected_worth, first_best, log_p_values

_MOST_BINS = 64
# Cuts are found among atoms, fewer if the cells are many. Then those at the cuts are split again.
_ATOMS, _ATOMS_IN_MANY_CELLS, _MANY_CELLS = 64, 32, 16
_PARTS_OF_AN_ATOM = 6
# How much of their worth groups of integers must have to spare over cuts: if the integers are few
# enough to look like codes, and if not.
_MARGIN_OF_CODES, _MARGIN_OF_AMOUNTS = 0.05, 0.5
_ROWS_A_CODE = 10
# The share of the guard's allowance for a search that the search gains by luck on average.
_SEARCH_PRICE = 0.75
# A bin must earn this share of the error explained, or of that left if it is less.
_BIN_SHARE = 0.001
_ENTRIES_WORTH_MERGING = 2**13


@dataclass(frozen=True)
class Proposal:
    """A binning, the log of how many like it were searched, and by which of the two gains."""

    binning: Binning
    log_ways: float
    is_cellwise: bool = False


@dataclass(frozen=True)
class Choice:
    """A column's best binning.

    `gain` is the error that it removes from these rows, and `worth` what it should from new ones.
    `log_p` allows for the binnings tried, but not for other columns.
    """

    binning: Binning
    gain: float
    worth: float
    log_p: float

    @property
    def column(self) -> int:
        return self.binning.levels.column


class Chooser:
    """Proposes binnings of one column, and picks among them."""

    def __init__(
        self, baseline: Baseline, table: Tables, coding: Coding, special: tuple[float, ...] = ()
    ) -> None:
        self.baseline, self.table = baseline, table
        self.levels = Levels.of(table, coding, special)
        self.unbinned, self.residuals = level_residuals(baseline, table, coding.size)

    def best(self) -> Choice:
        """The binning to use in a profile, where every further bin thins the cells."""
        levels, coding = self.levels, self.levels.coding
        is_ordered = isinstance(coding, Ordered)
        apart = np.arange(len(levels))
        if len(levels) <= 2:
            options = [apart * 0, apart] if coding.has_missing else [apart]
            ways = log(len(options))
            return self.pick([Proposal(Binning(levels, one, is_ordered), ways) for one in options])
        proposals = list(self._cuts()) if is_ordered else []
        if not isinstance(coding, Ordered) or self._may_be_codes(coding):
            for ladder, is_cellwise in self.group_ladders(_MOST_BINS):
                proposals += (self.as_groups(one, is_cellwise) for one in self._worthwhile(ladder))
            proposals.append(self.as_groups(apart))
        choice, proposal = self._pick(proposals, self._bin_price)
        if not choice.binning.is_cut or len(self._atoms) == self._atoms[-1] + 1:
            return choice
        return replace(self.pick(self._polished(proposal), self._bin_price), log_p=choice.log_p)

    def pick(self, proposals: Sequence[Proposal], bin_price: float = 0) -> Choice:
        """The proposal that is worth most, less a price for each bin. Ties go to fewer bins."""
        return self._pick(proposals, bin_price)[0]

    def _pick(self, proposals: Sequence[Proposal], bin_price: float) -> tuple[Choice, Proposal]:
        distinct: dict[bytes, Proposal] = {}
        for one in proposals:
            distinct.setdefault(one.binning.partition, one)
        proposals = sorted(distinct.values(), key=lambda one: one.binning.size)
        gains = self._gains([one.binning.bins for one in proposals])
        log_ways = np.array([one.log_ways for one in proposals])
        # Noise inflates a gain once in fitting, and costs as much again in predicting.
        optimism = 2 * gains.pooled.mean + _SEARCH_PRICE * gains.pooled.scale * log_ways
        grouped = np.flatnonzero([not one.binning.is_cut for one in proposals])
        if len(self.levels) > 2 and len(grouped):
            groups = [proposals[at].binning.bins for at in grouped]
            optimism[grouped] = np.minimum(
                optimism[grouped], self._optimism(gains[grouped], groups)
            )
        searched = log_ways * [one.is_cellwise for one in proposals]
        worth = expected_worth(gains, self.baseline, optimism, searched)
        at = _simplest_best([one.binning for one in proposals], worth, bin_price)
        chosen = proposals[at]
        binning = chosen.binning
        if binning.is_cut and len(binning.bins):
            residuals = None if chosen.is_cellwise else self.residuals
            binning = replace(
                binning, bins=cutting.without_slivers(binning.bins, self.levels, residuals)
            )
        log_p = (log_p_values(gains, self.baseline) + log_ways).min()
        log_p += log(2) * (0 < len(grouped) < len(proposals))  # both cuts and groups were tried
        if isinstance(self.levels.coding, Ordered) and len(self.levels) > 2:
            log_p = min(log_p, self._trend_log_p) + log(2)
        return Choice(
            binning, float(gains.cellwise.gain[at]), float(worth[at]), float(log_p)
        ), chosen

    def group_ladders(self, most: int) -> Iterator[tuple[Iterator[tuple[Ints, float]], bool]]:
        """Ever finer groups: by the levels' pooled effect, and then by their cellwise one."""
        levels = self.levels
        weights = self.residuals.weight[levels.codes]
        yield grouping.merged_groups(self.shrunk_means, weights, most), False
        if self._varies_by_cell:
            points = grouping.cellwise_means(self.baseline, self.table, levels)
            if points is not None:
                yield grouping.merged_groups(points, levels.weight, most), True

    def as_groups(self, groups: Ints, is_cellwise: bool = False) -> Proposal:
        """The proposal to group the levels so."""
        binning = Binning(self.levels, groups, is_cut=False)
        return Proposal(binning, grouping.log_ways_to_group(groups), is_cellwise)

    @cached_property
    def shrunk_means(self) -> Floats:
        """Each level's likely effect."""
        return grouping.shrunk_means(self.residuals, self.levels)

    def _may_be_codes(self, coding: Ordered) -> bool:
        repeat_well = self.levels.total >= _ROWS_A_CODE * len(self.levels)
        return coding.may_be_codes or (repeat_well and coding.is_whole)

    def _gains(self, binnings: Sequence[Ints]) -> Gains:
        table, lookups = self.table, self.levels.lookup(np.array(binnings))
        # The noise of a weighted entry depends on its own weights, so those cannot be merged.
        if len(table.state) > _ENTRIES_WORTH_MERGING and not self.baseline.layout.weighted:
            table, lookups = self._merged(lookups)
        return binned_gains(self.baseline, table, np.zeros(len(lookups), np.int64), list(lookups))

    def _merged(self, lookups: Codes) -> tuple[Tables, Codes]:
        """Each binning reads the whole table, so merge the neighbours that none of them parts."""
        begins = np.append(True, np.diff(lookups).any(0))
        if len(lookups) <= 2 or 4 * begins.sum() > len(begins):
            return self.table, lookups
        runs = View(self.levels.column, int(begins.sum()), begins.cumsum(dtype=np.uint32) - 1)
        return self.table.binned(self.baseline.cells.states, runs), lookups[:, begins]

    def _cuts(self) -> Iterator[Proposal]:
        for is_cellwise in (False, True) if self._varies_by_cell else (False,):
            ladder = cutting.optimal_cuts(self._scores(self._atoms, is_cellwise))
            for bins in self._worthwhile(islice(ladder, _MOST_BINS)):
                yield self._as_cuts(bins[self._atoms], is_cellwise)

    def _polished(self, proposal: Proposal) -> list[Proposal]:
        """Split the atoms beside the cuts and search again, until those are single levels.

        A step inside an atom first takes two cuts, so there may now be a use for fewer bins.
        """
        atoms, found = self._atoms, [proposal.binning.bins]
        count, places = int(found[0][-1]) + 1, np.arange(len(atoms))
        while True:
            cuts, starts = run_starts(found[-1])[1:], run_starts(atoms)
            lengths = np.diff(starts, append=len(atoms))
            beside_cuts = np.zeros(len(starts), bool)
            beside_cuts[atoms[cuts - 1]] = beside_cuts[atoms[cuts]] = True
            is_near = (beside_cuts & (lengths > 1))[atoms]
            if not is_near.any():
                return [self._as_cuts(bins, proposal.is_cellwise) for bins in found]
            part = (places - starts[atoms]) * _PARTS_OF_AN_ATOM // lengths[atoms] * is_near
            atoms = np.unique(atoms * _PARTS_OF_AN_ATOM + part, return_inverse=True)[1]
            ladder = cutting.optimal_cuts(self._scores(atoms, proposal.is_cellwise))
            found = [bins[atoms] for bins, _ in islice(ladder, count // 2, count)]

    def _as_cuts(self, bins: Ints, is_cellwise: bool) -> Proposal:
        log_ways = cutting.log_ways_to_cut(int(self._atoms[-1]) + 1, int(bins[-1]) + 1)
        return Proposal(Binning(self.levels, bins, is_cut=True), log_ways, is_cellwise)

    def _scores(self, atoms: Ints, is_cellwise: bool) -> Floats:
        if is_cellwise:
            return cutting.cellwise_scores(self.baseline, self.table, self.levels, atoms, chance=1)
        return cutting.pooled_scores(self.residuals, self.levels, atoms)

    def _worthwhile(self, ladder: Iterable[tuple[Ints, float]]) -> Iterator[Ints]:
        """A ladder's binnings, until two in a row have added too little to be chosen."""
        least = max(self._bin_price / self.baseline.logit_boost, self.unbinned.pooled.scale[0])
        scores: list[float] = []
        for bins, score in ladder:
            scores.append(score)
            if len(scores) > 3 and score - scores[-3] < least:
                return
            if len(scores) > 1 or self.levels.coding.has_missing:
                yield bins

    def _optimism(self, gains: Gains, groupings: Sequence[Ints]) -> Floats:
        """The optimism of ever finer groups, if each level's true effect is its shrunk mean.

        Pricing every grouping is too harsh when many levels differ a little. This estimate would
        instead split groups without end, so it stops at the first that leaves only noise inside.
        """
        whole, pooled = self.unbinned.pooled, gains.pooled
        noise_inside = np.sqrt(np.maximum(whole.mean - pooled.mean, 0) * whole.scale)
        last = int(np.append(whole.excess - pooled.excess <= noise_inside, True).argmax())
        optimism = np.full(len(groupings), np.inf)
        optimism[: last + 1] = [
            2 * grouping.overstated_gain(groups, self.residuals, self.shrunk_means, self.levels)
            for groups in groupings[: last + 1]
        ]
        return optimism

    @cached_property
    def _trend_log_p(self) -> float:
        return trend_log_p(self.baseline, self.table, self.levels.ranks())

    @cached_property
    def _atoms(self) -> Ints:
        is_crowded = len(self.baseline.cells) > _MANY_CELLS
        return even_bins(self.levels.weight, _ATOMS_IN_MANY_CELLS if is_crowded else _ATOMS)

    @cached_property
    def _varies_by_cell(self) -> bool:
        """Whether there is any sign that the column acts differently in different cells."""
        if len(self.baseline.cells) == 1:
            return False
        gains = self.unbinned
        if isinstance(self.levels.coding, Ordered):
            gains = Gains.join([gains, self._gains([even_bins(self.levels.weight, 4)])])
        return bool((gains.cellwise.excess - gains.pooled.excess > gains.cellwise.deviation).any())

    @cached_property
    def _bin_price(self) -> float:
        return _BIN_SHARE * self.baseline.at_stake(float(self.unbinned.cellwise.excess[0]))


def _simplest_best(binnings: Sequence[Binning], worth: Floats, bin_price: float) -> int:
    """The place of the binning that is worth most after paying for its bins.

    An interval also places values that were never seen. So where there are both, groups must be
    clearly better than the best cuts, or of few codes and at most half as many bins.
    """
    sizes = np.array([one.size for one in binnings])
    is_cut = np.array([one.is_cut for one in binnings])
    net = np.where(sizes > 1, worth - bin_price * sizes, -1e300)
    if is_cut.any():
        best_cuts = first_best(np.where(is_cut, net, -np.inf))
        margin = _MARGIN_OF_CODES * (2 * sizes > sizes[best_cuts])
        if len(binnings[0].levels) > MOST_INTEGER_CODES:
            margin[:] = _MARGIN_OF_AMOUNTS
        net -= margin * np.abs(worth) * ~is_cut
    return first_best(net)
