"""Bins for each column: on its own, or in the paper's forward way."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import log
from typing import Literal, NamedTuple

import numpy as np

from catsieve.arrays import Array, Floats, Ints, first_best, sum_rows
from catsieve.binning import cutting, grouping
from catsieve.binning.given import view_by_rule
from catsieve.binning.levels import Binning, Levels, view_of
from catsieve.binning.merging import Merges, groups_by_hand, with_missing
from catsieve.binning.monotone import monotone_cuts
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.columns.codes import Coding, Nominal, Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, Tables, View, run_starts
from catsieve.errors import OptionError
from catsieve.inputs.units import narrowest_unit
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import Gains, binned_gains
from catsieve.measures.gains.target import Target
from catsieve.measures.losses import total_loss
from catsieve.runtime.threads import parallel_map

# Columns are binned one by one, so each gets a strict level rather than a share of one.
_LOG_FALSE_ALARM_RATE = log(0.01)
# What a bin must earn, in nats, besides paying for the search that found it.
_BIN_PRICE = 2.5
# A class is rare if it has less than this part of an equal share of the rows.
_RARE = 0.2
_MOST_SUMS = 2**19
_DETERMINED = 1e-14


class _Proposal(NamedTuple):
    """Bins for the levels, the log of how many like them were searched, and their exact gain."""

    bins: Ints
    log_ways: float
    nats: float | None = None


@dataclass(frozen=True)
class Recipe:
    """How to bin. `cuts` and `special` are floats in the sense of `inputs.units`, by column."""

    max_bins: int = 5
    bins: int | None = None
    search: Literal["optimal", "greedy"] = "optimal"
    measure: cutting.Measure = "tau"
    min_bin_share: float = 0.0
    cuts: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)
    special: Mapping[Hashable, tuple[float, ...]] = field(default_factory=dict)
    scales: Floats | None = None  # of the classes' errors in tau, if they are not all alike
    merge: Mapping[Hashable, Merges] = field(default_factory=dict)
    directions: Mapping[int, int] = field(default_factory=dict)  # of the event's rate; 0 is either
    event: int = 1

    @property
    def has_order(self) -> bool:
        """Whether ordered classes count as such. Other measures and weights are of each class."""
        return self.measure == "tau" and self.scales is None

    def baseline(self, target: Target, cells: Cells) -> Baseline:
        """The cells as the baseline that bins have to improve on."""
        return target.baseline(
            cells, np.ones(cells.classes) if self.scales is None else self.scales
        )


def has_rare_class(totals: Floats) -> bool:
    """Whether tau would spend its cuts on the highest risks, and leave the low ones together."""
    return bool(totals.min() * len(totals) < _RARE * totals.sum())


def bin_each(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe
) -> list[tuple[Rule, View]]:
    """Bin each column on its own, given the cells."""
    target = _target(counter, recipe)
    return _bin_each(target, recipe.baseline(target, cells), columns, recipe)


def bin_forward(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe, most: int
) -> list[tuple[Rule, View]]:
    """Bin every remaining column given the chosen ones and keep the best, again and again.

    It stops at `most` columns, when the target is determined, or when none is worth cutting.
    """
    chosen: list[tuple[Rule, View]] = []
    free, target = list(columns), _target(counter, recipe)

    def loss(view: View) -> float:
        refined = counter.refine(cells, view)
        if recipe.measure == "tau":
            return recipe.baseline(target, refined).error
        return total_loss(recipe.measure, refined)

    while free and len(chosen) < most:
        baseline = recipe.baseline(target, cells)
        if baseline.error <= _DETERMINED * baseline.initial:
            break
        trials = _bin_each(target, baseline, free, recipe)
        if not recipe.bins:
            trials = [trial for trial in trials if _beats_chance(target, baseline, trial[1])]
        if not trials:
            break
        rule, view = trials[first_best(-np.array([loss(view) for _, view in trials]))]
        chosen.append((rule, view))
        cells = counter.refine(cells, view)
        free.remove(view.column)
    return chosen


def _target(counter: Counter, recipe: Recipe) -> Target:
    """Where the evidence decides, a few wild values must not. Fixed bins take them as they are."""
    return Target.of(counter, is_tamed=not recipe.bins, has_order=recipe.has_order)


def _bin_each(
    target: Target, baseline: Baseline, columns: Sequence[int], recipe: Recipe
) -> list[tuple[Rule, View]]:
    threads = target.counter.threads
    return parallel_map(lambda one: _bin(target, baseline, one, recipe), columns, threads)


def _beats_chance(target: Target, baseline: Baseline, view: View) -> bool:
    table = target.count(baseline.cells, target.counter.view(view.column))
    gains = _gains(target, baseline, table, [view.bin_of_each_code()])
    return bool(gains.log_p()[0] <= _LOG_FALSE_ALARM_RATE)


def _gains(target: Target, baseline: Baseline, table: Tables, lookups: list[Array]) -> Gains:
    gains = binned_gains(baseline, table, np.zeros(len(lookups), np.int64), lookups)
    return target.under_design(gains, baseline, table, lookups)


def _bin(target: Target, baseline: Baseline, column: int, recipe: Recipe) -> tuple[Rule, View]:
    name, coding = target.counter.schema.names[column], target.counter.schema.codings[column]
    merges = recipe.merge.get(name)
    if merges is not None and isinstance(coding, Nominal):
        rule: Rule = groups_by_hand(name, coding, merges)
    else:
        rule, view = _found(target, baseline, column, recipe)
        if not (merges and isinstance(rule, Cuts)):
            return rule, view
        rule = with_missing(rule, merges)
    return rule, view_by_rule(rule, name, column, coding)


def _found(target: Target, baseline: Baseline, column: int, recipe: Recipe) -> tuple[Rule, View]:
    counter = target.counter
    name, coding = counter.schema.names[column], counter.schema.codings[column]
    special = recipe.special.get(name, ())
    if name in recipe.cuts and isinstance(coding, Ordered):
        edges = recipe.cuts[name]
        is_finer = coding.unit == "date" and narrowest_unit("datetime", np.array(edges)) != "date"
        cuts = Cuts(edges, "datetime" if is_finer else coding.unit, special)
        return cuts, view_of(cuts, column, coding)
    table = target.count(baseline.cells, counter.view(column))
    levels, is_cut = (
        Levels.of(table, coding, special),
        _is_cut(coding) or column in recipe.directions,
    )
    if isinstance(coding, Ordered) and recipe.bins and recipe.bins > len(levels):
        raise OptionError(
            f"Column {name!r} has only {len(levels)} values to cut between, too few for "
            f"{recipe.bins} bins. Ask for fewer, use max_bins, or leave the column out."
        )
    whole = Binning(levels, np.zeros(len(levels), np.int64), is_cut)
    if len(levels) < 2:
        return whole.fitted()
    if whole.size > 1:  # what missing and special values say is no reason to cut the rest
        baseline = recipe.baseline(target, counter.refine(baseline.cells, whole.view))
        table = target.count(baseline.cells, counter.view(column))
    # A file's codes may be a scale, and so are tried both ways.
    proposals = list(
        _cuts(target, baseline, table, levels, recipe) if is_cut or coding.ranked else ()
    )
    proposals += () if is_cut else _groups(baseline, table, levels, recipe)
    if recipe.bins:
        finest = max((one.bins for one in proposals), key=np.max, default=whole.bins)
        if isinstance(coding, Ordered) and finest[-1] + 1 < recipe.bins:
            kind = "monotone bins" if column in recipe.directions else "bins"
            raise OptionError(
                f"Column {name!r} cannot have {recipe.bins} {kind} that each hold "
                f"{recipe.min_bin_share:.1%} of the rows. Ask for fewer bins or a smaller share."
            )
        return Binning(levels, finest, is_cut).fitted()
    bins = _best(target, baseline, table, levels, proposals) if proposals else None
    if bins is not None and is_cut:
        bins = cutting.bins_between(
            cutting.without_slivers(run_starts(bins)[1:], levels), len(bins)
        )
    return (whole if bins is None else Binning(levels, bins, is_cut)).fitted()


def _is_cut(coding: Coding) -> bool:
    return isinstance(coding, Ordered) or (coding.ranked > 0 and not coding.may_be_codes)


def _best(
    target: Target,
    baseline: Baseline,
    table: Tables,
    levels: Levels,
    proposals: Sequence[_Proposal],
) -> Ints | None:
    """The bins that gain most after paying for themselves, if the column beats chance."""
    # Many levels may each differ too little for any grouping to pay for its search.
    count, is_grouped = len(proposals), not _is_cut(levels.coding)
    tried = [*(one.bins for one in proposals), *[np.arange(len(levels))] * is_grouped]
    every = _gains(target, baseline, table, list(levels.lookup(np.array(tried))))
    log_ways = np.array([one.log_ways for one in proposals])
    log_p = every.log_p(np.pad(log_ways, (0, int(is_grouped))))
    searched, apart = log_p[:count].min(), log_p[-1] if is_grouped else 0
    if min(searched, apart) > _LOG_FALSE_ALARM_RATE:
        return None
    design = every.design
    effect = np.maximum(design.tested, design.chance) if design else np.ones(len(tried))
    nats, sizes = _nats(every, effect)[:count], np.array([one.bins.max() for one in proposals])
    freedom = len(baseline.cells.states) - len(baseline.cells)
    for at, one in enumerate(proposals):
        if one.nats is not None:
            nats[at] = one.nats / effect[at] - freedom * sizes[at]
    if searched <= _LOG_FALSE_ALARM_RATE:
        return proposals[first_best(nats - log_ways - _BIN_PRICE * sizes)].bins
    # The groups' differences are then real only in the share that the levels' are.
    pooled = every.pooled.thinned(effect)
    real = max(pooled.excess[-1] / pooled.gain[-1], 0)
    return proposals[first_best(real**2 * nats - _BIN_PRICE * sizes)].bins


def _nats(gains: Gains, effect: Floats) -> Floats:
    """The gain beyond chance on the scale of a log-likelihood, within cells or over them all."""
    tests = gains.cellwise.thinned(effect), gains.pooled.thinned(effect)
    nats: Floats = np.max([one.excess - one.mean for one in tests], 0)
    return nats / max(float(gains.cellwise.scale[0]), 1e-9)


def _cuts(
    target: Target, baseline: Baseline, table: Tables, levels: Levels, recipe: Recipe
) -> Iterator[_Proposal]:
    scores = cutting.cellwise_scores(baseline, table, levels, recipe.measure)
    if recipe.min_bin_share:
        cutting.forbid_small_bins(scores, levels, recipe.min_bin_share)
    ladder = (cutting.greedy_cuts if recipe.search == "greedy" else cutting.optimal_cuts)(scores)
    if (sign := recipe.directions.get(levels.column)) is not None:
        sums = _level_sums(target.counter, levels, recipe.event)
        ladder = monotone_cuts(scores, sums, levels.weight, sign)
    is_exact = recipe.measure == "entropy" and not baseline.layout.weighted
    for bins, score in islice(ladder, 1, recipe.bins or recipe.max_bins):
        nats = score - scores[0, -1] if is_exact else None
        yield _Proposal(bins, cutting.log_ways_to_cut(len(bins), int(bins[-1]) + 1), nats)


def _level_sums(counter: Counter, levels: Levels, event: int) -> Floats:
    """Each level's events, or its sum of a quantity."""
    view = counter.view(levels.column)
    if counter.schema.kind == "quantity":
        cells = counter.cells([view])
        codes, sums = cells.keys[cells.states.cell, 0], counter.moments(cells)[0, 1]
    else:
        table = counter.count(counter.root, view)
        codes, sums = table.level, table.weight * (counter.root.states.klass[table.state] == event)
    return np.bincount(codes, sums, view.size)[levels.codes].astype(np.float64)


