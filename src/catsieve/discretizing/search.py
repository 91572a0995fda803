"""Bins for each column: on its own, or in the paper's forward way.

Unless the number of bins is given, a column is only divided if it passes the guard.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Floats, Ints, first_best, sum_rows
from catsieve.binning import cutting, grouping
from catsieve.binning.axes import Axis
from catsieve.binning.given import GivenAxis, view_by_rule
from catsieve.binning.levels import Binning, Levels, view_of
from catsieve.binning.merging import groups_by_hand, with_missing
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.columns.codes import Coding, Nominal, Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, Tables, View, run_starts
from catsieve.discretizing.recipe import Recipe
from catsieve.errors import OptionError
from catsieve.fitting.sample import Sample
from catsieve.fitting.targets import Target, target_of
from catsieve.fitting.within import Within
from catsieve.inputs.units import narrowest_unit
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.counting import GainCounter
from catsieve.measures.gains.gain import binned_gains
from catsieve.measures.guard import Verdict
from catsieve.measures.losses import total_loss
from catsieve.runtime.blas import serial_blas
from catsieve.runtime.threads import parallel_map

_DETERMINED = 1e-14


class _Proposal(NamedTuple):
    """Bins for the levels, the log of how many like them were searched, and their exact gain."""

    bins: Ints
    log_ways: float
    nats: float | None = None


def bin_each(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe
) -> list[tuple[Rule, View]]:
    """Bin each column on its own, given the cells."""
    binner = _Binner(counter, recipe)
    return binner.bin_each(binner.baseline(cells), columns)


def bin_forward(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe, most: int
) -> list[tuple[Rule, View]]:
    """Bin every remaining column given the chosen ones and keep the best, again and again.

    It stops at `most` columns, when the target is determined, or when none is worth cutting.
    """
    chosen: list[tuple[Rule, View]] = []
    free, binner = list(columns), _Binner(counter, recipe)

    def loss(view: View) -> float:
        refined = counter.refine(cells, view)
        if recipe.measure == "tau":
            return binner.baseline(refined).error
        return total_loss(recipe.measure, refined)

    while free and len(chosen) < most:
        baseline = binner.baseline(cells)
        if baseline.error <= _DETERMINED * baseline.initial:
            break
        trials = binner.bin_each(baseline, free)
        if not recipe.bins:
            trials = [
                one
                for one in trials
                if binner.test(cells, *one).among(len(free)).p_value <= tuning.FALSE_ALARM_RATE
            ]
        if not trials:
            break
        rule, view = trials[first_best(-np.array([loss(view) for _, view in trials]))]
        chosen.append((rule, view))
        cells = counter.refine(cells, view)
        free.remove(view.column)
    return chosen


def freedom_spent(rule: Rule, view: View, bins: int, is_searched: bool) -> int:
    """How many free numbers so many bins are worth, once the search for them is counted.

    A cut's place flatters the fitted rows as three numbers would, and costs new rows as much
    (Ninomiya, 2015). Groups follow the noise of nearly every level.
    """
    levels = len(view.bin_of_each_code())
    if is_searched and isinstance(rule, Cuts):
        return min(bins - 1 + 6 * len(rule.edges), levels - 1)
    return levels - 1 if is_searched and rule.size > 1 else bins - 1


@dataclass(frozen=True)
class _Binner:
    counter: Counter
    recipe: Recipe

    def baseline(self, cells: Cells) -> Baseline:
        return self.recipe.baseline(self._source, cells)

    @serial_blas()
    def bin_each(self, baseline: Baseline, columns: Sequence[int]) -> list[tuple[Rule, View]]:
        return parallel_map(lambda one: self._bin(baseline, one), columns, self.counter.threads)

    def test(self, cells: Cells, rule: Rule, view: View) -> Verdict:
        """The guard's verdict on a binned column. One left whole may pass by its missing values."""
        counter, column = self.counter, view.column
        table = counter.count(cells, counter.view(column))
        levels = Levels.of(table, counter.schema.codings[column])
        axis = Axis(levels) if rule.size > 1 else GivenAxis(levels, rule, view, acts_alone=False)
        return self._within(cells, table).test(axis, each_cell=len(cells) > 1)

    @cached_property
    def _source(self) -> GainCounter:
        """Wild values must not decide the evidence, but fixed bins take them as they are."""
        recipe = self.recipe
        return GainCounter.of(self.counter, is_tamed=not recipe.bins, has_order=recipe.has_order)

    @cached_property
    def _standardised(self) -> tuple[Counter, Target]:
        target = target_of(self.counter)
        return target.standardised(self.counter), target

    def _within(self, cells: Cells, table: Tables, *views: View) -> Within:
        """A column's codes, within some cells and any views of its own."""
        (counter, target), codes = self._standardised, self.counter.view(int(table.columns[0]))
        is_counted = Sample.needs_no_rows(counter.schema)
        finer = cells.split(codes, table) if is_counted else counter.refine(cells, codes, table)
        given = [View(view.column, view.size) for view in cells.views]  # their keys are bins
        return Within.of(Sample(counter, target, finer), [*given, *views])

    def _bin(self, baseline: Baseline, column: int) -> tuple[Rule, View]:
        name, coding = self.counter.schema.names[column], self.counter.schema.codings[column]
        merges = self.recipe.merge.get(name)
        if merges is not None and isinstance(coding, Nominal):
            rule: Rule = groups_by_hand(name, coding, merges)
        else:
            rule, view = self._found(baseline, column)
            if not (merges and isinstance(rule, Cuts)):
                return rule, view
            rule = with_missing(rule, merges)
        return rule, view_by_rule(rule, name, column, coding)

    def _found(self, baseline: Baseline, column: int) -> tuple[Rule, View]:
        counter, recipe = self.counter, self.recipe
        name, coding = counter.schema.names[column], counter.schema.codings[column]
        special = recipe.special.get(name, ())
        if name in recipe.cuts and isinstance(coding, Ordered):
            edges = recipe.cuts[name]
            is_finer = (
                coding.unit == "date" and narrowest_unit("datetime", np.array(edges)) != "date"
            )
            cuts = Cuts(edges, "datetime" if is_finer else coding.unit, special)
            return cuts, view_of(cuts, column, coding)
        table = self._source.count(baseline.cells, counter.view(column))
        levels = Levels.of(table, coding, special)
        is_cut = _is_cut(coding) or column in recipe.directions
        if isinstance(coding, Ordered) and recipe.bins and recipe.bins > len(levels):
            raise OptionError(
                f"Column {name!r} has only {len(levels)} values to cut between, too few for "
                f"{recipe.bins} bins. Ask for fewer, use max_bins, or leave the column out."
            )
        whole = Binning(levels, np.zeros(len(levels), np.int64), is_cut)
        if len(levels) < 2:
            return whole.fitted()
        if recipe.bins:
            return self._fixed(whole, self._proposals(baseline, table, whole)[2]).fitted()
        # What missing and special values say is no reason to divide the rest.
        within, axis = self._within(baseline.cells, table, whole.view), Axis(levels, is_cut)
        if within.test(axis, len(baseline.cells) > 1).p_value > tuning.BINNING_ALARM_RATE:
            return whole.fitted()
        baseline, table, proposals = self._proposals(baseline, table, whole)
        if not proposals:
            return whole.fitted()
        nats = _net_gains(baseline, table, levels, proposals, within.design_effect(axis))
        if is_cut and nats.max() + tuning.BIN_PRICE <= 0:  # no cut shows what the guard saw
            return whole.fitted()
        bins = proposals[first_best(nats)].bins
        if is_cut:
            bins = cutting.bins_between(
                cutting.without_slivers(run_starts(bins)[1:], levels), len(bins)
            )
        return Binning(levels, bins, is_cut).fitted()

    def _proposals(
        self, baseline: Baseline, table: Tables, whole: Binning
    ) -> tuple[Baseline, Tables, list[_Proposal]]:
        """Ever finer bins, with the baseline and the table that set missing values apart."""
        levels, counter = whole.levels, self.counter
        if whole.size > 1:
            baseline = self.baseline(counter.refine(baseline.cells, whole.view))
            table = self._source.count(baseline.cells, counter.view(levels.column))
        # A file's codes may be a scale, and so are tried both ways.
        cuts = self._cuts(baseline, table, levels) if whole.is_cut or levels.coding.ranked else ()
        groups = () if whole.is_cut else _groups(baseline, table, levels, self.recipe)
        return baseline, table, [*cuts, *groups]

    def _fixed(self, whole: Binning, proposals: Sequence[_Proposal]) -> Binning:
        """The finest of the proposals. For numbers, it must have the bins that were asked for."""
        recipe, levels = self.recipe, whole.levels
        finest = max((one.bins for one in proposals), key=np.max, default=whole.bins)
        if isinstance(levels.coding, Ordered) and finest[-1] + 1 < (recipe.bins or 0):
            name = self.counter.schema.names[levels.column]
            kind = "monotone bins" if levels.column in recipe.directions else "bins"
            raise OptionError(
                f"Column {name!r} cannot have {recipe.bins} {kind} that each hold "
                f"{recipe.min_bin_share:.1%} of the rows. Ask for fewer bins or a smaller share."
            )
        return Binning(levels, finest, whole.is_cut)

    def _cuts(self, baseline: Baseline, table: Tables, levels: Levels) -> Iterator[_Proposal]:
        recipe = self.recipe
        scores = cutting.cellwise_scores(baseline, table, levels, recipe.measure)
        chooser = cutting.Chooser(scores).with_least(
            levels.weight, recipe.min_bin_share * levels.total
        )
        if (sign := recipe.directions.get(levels.column)) is not None:
            chooser = chooser.monotone(self._level_sums(levels), levels.weight, sign)
        ladder = chooser.greedy_ladder() if recipe.search == "greedy" else chooser.ladder()
        is_exact = recipe.measure == "entropy" and not baseline.layout.weighted
        for cuts, score in islice(ladder, 1, recipe.bins or recipe.max_bins):
            nats = score - scores[0, -1] if is_exact else None
            log_ways = cutting.log_ways_to_cut(len(levels), len(cuts) + 1)
            yield _Proposal(cutting.bins_between(cuts, len(levels)), log_ways, nats)

    def _level_sums(self, levels: Levels) -> Floats:
        """Each level's events, or its sum of a quantity."""
        counter, target = self.counter, self._standardised[1]
        view = counter.view(levels.column)
        sample = Sample(target.standardised(counter, hold=False), target, counter.cells([view]))
        return sample.sums([view], sample.events(self.recipe.event))[:, 0].take(levels.codes)


