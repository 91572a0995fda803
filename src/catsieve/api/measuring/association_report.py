"""An association in words and figures."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from catsieve.api.measuring.blind import MEANINGS, binning_notes
from catsieve.api.wording import (
    INDEPENDENT_ROWS,
    counted,
    label_text,
    listed,
    p_value_text,
    set_aside_sections,
)
from catsieve.measures.intervals import Interval
from catsieve.report.document import Bars, Document, HeatMap, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent

if TYPE_CHECKING:
    from catsieve.api.measuring.association import Association


def describe_association(association: Association) -> Document:
    """The finding, the lift of each class, the matrix, and the other measures."""
    overall = {"tau": association.interval("tau"), "lambda_": association.interval("lambda")}
    thetas = association.interval("theta")
    return Document(
        title=f"How well {listed(association.target)} is explained",
        findings=_findings(association),
        sections=[
            lift_section(association, thetas),
            matrix_section(association),
            _measures_section(association, overall),
            *set_aside_sections(association.set_aside),
        ],
        notes=[
            *association.notes,
            *binning_notes(association.binned),
            *_inference_notes(association, overall, thetas),
        ],
    )


def lift_section(association: Association, intervals: list[Interval] | None = None) -> Section:
    """How much the columns help with each class, with the intervals if any are given."""
    columns = {
        "share of rows": map(percent, association.shares),
        "found": map(percent, 1 - association.miss_rates),
        "false alarms": map(percent, association.false_alarm_rates),
    }
    if intervals and not all(interval.reason for interval in intervals):
        columns = {"95% interval": map(_interval_text, intervals), **columns}
    details = Table(list(columns), list(zip(*columns.values(), strict=True)), range(len(columns)))
    return Section(
        "Which classes the columns help with",
        "Guess each row's class by drawing from the rows that are like it on these columns. Lift "
        "is the share of a class's misses that this avoids, against guessing blind: 0 is no help "
        "and 1 is no misses. Found is the share of its rows guessed right; false alarms is the "
        "share of other rows mistaken for it.",
        Bars("class", _class_labels(association), "lift", association.vector, details),
    )


def matrix_section(association: Association) -> Section:
    """Which classes are mistaken for which."""
    labels = _class_labels(association)
    return Section(
        "Which classes are mistaken for which",
        "Each row is a true class, and shows how its guesses are spread; it adds up to 1. The "
        "diagonal is right guesses. If the columns were no help, all rows would be alike.",
        HeatMap("true class", labels, "guessed class", labels, association.matrix),
    )


def _findings(association: Association) -> list[str]:
    target = listed(association.target)
    if association.cells == 1:
        return [f"All rows fall in one cell, so nothing about {target} is explained."]
    adjusted = association.tau_adjusted
    findings = [
        f"Knowing {listed(association.by)} removes {association.tau:.1%} of the errors in guessing "
        f"{target} (tau)"
        + ("." if math.isnan(adjusted) else f", or {max(adjusted, 0):.1%} beyond chance.")
    ]
    if not association.no_inference:
        verdict = "is unlikely to" if association.p_value < 0.05 else "could well"
        p_value = p_value_text(association.p_value)
        findings.append(f"Chance alone {verdict} give this much (p-value {p_value}).")
    return findings


def _measures_section(association: Association, overall: dict[str, Interval]) -> Section:
    rows = [
        [
            name.rstrip("_"),
            number(getattr(association, name)),
            _interval_text(overall[name]) if name in overall else "",
            meaning,
        ]
        for name, meaning in MEANINGS.items()
    ]
    scheme = association.class_weights if isinstance(association.class_weights, str) else "custom"
    return Section(
        "Measures",
        f"A cell is a combination of the columns' values. The rows fill "
        f"{counted(association.cells, 'cell')}, or {association.joint_cells:,} with the target. "
        f"Tau uses {'Goodman-Kruskal' if scheme == 'gk' else scheme} class weights.",
        Table(["measure", "value", "95% interval", "meaning"], rows, [1, 2]),
    )


def _inference_notes(
    association: Association, overall: dict[str, Interval], thetas: list[Interval]
) -> list[str]:
    notes = []
    if association.cells == 1:
        notes.append("Rho and Cramér's V are undefined for a constant predictor.")
    if association.no_inference:
        absent = "p-value" if association.sized else "correction for chance, p-value"
        return [*notes, f"There is no {absent} or interval: {association.no_inference}."]
    names = [name.rstrip("_") for name in overall]
    names += [f"the lift of {label}" for label in _class_labels(association)]
    lacking: dict[str, list[str]] = {}
    for name, interval in zip(names, [*overall.values(), *thetas], strict=True):
        if interval.reason:
            lacking.setdefault(interval.reason, []).append(name)
    notes += [f"No interval for {listed(some, 4)}: {reason}." for reason, some in lacking.items()]
    return [*notes, INDEPENDENT_ROWS]


def _class_labels(association: Association) -> list[str]:
    return [label_text(label) for label in association.classes]


def _interval_text(interval: Interval) -> str:
    return UNDEFINED if interval.reason else f"{number(interval[0])} to {number(interval[1])}"
