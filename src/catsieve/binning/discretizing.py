"""Bins for each column: on its own, or in the paper's forward way."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import log
from typing import Literal

import numpy as np

from catsieve.binning import cutting, grouping
from catsieve.binning.choice import Chooser, Proposal
from catsieve.binning.levels import Binning, view_of
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.codes import Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.errors import OptionError
from catsieve.inputs.units import narrowest_unit
from catsieve.measures.baseline import Baseline
from catsieve.measures.gain import level_gains
from catsieve.measures.losses import total_loss
from catsieve.measures.worth import first_best, log_p_values
from catsieve.runtime.threads import parallel_map

# Columns are binned one by one, so each gets a strict level rather than a share of one.
_FALSE_ALARM_RATE = 0.01
# A further bin must also earn this many units of the gain's scale under noise.
_BIN_PRICE = 2.5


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


def bin_each(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe
) -> list[tuple[Rule, View]]:
    """Bin each column on its own, given the cells."""
    baseline = _baseline(counter, cells)
    return parallel_map(lambda one: _bin(counter, baseline, one, recipe), columns, counter.threads)


def bin_forward(
    counter: Counter, cells: Cells, columns: Sequence[int], recipe: Recipe, most: int
) -> list[tuple[Rule, View]]:
    """Bin every remaining column given the chosen ones and keep the best, again and again.

    It stops at `most` columns, when the target is determined, or when none is worth cutting.
    """
    chosen: list[tuple[Rule, View]] = []
    free = list(columns)
    while free and len(chosen) < most and len(cells.states) > len(cells):
        trials = bin_each(counter, cells, free, recipe)
        if not recipe.bins:
            baseline = _baseline(counter, cells)
            trials = [trial for trial in trials if _beats_chance(counter, baseline, trial[1])]
        if not trials:
            break
        scores = [-total_loss(recipe.measure, counter.refine(cells, view)) for _, view in trials]
        rule, view = trials[first_best(np.array(scores))]
        chosen.append((rule, view))
        cells = counter.refine(cells, view)
        free.remove(view.column)
    return chosen


def _baseline(counter: Counter, cells: Cells) -> Baseline:
    return Baseline.of(cells, np.ones(cells.classes), counter.schema.weighted)


def _beats_chance(counter: Counter, baseline: Baseline, view: View) -> bool:
    table = counter.count(baseline.cells, view)
    gains = level_gains(baseline, table, np.array([view.size]))
    return bool(log_p_values(gains, baseline)[0] <= log(_FALSE_ALARM_RATE))


def _bin(counter: Counter, baseline: Baseline, column: int, recipe: Recipe) -> tuple[Rule, View]:
    name, coding = counter.schema.names[column], counter.schema.codings[column]
    special = recipe.special.get(name, ())
    if name in recipe.cuts and isinstance(coding, Ordered):
        edges = recipe.cuts[name]
        is_finer = coding.unit == "date" and narrowest_unit("datetime", np.array(edges)) != "date"
        cuts = Cuts(edges, "datetime" if is_finer else coding.unit, special)
        return cuts, view_of(cuts, column, coding)
    chooser = Chooser(
        baseline, counter.count(baseline.cells, counter.view(column)), coding, special
    )
    levels, is_cut = chooser.levels, isinstance(coding, Ordered)
    if is_cut and recipe.bins and recipe.bins > len(levels):
        raise OptionError(
            f"Column {name!r} has only {len(levels)} values to cut between, too few for "
            f"{recipe.bins} bins. Ask for fewer, use max_bins, or leave the column out."
        )
    whole = Proposal(Binning(levels, np.zeros(len(levels), np.int64), is_cut), 0.0)
    if len(levels) < 2:
        return whole.binning.fitted()
    if whole.binning.size > 1:  # what missing and special values say is no reason to cut the rest
        apart = counter.refine(baseline.cells, whole.binning.view)
        table = counter.count(apart, counter.view(column))
        chooser = Chooser(_baseline(counter, apart), table, coding, special)
    proposals = [whole, *(_cuts(chooser, recipe) if is_cut else _groups(chooser, recipe))]
    if recipe.bins:
        finest = max(proposals, key=lambda one: one.binning.size)
        if is_cut and finest.binning.bins[-1] + 1 < recipe.bins:
            raise OptionError(
                f"Column {name!r} cannot have {recipe.bins} bins that each hold "
                f"{recipe.min_bin_share:.1%} of the rows. Ask for fewer bins or a smaller share."
            )
        return finest.binning.fitted()
    choice = chooser.pick(proposals, _BIN_PRICE * float(chooser.unbinned.cellwise.scale[0]))
    return (choice.binning if choice.log_p <= log(_FALSE_ALARM_RATE) else whole.binning).fitted()


def _cuts(chooser: Chooser, recipe: Recipe) -> list[Proposal]:
    levels = chooser.levels
    scores = cutting.cellwise_scores(
        chooser.baseline, chooser.table, levels, np.arange(len(levels)), recipe.measure
    )
    if recipe.min_bin_share:
        cutting.forbid_small_bins(scores, levels, recipe.min_bin_share)
    ladder = (cutting.greedy_cuts if recipe.search == "greedy" else cutting.optimal_cuts)(scores)
    return [
        Proposal(Binning(levels, bins, True), cutting.log_ways_to_cut(len(bins), int(bins[-1]) + 1))
        for bins, _ in islice(ladder, 1, recipe.bins or recipe.max_bins)
    ]


def _groups(chooser: Chooser, recipe: Recipe) -> list[Proposal]:
    levels, most = chooser.levels, recipe.bins or recipe.max_bins
    least = recipe.min_bin_share * levels.total
    found = [groups for ladder, _ in chooser.group_ladders(most) for groups, _ in ladder]
    return [
        chooser.as_groups(grouping.without_small(groups, chooser.shrunk_means, levels, least))
        for groups in found
    ]