def _is_cut(coding: Coding) -> bool:
    return isinstance(coding, Ordered) or (coding.ranked > 0 and not coding.may_be_codes)


def _net_gains(
    baseline: Baseline, table: Tables, levels: Levels, proposals: Sequence[_Proposal], effect: float
) -> Floats:
    """What each proposal gains under a design effect, after paying for its search and size."""
    lookups = list(levels.lookup(np.array([one.bins for one in proposals])))
    gains = binned_gains(baseline, table, np.zeros(len(lookups), np.int64), lookups)
    # The gain beyond chance on the scale of a log-likelihood, within cells or over them all.
    nats: Floats = np.max(
        [one.gain / effect - 2 * one.mean for one in (gains.cellwise, gains.pooled)], 0
    )
    nats /= max(float(gains.cellwise.scale[0]), 1e-9)
    freedom = len(baseline.cells.states) - len(baseline.cells)
    for at, one in enumerate(proposals):
        if one.nats is not None:
            nats[at] = one.nats / effect - freedom * one.bins.max()
        nats[at] -= one.log_ways + tuning.BIN_PRICE * one.bins.max()
    return nats


def _groups(
    baseline: Baseline, table: Tables, levels: Levels, recipe: Recipe
) -> Iterator[_Proposal]:
    """Ever finer groups: by the levels' effects over all cells, and then in each."""
    layout, most = baseline.layout, recipe.bins or recipe.max_bins
    cells, size = baseline.cells, levels.coding.size
    curvatures = 2 * baseline.variances[layout.cell[table.state]] * table.weight[:, None]
    values = np.hstack([baseline.sums(table), curvatures])
    is_small = size * len(cells) * cells.classes <= budgets.SUMS // 8
    for contexts in sorted({1, len(cells) if is_small else 1}):
        slots = table.level.astype(np.int64) * contexts + layout.cell[table.state] % contexts
        margin = sum_rows(slots, values, size * contexts).reshape(size, contexts, -1)
        points, weights = grouping.points(*levels.halves(margin))
        for groups, _ in islice(grouping.merged_groups(points, weights), 1, most):
            groups = grouping.without_small(
                groups, points, levels.weight, recipe.min_bin_share * levels.total
            )
            yield _Proposal(groups, grouping.log_ways_to_group(groups))