def freedom_spent(rule: Rule, view: View, bins: int, is_searched: bool) -> int:
    """How many free numbers so many bins are worth, once the search for them is counted.

    A cut's place flatters the fitted rows as three numbers would, and costs new rows as much
    (Ninomiya, 2015). Groups follow the noise of nearly every level.
    """
    levels = len(view.bin_of_each_code())
    if is_searched and isinstance(rule, Cuts):
        return min(bins - 1 + 6 * len(rule.edges), levels - 1)
    return levels - 1 if is_searched and rule.size > 1 else bins - 1


def _groups(
    baseline: Baseline, table: Tables, levels: Levels, recipe: Recipe
) -> Iterator[_Proposal]:
    """Ever finer groups: by the levels' effects over all cells, and then in each."""
    layout, most = baseline.layout, recipe.bins or recipe.max_bins
    cells, size = baseline.cells, levels.coding.size
    curvatures = 2 * baseline.variances[layout.cell[table.state]] * table.weight[:, None]
    values = np.hstack([baseline.sums(table), curvatures])
    is_small = size * len(cells) * cells.classes <= _MOST_SUMS
    for contexts in sorted({1, len(cells) if is_small else 1}):
        slots = table.level.astype(np.int64) * contexts + layout.cell[table.state] % contexts
        margin = sum_rows(slots, values, size * contexts).reshape(size, contexts, -1)
        points, weights = grouping.points(*levels.halves(margin))
        for groups, _ in islice(grouping.merged_groups(points, weights), 1, most):
            groups = grouping.without_small(
                groups, points, levels, recipe.min_bin_share * levels.total
            )
            yield _Proposal(groups, grouping.log_ways_to_group(groups))
