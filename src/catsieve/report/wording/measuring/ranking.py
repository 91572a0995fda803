"""A ranking of columns, in words and figures."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.coding.schema import Design, TargetKind
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent
from catsieve.report.wording.measuring.blind import MEANINGS, binning_notes
from catsieve.report.wording.notes import design_note, set_aside_sections
from catsieve.report.wording.phrases import few_words, names_words, spoken, worded
from catsieve.report.wording.words import listed, p_value_text


@dataclass(frozen=True, eq=False, repr=False)
class RankingFigures:
    """Columns, best first, with arrays that hold what each adds to `given`."""

    target: list[Hashable]
    given: list[Hashable]
    measure: str
    features: list[Hashable]
    scores: Floats
    tau_adjusted: Floats
    tau: Floats
    p_values: Floats
    cells: Ints
    binned: Mapping[Hashable, int]
    set_aside: Mapping[Hashable, str]
    notes: Sequence[str]
    kind: TargetKind
    design: Design
    _titles: Mapping[Any, str]

    def _values(self) -> dict[str, Floats]:
        """The scores, and both forms of tau, by name."""
        return {self.measure: self.scores, "tau_adjusted": self.tau_adjusted, "tau": self.tau}


def ranking_document(found: RankingFigures) -> Document:
    """The best column in a sentence, and then all of them."""
    others = {name: values for name, values in found._values().items() if name != found.measure}
    p_values = [UNDEFINED if math.isnan(one) else p_value_text(one) for one in found.p_values]
    texts = [*(map(number, values) for values in others.values()), p_values]
    rows = list(zip(*texts, map("{:,}".format, found.cells), strict=True))
    details = Table([*others, "p-value", "cells"], rows, range(len(others) + 2))
    name = found.measure.rstrip("_")
    adds = (
        f"what each column adds to {names_words(found.given, found._titles)}"
        if found.given
        else "each column alone"
    )
    meaning = MEANINGS[found.measure]
    if found.measure == "tau" and found.kind in ("ordered", "quantity"):
        meaning = "share of the target's variance removed"
    caption = (
        f"Scores {adds} by {name}: {meaning}. The p-values do not allow for "
        "the number of columns tried, so about 1 in 20 useless ones falls below 0.05."
    )
    bars = Bars(
        "column",
        [worded(one, found._titles) for one in found.features],
        name,
        found.scores,
        details,
    )
    return Document(
        title=f"Columns by how well they explain {names_words(found.target, found._titles)}",
        findings=[_finding(found), *found.design.assumed],
        sections=[Section("Ranking", caption, bars), *set_aside_sections(found.set_aside)],
        notes=[*found.notes, *binning_notes(found.binned), design_note(found.design)],
    )


def _finding(found: RankingFigures) -> str:
    beyond = f" beyond {few_words(found.given, found._titles)}" if found.given else ""
    if not (found.p_values * len(found.features) < 0.05).any():
        return f"No column clearly says more{beyond} than the best of this many would by chance."
    first, target = (
        spoken(found.features[0], found._titles),
        names_words(found.target, found._titles),
    )
    amount = f", with a {found.measure.rstrip('_')} of {number(found.scores[0])}"
    if found.measure == "tau_adjusted":
        amount = f": it removes {percent(max(found.scores[0], 0))} of the errors in guessing it"
    return f"{first} says the most about {target}{beyond}{amount}."


def ranking_notes(features: list[Hashable], scores: Floats, drops_rows: bool) -> list[str]:
    """Which rows each score leaves out, and which scores are undefined."""
    notes = []
    if drops_rows:
        notes.append("Each column leaves out the rows that lack its value or a given one.")
    if undefined := [features[at] for at in np.flatnonzero(np.isnan(scores))]:
        notes.append(
            f"Undefined for {listed(undefined)}: too little of the target is left to explain."
        )
    return notes
