"""The figures of an association: by class, and as a table of measures."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, Protocol

from catsieve.api.measuring.blind import MEANINGS
from catsieve.api.phrases import answer_words, few_words
from catsieve.api.wording import counted, label_text, p_value_text
from catsieve.arrays import Floats
from catsieve.measures.association import Measures
from catsieve.measures.intervals import Interval
from catsieve.report.document import Bars, HeatMap, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent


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


def tau_findings(found: Overall, loss: str, titles: Mapping[Any, str]) -> list[str]:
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
        columns = {"95% interval": map(interval_text, intervals), **columns}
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


def measures_section(measures: Measures, overall: dict[str, Interval]) -> Section:
    """Every measure with its meaning, and with its interval if `overall` has one."""
    rows = [
        [
            name.rstrip("_"),
            number(getattr(measures, name)),
            interval_text(overall[name]) if name in overall else "",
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


def interval_text(interval: Interval) -> str:
    """The two ends, if there are any."""
    return UNDEFINED if interval.reason else f"{number(interval[0])} to {number(interval[1])}"
