"""The cross-table behind an association."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor, inf, log10
from typing import Any

import numpy as np

from catsieve.arrays import Flags, best_first, sum_rows
from catsieve.coding.columns.codes import Coding, Ordered
from catsieve.coding.schema import Schema
from catsieve.coding.target import label_order, label_text
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.measures.design.means import Means
from catsieve.model.bins import Bins, telling_classes
from catsieve.report.document import Bars, Mix, Section
from catsieve.report.wording.direction import Course
from catsieve.report.wording.phrases import measure_words, names_words, point_words, spoken, worded
from catsieve.report.wording.tabulating import means_figure, mix_figure
from catsieve.report.wording.words import listed

_MOST_CELLS = 50
_MOST_NAMED = 3
_LEVEL = 0.05
# A bin's ends are written to so many places beyond the first digit of its width.
_WIDTH_DIGITS = 2


@dataclass(frozen=True)
class CrossSection:
    """The figure, with each line's `levels` of the columns `called`, and those lines in order.

    `about` has no columns, and only says what the target is.
    """

    section: Section
    about: Bins
    called: list[str]
    levels: list[list[str]]
    in_order: Flags
    may_be_codes: bool
    are_numbers: bool

    def findings(self, p_value: float) -> list[str]:
        """How the target moves over the lines, unless chance could well do as much."""
        figure, lines = self.section.figure, len(self.levels)
        if p_value >= _LEVEL or len(self.called) > _MOST_NAMED:
            return []
        if isinstance(figure, Mix):
            sizes = figure.sizes
            focus = telling_classes(
                figure.shares * sizes[:, None], self.about.kind, self.about.classes
            )
            values = figure.shares[:, focus].sum(1)
        else:
            assert isinstance(figure, Bars)
            focus, values, sizes = [], figure.values, np.asarray(figure.bases, np.float64)

        def condition(at: int) -> str:
            return listed(
                [f"{a} is {b}" for a, b in zip(self.called, self.levels[at], strict=True)]
            )

        values = np.where(np.arange(len(values)) < lines, values, np.nan)  # the pooled last line
        course = Course(
            " / ".join(self.called),
            values,
            bool(focus),
            sizes,
            figure.bases,
            self.in_order,
            self.may_be_codes,
            self.are_numbers,
            figure.labels.__getitem__,
            condition,
        )
        return [*filter(None, [course.sentence(measure_words(self.about, focus))])]

    def going_up(self) -> str:
        """A move along the lines' order. Labels are named, since a scale may start at its best."""
        ends = [level for [level], kept in zip(self.levels, self.in_order, strict=True) if kept]
        move = "rises" if self.are_numbers or not ends else f"goes from {ends[0]} to {ends[-1]}"
        return f"{self.called[0]} {move}"

    def relabelled(self, levels: Sequence[Any], has_rows: bool) -> CrossSection:
        """That of a contingency table, whose lines were counted by their numbers."""
        mix = self.section.figure
        assert isinstance(mix, Mix)
        labels = [label_text(levels[int(one)]) if one.isdigit() else one for one in mix.labels]
        figure = replace(mix, labels=labels, bases=mix.bases if has_rows else None)
        section = replace(self.section, caption="Each line adds up to 100%.", figure=figure)
        return replace(self, section=section, levels=[[one] for one in labels[: len(self.levels)]])


def cross_section(counter: Counter, cells: Cells) -> CrossSection:
    """The largest cells, each with its rows and its mix of classes or its mean."""
    schema, sizes, states = counter.schema, cells.by_cell(cells.weight), cells.states
    columns = [(schema.codings[view.column], view) for view in cells.views]

    def order(cell: int) -> list[Any]:
        return [_place(one, at) for (one, _), at in zip(columns, cells.keys[cell], strict=True)]

    kept = sorted(best_first(sizes)[:_MOST_CELLS].tolist(), key=order)
    levels = [
        [_words(*column, at) for column, at in zip(columns, key, strict=True)]
        for key in cells.keys[kept].tolist()
    ]
    labels = [" / ".join(line) for line in levels]
    # All the other cells are one more, so that shares are of all the rows.
    places = np.full(len(cells), len(kept))
    places[kept] = np.arange(len(kept))
    if others := len(cells) - len(kept):
        labels.append(f"({others:,} smaller)")
    bins, name = places[states.cell], " / ".join(worded(one, schema.titles) for one in schema.names)
    rows, weights = sum_rows(bins, np.column_stack([counter.rows(cells), cells.weight])).T
    target = names_words(schema.target, schema.titles)
    if schema.kind == "quantity":
        means = Means.of(counter, cells, bins, len(labels))
        bars = means_figure(name, labels, weights, rows, means.values, means.errors)
        section = Section("Cross-table", f"The mean of {target}.", bars)
    else:
        counts = np.zeros((len(labels), cells.classes))
        np.add.at(counts, (bins, states.klass), cells.weight)
        mix = mix_figure(name, labels, counts, rows, schema.classes, schema.kind)
        weighted = " Percentages are weighted, and numbers of rows are not." * schema.weighted
        section = Section(
            "Cross-table", f"Each line's mix of {target} adds up to 100%.{weighted}", mix
        )
    about = Bins(
        schema.target, schema.classes, {}, kind=schema.kind, titles=schema.titles_of(schema.names)
    )
    called = [spoken(one, schema.titles) for one in schema.names]
    are_codes = any(one.may_be_codes and not isinstance(one, Ordered) for one in schema.codings)
    are_numbers = all(isinstance(one, Ordered) for one in schema.codings)
    in_order = ranked_cells(schema, cells)[kept]
    return CrossSection(section, about, called, levels, in_order, are_codes, are_numbers)


def ranked_cells(schema: Schema, cells: Cells) -> Flags:
    """A lone ordered column's cells, but for missing and words."""
    if len(schema.codings) != 1:
        return np.zeros(len(cells), bool)
    [coding], bins = schema.codings, cells.keys[:, 0]
    first, stop = 0, coding.ranked
    if isinstance(coding, Ordered):
        first, stop = len(coding.words), cells.views[0].size - coding.has_missing
    return np.asarray((bins >= first) & (bins < stop), bool)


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
    ends = [float(coding.low[codes[0]]), float(coding.high[codes[-1]])]
    if coding.unit == "number" and 0 < (width := ends[1] - ends[0]) < inf:
        ends = [round(end, max(_WIDTH_DIGITS - floor(log10(width)), 0)) for end in ends]
    return " to ".join(dict.fromkeys(point_words(end, coding.unit) for end in ends))
