"""The cross-table behind an association."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catsieve.api.phrases import names_words, point_words, worded
from catsieve.api.tabulating import means_figure, mix_figure
from catsieve.api.wording import label_text
from catsieve.arrays import best_first, sum_rows
from catsieve.coding.columns.codes import Coding, Ordered
from catsieve.coding.target import label_order
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.measures.design.means import Means
from catsieve.report.document import Bars, Mix, Section

_MOST_CELLS = 50


def cross_section(counter: Counter, cells: Cells) -> Section:
    """The largest cells, each with its rows and its mix of classes or its mean."""
    schema, sizes, states = counter.schema, cells.by_cell(cells.weight), cells.states
    columns = [(schema.codings[view.column], view) for view in cells.views]

    def order(cell: int) -> list[Any]:
        return [_place(one, at) for (one, _), at in zip(columns, cells.keys[cell], strict=True)]

    kept = sorted(best_first(sizes)[:_MOST_CELLS].tolist(), key=order)
    labels = [
        " / ".join(_words(*column, at) for column, at in zip(columns, key, strict=True))
        for key in cells.keys[kept].tolist()
    ]
    # All the other cells are one more, so that shares are of all the rows.
    places = np.full(len(cells), len(kept))
    places[kept] = np.arange(len(kept))
    if others := len(cells) - len(kept):
        labels.append(f"({others:,} smaller)")
    bins, name = places[states.cell], " / ".join(worded(one, schema.titles) for one in schema.names)
    rows, weights = sum_rows(bins, np.column_stack([counter.rows(cells), cells.weight])).T
    target = names_words(schema.target, schema.titles)
    figure: Bars | Mix
    if schema.kind == "quantity":
        means = Means.of(counter, cells, bins, len(labels))
        figure = means_figure(name, labels, weights, rows, means.values, means.errors)
        return Section("Cross-table", f"The mean of {target}.", figure)
    counts = np.zeros((len(labels), cells.classes))
    np.add.at(counts, (bins, states.klass), cells.weight)
    figure = mix_figure(name, labels, counts, rows, schema.classes, schema.kind)
    weighted = " Percentages are weighted, and numbers of rows are not." * schema.weighted
    return Section("Cross-table", f"Each line's mix of {target} adds up to 100%.{weighted}", figure)


def relabelled(section: Section, levels: Sequence[Any], has_rows: bool) -> Section:
    """That of a contingency table, whose lines were counted by their numbers."""
    mix = section.figure
    assert isinstance(mix, Mix)
    labels = [label_text(levels[int(one)]) if one.isdigit() else one for one in mix.labels]
    figure = replace(mix, labels=labels, bases=mix.bases if has_rows else None)
    return replace(section, caption="Each line adds up to 100%.", figure=figure)


def _place(coding: Coding, at: int) -> Any:
    if isinstance(coding, Ordered) or coding.ranked:
        return at
    return (1,) if at >= len(coding.levels) else (0, label_order(coding.levels[at]))


def _words(coding: Coding, view: View, at: int) -> str:
    codes = [at] if view.lookup is None else np.flatnonzero(view.lookup == at).tolist()
    if coding.has_missing and codes[0] == coding.size - 1:
        return label_text(None)
    if not isinstance(coding, Ordered):
        return label_text(coding.levels[at])
    if codes[0] < len(coding.words):
        return coding.words[codes[0]]
    ends = coding.low[codes[0]], coding.high[codes[-1]]
    return " to ".join(dict.fromkeys(point_words(float(end), coding.unit) for end in ends))
