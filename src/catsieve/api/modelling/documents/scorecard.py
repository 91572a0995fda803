"""A scorecard in words and figures, for a validator."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from catsieve.api.wording import label_text, listed, set_aside_sections
from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.binning.rules import Cuts
from catsieve.coding.columns.codes import even_bins
from catsieve.model.bins import ColumnBins
from catsieve.model.points import Scaling
from catsieve.model.record import Record
from catsieve.report.document import Bars, Curve, Document, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent

_GAINS_ROWS = 10


def points_table(column: ColumnBins, points: Ints, event: int) -> dict[str, Any]:
    """All of a column's bins that a value can fall in, with their points, rows and events."""
    rows, reachable = column.counts.sum(1), np.arange(len(points))
    if isinstance(column.rule, Cuts) and not column.rule.words:
        reachable = reachable[:-1]  # any number has an interval
    if column.rule.missing is not None:
        reachable = reachable[reachable != column.rule.size]
    table = {
        "bin": column.rule.labels(),
        "points": points,
        "count": rows,
        "share": rows / rows.sum(),
        "events": column.counts[:, event],
        "event_rate": column.counts[:, event] / np.where(rows > 0, rows, np.nan),
    }
    return {name: [values[at] for at in reachable] for name, values in table.items()}


def scorecard_document(
    profile: Document, record: Record, scaling: Scaling, points: Mapping[Hashable, Ints]
) -> Document:
    """The profile's findings and notes, with the points and their record on held-out rows."""
    bins, held_out = record.fitted.bins, record.checked.held_out
    event = label_text(bins.classes[scaling.event])
    trends = {name: _trend(column, points[name]) for name, column in bins.columns.items()}
    findings = [
        *profile.findings,
        f"A score of {scaling.points:g} means odds of {scaling.odds:g} to 1 against {event}, and "
        f"every {scaling.pdo:g} points more double them.",
    ]
    if turning := [name for name, trend in trends.items() if trend == "turns"]:
        findings.append(f"The points of {listed(turning)} both rise and fall.")
    spans = [[f"{own.min()} to {own.max()}", trends[name]] for name, own in points.items()]
    names, details = list(map(label_text, points)), Table(["points", "risk"], spans, [0])
    caption = "Importance is a column's share of how far the predictions move."
    bars = Bars("column", names, "importance", record.fitted.importance, details)
    sections = [Section("Chosen columns", caption, bars)]
    sections += (
        _points_section(*one, points[one[0]], scaling, event) for one in bins.columns.items()
    )
    if held_out and held_out.bands is not None:
        sections += _held_out_sections(held_out.bands, scaling, event)
    sections += set_aside_sections(record.findings.set_aside)
    return Document(f"Scorecard for {listed(bins.target)}", findings, sections, profile.notes)


def _trend(column: ColumnBins, points: Ints) -> str:
    if not isinstance(column.rule, Cuts):
        return ""
    steps = np.diff(points[: len(column.rule.edges) + 1])
    return ["", "falls", "rises", "turns"][int((steps > 0).any()) + 2 * int((steps < 0).any())]


def _points_section(
    name: Hashable, column: ColumnBins, points: Ints, scaling: Scaling, event: str
) -> Section:
    rows = [
        [label, str(own), percent(share), number(events, 0), _rate(rate)]
        for label, own, _, share, events, rate in zip(
            *points_table(column, points, scaling.event).values(), strict=True
        )
    ]
    table = Table(["bin", "points", "rows", event, "rate"], rows, range(1, 5))
    caption = "The rows and rates are those of fitting. A bin without rows gets the average points."
    return Section(f"Points for {label_text(name)}", caption, table)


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
    yield Section("Gains", caption, Table(headers, lines, range(1, 6)))
    false, true = (np.append(0, one.cumsum() / one.sum()) for one in (rows - events, events))
    curve = Curve("share of the others", f"share of {event}", false, true)
    caption = "What each cut-off turns away of the held-out rows. The diagonal is chance."
    yield Section("ROC curve", caption, curve, is_detail=True)
    curve = Curve(f"predicted rate of {event}", "actual rate", predicted / size, actual / size)
    caption = "The held-out rows of each band of scores. On the diagonal, the rate is as predicted."
    yield Section("Calibration", caption, curve, is_detail=True)


def _rate(share: float) -> str:
    return UNDEFINED if np.isnan(share) else f"{share:.1%}"
