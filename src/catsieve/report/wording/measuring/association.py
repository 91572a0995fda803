"""An association in words and figures: overall, by class, and as a table of measures."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.schema import Design
from catsieve.coding.target import label_text
from catsieve.measures.association import Measures
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.intervals import Interval
from catsieve.model.bins import classes_in_order
from catsieve.report.document import Bars, Document, HeatMap, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent
from catsieve.report.wording.measuring.blind import MEANINGS, binning_notes
from catsieve.report.wording.measuring.cross_section import CrossSection
from catsieve.report.wording.notes import design_note, set_aside_sections
from catsieve.report.wording.phrases import answer_words, few_words, names_words
from catsieve.report.wording.words import counted, listed, p_value_text


class ByClass(Protocol):
    """How well each class is guessed."""

    @property
    def classes(self) -> list[Any]: ...
    @property
    def shares(self) -> Floats: ...
    @property
    def vector(self) -> Floats: ...
    @property
    def matrix(self) -> Floats: ...
    @property
    def miss_rates(self) -> Floats: ...
    @property
    def false_alarm_rates(self) -> Floats: ...


class Overall(Protocol):
    """How well some columns explain a target of any kind."""

    @property
    def target(self) -> list[Hashable]: ...
    @property
    def by(self) -> list[Hashable]: ...
    @property
    def cells(self) -> int: ...
    @property
    def tau(self) -> float: ...
    @property
    def tau_adjusted(self) -> float: ...
    @property
    def p_value(self) -> float: ...
    @property
    def binned(self) -> Mapping[Hashable, int]: ...
    @property
    def set_aside(self) -> Mapping[Hashable, str]: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def design(self) -> Design: ...
    @property
    def cross_table(self) -> CrossSection | None: ...


class OfClasses(Overall, ByClass, Protocol):
    """How well some columns explain classes. It also has the measures that `MEANINGS` names."""

    @property
    def class_weights(self) -> ClassWeights: ...
    @property
    def joint_cells(self) -> int: ...
    @property
    def somers_d(self) -> float: ...
    @property
    def no_inference(self) -> str | None: ...
    @property
    def sized(self) -> bool: ...
    def interval(self, measure: Any) -> Any: ...


def classes_document(found: OfClasses) -> Document:
    """The cross-table, how much each class is helped, and then every measure."""
    overall = {"tau": found.interval("tau"), "lambda_": found.interval("lambda")}
    thetas, table = found.interval("theta"), found.cross_table
    findings = _findings(found, "the errors in guessing")
    if table and not math.isnan(found.somers_d):
        findings.append(_trend_finding(found, table))
    sections = [
        replace(lift_section(found, thetas), is_detail=bool(table)),
        replace(matrix_section(found), is_detail=True),
        replace(_measures_section(found, overall), is_detail=True),
    ]
    return _document(found, findings, sections, _inference_notes(found, overall, thetas))


def quantity_document(found: Overall, interval: Interval) -> Document:
    """The cross-table, and tau with its interval."""
    details = Table(["95% interval"], [[_interval_text(interval)], [""]], [0])
    values = np.array([found.tau, found.tau_adjusted])
    caption = (
        f"A cell is a combination of the columns' values. The rows fill "
        f"{counted(found.cells, 'cell')}. Tau is the share of the target's variance that lies "
        "between them, and tau_adjusted is the share beyond chance."
    )
    bars = Bars("measure", ("tau", "tau_adjusted"), "value", values, details)
    lacking = [f"No interval for tau: {interval.reason}."] * math.isnan(interval[0])
    return _document(
        found,
        _findings(found, "the variance of"),
        [Section("Measures", caption, bars)],
        [*lacking, design_note(found.design)],
    )


def _document(
    found: Overall, findings: list[str], sections: list[Section], notes: list[str]
) -> Document:
    """The parts that depend on the kind of target, within those that do not."""
    table = [found.cross_table.section] if found.cross_table else []
    return Document(
        f"How well {names_words(found.target, _titles(found))} is explained",
        [*findings, *found.design.assumed],
        [*table, *sections, *set_aside_sections(found.set_aside)],
        [*found.notes, *binning_notes(found.binned), *notes],
    )


def _titles(found: Overall) -> dict[Hashable, str]:
    return found.cross_table.about.titles if found.cross_table else {}


def _findings(found: Overall, loss: str) -> list[str]:
    course = found.cross_table.findings(found.p_value) if found.cross_table else []
    return [*course, *_tau_findings(found, loss, _titles(found))]


def _trend_finding(found: OfClasses, table: CrossSection) -> str:
    value, interval = found.somers_d, found.interval("somers_d")
    scale = classes_in_order(table.about.kind, found.classes)
    if interval[0] <= 0 <= interval[1]:
        trend = "shows no clear trend"
    elif isinstance(end := found.classes[scale[-1 if value > 0 else 0]], str):
        trend = f'moves towards "{end}"'
    else:
        trend = "tends to rise" if value > 0 else "tends to fall"
    span = "" if interval.reason else f", 95% interval {_interval_text(interval)}"
    target = answer_words(found.target, _titles(found))
    return f"As {table.going_up()}, {target} {trend} (Somers' D {number(value)}{span})."


def _inference_notes(
    found: OfClasses, overall: dict[str, Interval], thetas: list[Interval]
) -> list[str]:
    notes = ["Rho and Cramér's V are undefined for a constant predictor."] * (found.cells == 1)
    if found.no_inference:
        absent = "p-value" if found.sized else "correction for chance, p-value"
        return [*notes, f"There is no {absent} or interval: {found.no_inference}."]
    names = [name.rstrip("_") for name in overall]
    names += [f"the lift of {label_text(label)}" for label in found.classes]
    lacking: dict[str, list[str]] = {}
    for name, interval in zip(names, [*overall.values(), *thetas], strict=True):
        if interval.reason:
            lacking.setdefault(interval.reason, []).append(name)
    notes += [f"No interval for {listed(some, 4)}: {why}." for why, some in lacking.items()]
    return [*notes, design_note(found.design)]


def _tau_findings(found: Overall, loss: str, titles: Mapping[Any, str]) -> list[str]:
    """How much of the `loss` the columns remove, and whether chance could."""
    target, adjusted = answer_words(found.target, titles), found.tau_adjusted
    if found.cells == 1:
        return [f"All rows fall in one cell, so nothing about {target} is explained."]
    findings = [
        f"Knowing {few_words(found.by, titles)} removes {found.tau:.1%} of {loss} {target} (tau)"
        + ("." if math.isnan(adjusted) else f", or {max(adjusted, 0):.1%} beyond chance.")
    ]
    if not math.isnan(found.p_value):
        verdict = "is unlikely to" if found.p_value < 0.05 else "could well"
        p_value = p_value_text(found.p_value)
        findings.append(f"Chance alone {verdict} give this much (p-value {p_value}).")
    return findings


def lift_section(measures: ByClass, intervals: list[Interval] | None = None) -> Section:
    """How much the columns help with each class, with the intervals if any are given."""
    columns = {
        "share of rows": map(percent, measures.shares),
        "found": map(percent, 1 - measures.miss_rates),
        "false alarms": map(percent, measures.false_alarm_rates),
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
        Bars("class", _class_labels(measures), "lift", measures.vector, details),
    )


def matrix_section(measures: ByClass) -> Section:
    """Which classes are mistaken for which."""
    labels = _class_labels(measures)
    return Section(
        "Which classes are mistaken for which",
        "Each row is a true class, and shows how its guesses are spread; it adds up to 1. The "
        "diagonal is right guesses. If the columns were no help, all rows would be alike.",
        HeatMap("true class", labels, "guessed class", labels, measures.matrix),
    )


def _measures_section(measures: OfClasses, overall: dict[str, Interval]) -> Section:
    """Every measure with its meaning, and with its interval if `overall` has one."""
    rows = [
        [
            name.rstrip("_"),
            number(getattr(measures, name)),
            _interval_text(overall[name]) if name in overall else "",
            meaning,
        ]
        for name, meaning in MEANINGS.items()
        if hasattr(Measures, name)
    ]
    scheme = measures.class_weights if isinstance(measures.class_weights, str) else "custom"
    return Section(
        "Measures",
        f"A cell is a combination of the columns' values. The rows fill "
        f"{counted(measures.cells, 'cell')}, or {measures.joint_cells:,} with the target. "
        f"Tau uses {'Goodman-Kruskal' if scheme == 'gk' else scheme} class weights.",
        Table(["measure", "value", "95% interval", "meaning"], rows, [1, 2]),
    )


def _class_labels(measures: ByClass) -> list[str]:
    return [label_text(label) for label in measures.classes]


def _interval_text(interval: Interval) -> str:
    """The two ends, if there are any."""
    return UNDEFINED if interval.reason else f"{number(interval[0])} to {number(interval[1])}"
