"""The measures of all pairs of columns, in words and figures."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.schema import Schema
from catsieve.measures.pairs import SYMMETRIC
from catsieve.report.document import Document, HeatMap, Section
from catsieve.report.formatting import number
from catsieve.report.wording.measuring.blind import MEANINGS, binning_notes
from catsieve.report.wording.notes import set_aside_sections, table_notes
from catsieve.report.wording.phrases import spoken, worded
from catsieve.report.wording.words import counted, listed


@dataclass(frozen=True, eq=False, repr=False)
class PairFigures:
    """One measure for every ordered pair: `values[i, j]` is how well column i explains j."""

    columns: list[Hashable]
    values: Floats
    measure: str
    constant: list[Hashable]
    binned: Mapping[Hashable, int]
    set_aside: Mapping[Hashable, str]
    notes: Sequence[str]
    _titles: Mapping[Any, str]

    @property
    def undefined(self) -> list[str]:
        """Why values are NaN, if any are."""
        lacking = np.isnan(self.values)
        reasons = []
        if self.constant and lacking.any():
            reasons.append(f"Undefined for {listed(self.constant)}: constant, so it is 0/0.")
            constant = np.flatnonzero([name in self.constant for name in self.columns])
            lacking[:, constant] = False
            if self.measure in SYMMETRIC:
                lacking[constant] = False
        if lacking.any():
            pair = listed([self.columns[at] for at in divmod(lacking.argmax(), len(lacking))])
            reasons.append(
                f"Undefined for {counted(int(lacking.sum()), 'ordered pair')}, such as {pair}: no "
                "row has both values, or a column is constant on the rows that do."
            )
        return reasons


def pairwise_document(found: PairFigures) -> Document:
    """The strongest link in a sentence, and then the matrix."""
    labels = [worded(name, found._titles) for name in found.columns]
    matrix = HeatMap("column", labels, "explains", labels, found.values, trivial_diagonal=True)
    caption = (
        "Each value says how well its row explains its column, by "
        f"{found.measure.rstrip('_')}: {MEANINGS[found.measure]}."
    )
    return Document(
        title="How well each column explains each other",
        findings=[*_strongest(found), f"Compared {counted(len(labels), 'column')}."],
        sections=[Section("Pairs", caption, matrix), *set_aside_sections(found.set_aside)],
        notes=[*found.notes, *binning_notes(found.binned), *found.undefined],
    )


def _strongest(found: PairFigures) -> list[str]:
    best, pair = 0.0, None
    for first, row in enumerate(found.values):  # by rows, to spare a copy of the matrix
        others = np.nan_to_num(row.round(12))
        others[first] = 0
        if others.max() > best:
            best, pair = others.max(), (first, int(others.argmax()))
    if pair is None:
        return []
    one, other = (spoken(found.columns[at], found._titles) for at in pair)
    return [f"The strongest link is from {one} to {other}, at {number(best)}."]


def pairwise_notes(schema: Schema, drops_rows: bool, is_adjusted: bool) -> list[str]:
    """Which rows were used, and whether the correction for chance allows for the design."""
    notes = table_notes(schema)
    if drops_rows:
        notes.append("Each pair leaves out the rows that lack either of its values.")
    if is_adjusted:
        names = [name for name in (schema.design.groups, schema.design.strata) if name is not None]
        notes.append(f"The correction for chance allows for {listed(names)}.")
    return notes
