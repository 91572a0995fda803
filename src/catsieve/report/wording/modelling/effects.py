"""What one column does to the target, as a sentence and as a figure."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from catsieve.arrays import Floats, best_first
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.target import label_order
from catsieve.inputs.text.markers import is_no_answer
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.report.document import Figure, Section
from catsieve.report.wording.direction import Course
from catsieve.report.wording.phrases import (
    bin_words,
    by_words,
    condition_words,
    measure_words,
    spoken,
)
from catsieve.report.wording.tabulating import means_figure, mix_figure, rate_figure

# For reading, a cut may fall by these shares of its own size, of its column's spread, and of
# the way to a neighbour.
_OF_SIZE, _OF_SPREAD, _OF_GAP = 0.03, 0.008, 0.1


def bins_section(
    name: Hashable, column: ColumnBins, bins: Bins, is_detail: bool, has_order: bool = True
) -> Section:
    """A column's bins with their rate, their mix of classes, or a quantity's mean."""
    shown, focus = column.shown, telling_classes(column.counts, bins.kind, bins.classes)
    has_rate = len(focus) > 1 or len(bins.classes) < 3 or bins.kind == "ordered"
    if has_rate and not has_order and _is_alphabetical(column.rule):
        shown[: column.rule.size] = best_first(_rates(column, focus)[: column.rule.size]).tolist()
    words = bin_words(column.rule)
    counts, labels, rows = column.counts[shown], [words[at] for at in shown], column.bases[shown]
    caption = f"{measure_words(bins, focus)}."
    figure: Figure
    if column.means:
        means, errors = column.means.values[shown], column.means.errors[shown]
        figure = means_figure("", labels, counts[:, 0], rows, means, errors)
    elif len(bins.classes) == 2:
        figure = rate_figure("", labels, counts, rows, focus[0])
    else:
        caption, figure = "", mix_figure("", labels, counts, rows, bins.classes, bins.kind)
    return Section(by_words(name, bins.titles), caption, figure, is_detail)


def effect_sentence(
    subject: str,
    name: Hashable,
    column: ColumnBins,
    bins: Bins,
    focus: Sequence[int],
    has_order: bool,
) -> str | None:
    """From what to what a rate or mean runs over a column's well-filled bins, if two differ."""
    rule, called, places = column.rule, spoken(name, bins.titles), np.arange(len(column.counts))
    if isinstance(rule, Cuts):
        in_order, has_order = places <= len(rule.edges), True
    else:
        in_order = places < rule.size * (has_order or not _is_alphabetical(rule))
        in_order[: rule.size] &= np.array(
            [not all(map(is_no_answer, one)) for one in rule.groups], bool
        )
    return Course(
        called,
        _rates(column, focus),
        bool(focus),
        column.counts.sum(1),
        column.bases,
        in_order,
        not has_order,
        isinstance(rule, Cuts),
        bin_words(rule).__getitem__,
        lambda at: condition_words(called, column, places == at, is_prose=True),
    ).sentence(subject)


def with_round_cuts(column: ColumnBins, spread: float) -> ColumnBins:
    """The same figures under cuts that read better, in a column of some spread.

    Cuts only go down, so the rows that heap on a round number stay on their side.
    """
    rule = column.rule
    if not (isinstance(rule, Cuts) and rule.unit == "number"):
        return column
    edges = np.array(rule.edges)
    with np.errstate(over="ignore"):
        gaps = np.diff(edges, prepend=-np.inf, append=np.inf)
    slack = np.minimum(_OF_SIZE * np.abs(edges), _OF_GAP * np.minimum(gaps[1:], gaps[:-1]))
    cuts = map(_rounded_down, rule.edges, np.minimum(slack, _OF_SPREAD * spread).tolist())
    return replace(column, rule=replace(rule, edges=tuple(cuts)))


def _rounded_down(cut: float, slack: float) -> float:
    exact = Decimal(repr(cut))
    _, digits, last = exact.normalize().as_tuple()
    if len(digits) > 2 and digits[-1] == 5 and int(last) < -1:
        # Such a cut lies halfway between two values, and the lower says the same.
        slack = max(slack, 5.001 * 10.0 ** int(last))
    steps = (Decimal(1).scaleb(power) for power in range(exact.adjusted(), int(last), -1))
    shorter = (float(exact.quantize(step, ROUND_FLOOR)) for step in steps)
    return next((one for one in shorter if cut - one <= slack), cut)


def _is_alphabetical(rule: Rule) -> bool:
    """Whether bins stand in the order of their words, which means nothing."""
    if isinstance(rule, Cuts):
        return False
    firsts = [group[0] for group in rule.groups if group]
    are_words = all(isinstance(one, str) for one in firsts)
    return are_words and firsts == sorted(firsts, key=label_order)


def _rates(column: ColumnBins, focus: Sequence[int]) -> Floats:
    if column.means:
        return column.means.values
    rates: Floats = column.counts[:, focus].sum(1) / column.counts.sum(1).clip(1e-300)
    return rates
