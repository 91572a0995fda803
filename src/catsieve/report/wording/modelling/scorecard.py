"""A scorecard in words and figures, for a validator."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints, best_first, sum_rows
from catsieve.binning.rules import UNSEEN_LABEL, Cuts
from catsieve.coding.columns.codes import even_bins
from catsieve.coding.target import label_text
from catsieve.model.bins import ColumnBins
from catsieve.model.points import Scaling
from catsieve.model.record import Record
from catsieve.report.document import Bars, Curve, Document, Section, Table
from catsieve.report.formatting import UNDEFINED, marked, number, percent
from catsieve.report.wording.notes import set_aside_sections
from catsieve.report.wording.phrases import bin_words, names_words, spoken, worded
from catsieve.report.wording.tabulating import size_columns

_GAINS_ROWS = 10
_MOST_PRINTED = 1


def points_table(column: ColumnBins, points: Ints, event: int) -> dict[str, Any]:
    """All of a column's bins that a value can fall in, with their points, rows and events."""
    rows = column.counts.sum(1)
    table = {
        "bin": column.rule.labels(),
        "points": points,
        "count": rows,
        "share": rows / rows.sum(),
        "events": column.counts[:, event],
        "event_rate": column.counts[:, event] / np.where(rows > 0, rows, np.nan),
    }
    return {name: [values[at] for at in _reachable(column)] for name, values in table.items()}


def _reachable(column: ColumnBins) -> list[int]:
    rule = column.rule
    has_unseen = not isinstance(rule, Cuts) or bool(rule.words)  # any number has an interval
    return [*range(rule.size + (rule.missing is None)), *[rule.size + 1] * has_unseen]


def scorecard_document(
    profile: Document, record: Record, scaling: Scaling, points: Mapping[Hashable, Ints]
) -> Document:
    """The profile's findings and notes, with the points and their record on held-out rows."""
    bins, held_out = record.fitted.bins, record.checked.held_out
    event, titles = label_text(bins.classes[scaling.event]), record.findings.titles
    trends = {name: _trend(column, points[name]) for name, column in bins.columns.items()}
    findings = [
        *profile.findings,
        f"A score of {scaling.points:g} means odds of {scaling.odds:g} to 1 against {event}, and "
        f"every {scaling.pdo:g} points more double them.",
    ]
    if turning := [name for name, trend in trends.items() if trend == "turns"]:
        findings.append(f"The points of {names_words(turning, titles, 4)} both rise and fall.")
    spans = [[f"{own.min()} to {own.max()}", trends[name]] for name, own in points.items()]
    names, details = (
        [worded(name, titles) for name in points],
        Table(["points", "risk"], spans, [0]),
    )
    shares = record.fitted.importance
    caption = "Importance is a column's share of how far the predictions move."
    bars = Bars("column", names, "importance", shares, details, [*map(percent, shares)])
    sections = [Section("Chosen columns", caption, bars)]
    printed = best_first(shares)[:_MOST_PRINTED]
    for at, (name, column) in enumerate(bins.columns.items()):
        section = _points_section(spoken(name, titles), column, points[name], scaling, event)
        sections.append(replace(section, is_detail=at not in printed))
    if held_out and held_out.bands is not None:
        sections += _held_out_sections(held_out.bands, scaling, event)
    sections += set_aside_sections(record.findings.set_aside)
    return Document(
        f"Scorecard for {names_words(bins.target, titles)}", findings, sections, profile.notes
    )


def _trend(column: ColumnBins, points: Ints) -> str:
    if not isinstance(column.rule, Cuts):
        return ""
    steps = np.diff(points[: len(column.rule.edges) + 1])
    return ["", "falls", "rises", "turns"][int((steps > 0).any()) + 2 * int((steps < 0).any())]


def _points_section(
    name: str, column: ColumnBins, points: Ints, scaling: Scaling, event: str
) -> Section:
    figures, places = points_table(column, points, scaling.event), _reachable(column)
    words, bases = [*bin_words(column.rule), UNSEEN_LABEL], column.bases[places]
    labels, remarks = marked([words[at] for at in places], np.where(bases > 0, bases, np.inf))
    texts = {
        "bin": labels,
        "points": list(map(str, figures["points"])),
        **size_columns(bases, np.array(figures["share"])),
    }
    events = [number(one, 0) for one in figures["events"]]
    rows = zip(*texts.values(), events, map(percent, figures["event_rate"]), strict=True)
    table = Table([*texts, event, "rate"], list(rows), range(1, 6))
    caption = "The rows and rates are those of fitting. A bin without rows gets the average points."
    return Section(f"Points for {name}", " ".join([caption, *remarks]), table)


def _held_out_sections(bands: Floats, scaling: Scaling, event: str) -> Iterator[Section]:
    bands = bands[::-1] if scaling.event else bands  # the lowest scores first
    ends, rows = np.sort(np.rint(scaling.scores(bands[:, :2]))), bands[:, 2:4].sum(1)
    events = bands[:, 2 + scaling.event]
    expected = bands[:, 4] if scaling.event else rows - bands[:, 4]
    if not 0 < events.sum() < rows.sum():
        return
    tenths = even_bins(rows, _GAINS_ROWS)
    size, actual, predicted = sum_rows(tenths, np.column_stack([rows, events, expected])).T
    caught, lost = (one.cumsum() / one.sum() for one in (actual, size - actual))
    spans = [
        f"{ends[tenths == at].min():.0f} to {ends[tenths == at].max():.0f}"
        for at in np.unique(tenths)
    ]
    figures = size / size.sum(), predicted / size, actual / size, caught, lost
    lines = [[span, *map(_rate, own)] for span, *own in zip(spans, *figures, strict=True)]
    headers = ["score", "rows", "predicted", "actual", f"{event} so far", "others so far"]
    caption = (
        f"Held-out rows from the lowest scores up, with their rates of {event}. Each was scored by "
        "a card that was built without it. The last two columns are what a cut-off would turn away."
    )
    yield Section("Gains", caption, Table(headers, lines, range(1, 6)), is_detail=True)
    false, true = (np.append(0, one.cumsum() / one.sum()) for one in (rows - events, events))
    curve = Curve("share of the others", f"share of {event}", false, true)
    caption = "What each cut-off turns away of the held-out rows. The diagonal is chance."
    yield Section("ROC curve", caption, curve, is_detail=True)
    curve = Curve(f"predicted rate of {event}", "actual rate", predicted / size, actual / size)
    caption = "The held-out rows of each band of scores. On the diagonal, the rate is as predicted."
    yield Section("Calibration", caption, curve, is_detail=True)


def _rate(share: float) -> str:
    return UNDEFINED if np.isnan(share) else f"{share:.1%}"
