"""What one column does to the target, as a sentence and as a figure."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from catsieve.api.phrases import (
    amount_writer,
    bin_words,
    condition_words,
    measure_words,
    spoken,
    worded,
)
from catsieve.api.tabulating import means_figure, mix_figure, rate_figure
from catsieve.arrays import Floats
from catsieve.binning.rules import Cuts
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.report.document import Figure, Section
from catsieve.report.formatting import percent, thin

# A headline does not rest on a smaller share of the rows.
_LEAST_QUOTED = 0.02
_TREND = 0.7


def bins_section(name: Hashable, column: ColumnBins, bins: Bins, is_detail: bool) -> Section:
    """A column's bins with their rate, their mix of classes, or a quantity's mean."""
    shown, title = column.shown, worded(name, bins.titles)
    counts, labels = column.counts[shown], bin_words(column.rule)[: len(shown)]
    rows, focus = column.bases[shown], telling_classes(counts, bins.kind)
    caption = f"{measure_words(bins, focus)}."
    figure: Figure
    if column.means:
        means, errors = column.means.values[shown], column.means.errors[shown]
        figure = means_figure("", labels, counts[:, 0], rows, means, errors)
    elif len(bins.classes) == 2:
        figure = rate_figure("", labels, counts, rows, focus[0])
    else:
        caption, figure = "", mix_figure("", labels, counts, rows, bins.classes, bins.kind)
    return Section(f"By {title}", caption, figure, is_detail)


def effect_sentence(
    subject: str,
    name: Hashable,
    column: ColumnBins,
    bins: Bins,
    focus: Sequence[int],
    has_order: bool,
) -> str | None:
    """From what to what a rate or mean runs over a column's well-filled bins, if two differ."""
    sizes, rates = column.counts.sum(1), _rates(column, focus)
    is_filled = ~thin(column.bases, len(sizes)) & (sizes >= _LEAST_QUOTED * sizes.sum())
    places, called = np.flatnonzero(is_filled), spoken(name, bins.titles)
    if len(places) < 2:
        return None
    write = percent if focus else amount_writer(rates[places])
    rule = column.rule
    scale = places[places < (len(rule.edges) + 1 if isinstance(rule, Cuts) else rule.size)]
    if (has_order or isinstance(rule, Cuts)) and len(scale) > 1:
        (first, last), whole = rates[scale[[0, -1]]], np.ptp(rates[places])
        # A trend is claimed if its ends are all but the extremes, and it seldom turns back.
        is_trend = abs(last - first) >= _TREND * max(whole, np.abs(np.diff(rates[scale])).sum())
        if is_trend and write(first) != write(last):
            low, high = (bin_words(rule)[at] for at in scale[[0, -1]])
            return (
                f"{subject} {'rises' if last > first else 'falls'} with {called}, "
                f"from {write(first)} ({low}) to {write(last)} ({high})."
            )
    ends = places[[rates[places].argmin(), rates[places].argmax()]]
    if write(rates[ends[0]]) == write(rates[ends[1]]):
        return None
    low, high = (
        f"{write(rates[at])} where "
        + condition_words(called, column, np.arange(len(sizes)) == at, is_prose=True)
        for at in ends
    )
    return f"{subject} runs from {low} to {high}."


def _rates(column: ColumnBins, focus: Sequence[int]) -> Floats:
    if column.means:
        return column.means.values
    rates: Floats = column.counts[:, focus].sum(1) / column.counts.sum(1).clip(1e-300)
    return rates
