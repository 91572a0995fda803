"""Redundant columns, in words and figures."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from catsieve.coding.schema import Schema
from catsieve.reduction.redundancy.screen import NEAREST_RELATIVES
from catsieve.reduction.redundancy.search import MOST_STAND_INS
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.wording.notes import set_aside_sections, table_notes
from catsieve.report.wording.phrases import keyed
from catsieve.report.wording.words import counted, listed

_MOST_NAMED = 8


@dataclass(frozen=True)
class RedundantColumn:
    """A column that can go, and the columns that stay and stand in for it.

    Attributes:
        tau: The share of the column that they explain, beyond chance.
        kind: "twin" if one of them splits the rows in the same way, "exact" if they give the
            column's value wherever it has one, and otherwise "near".
    """

    column: Hashable
    stand_ins: list[Hashable]
    tau: float
    kind: Literal["twin", "exact", "near"]


@dataclass(frozen=True, eq=False, repr=False)
class RedundancyFigures:
    """The columns that can go, each with its stand-ins, and those to `keep`."""

    redundant: list[RedundantColumn]
    keep: list[Hashable]
    twins: list[list[Hashable]]
    min_tau: float
    set_aside: Mapping[Hashable, str]
    notes: Sequence[str]
    _titles: Mapping[Any, str]

    @property
    def drop(self) -> list[Hashable]:
        """The names of the columns that can go."""
        return [one.column for one in self.redundant]


def redundancy_document(found: RedundancyFigures) -> Document:
    """How many columns can go, and then each with its stand-ins."""
    sections = [*_dropped(found), *twin_sections(found.twins, found._titles)]
    sections += set_aside_sections(found.set_aside)
    return Document("Redundant columns", [_finding(found)], sections, found.notes)


def _finding(found: RedundancyFigures) -> str:
    tried = counted(len(found.keep) + len(found.redundant), "column")
    share = f"at least {100 * found.min_tau:g}%"
    if not found.redundant:
        return f"Of {tried}, none can be dropped: no three others explain {share} of one."
    return (
        f"{len(found.redundant):,} of {tried} can be dropped, since the columns that stay "
        f"explain {share} of each{headline_list(found.drop)}."
    )


def _dropped(found: RedundancyFigures) -> list[Section]:
    rows = [
        [listed([keyed(name, found._titles) for name in one.stand_ins]), one.kind]
        for one in found.redundant
    ]
    taus = np.array([one.tau for one in found.redundant])
    details = Table(["stand-ins", "kind"], rows)
    bars = Bars("column", [keyed(name, found._titles) for name in found.drop], "tau", taus, details)
    caption = (
        "Tau is the share of a column that its stand-ins explain, beyond chance, on the rows "
        "where it has a value. Exact means that they give that value on every such row."
    )
    return [Section("Can be dropped", caption, bars)] if rows else []


def redundancy_notes(schema: Schema, exhaustive: int) -> list[str]:
    """The small print of a search that tried every set of up to `exhaustive` stand-ins."""
    notes = table_notes(schema)
    if exhaustive < MOST_STAND_INS:
        notes.append(
            f"There are too many columns to try every set of {exhaustive + 1} or more, so "
            f"those were drawn from each column's {NEAREST_RELATIVES} nearest relatives. A sum or "
            "a parity may have been missed; to try every set, use fewer columns."
        )
    return notes


def headline_list(names: Sequence[Hashable]) -> str:
    """The names after a colon, or nothing if they are too many for a headline."""
    return f": {listed(names)}" if len(names) <= _MOST_NAMED else ""


def twin_sections(twins: Sequence[Sequence[Hashable]], titles: Mapping[Any, str]) -> list[Section]:
    """A section on the groups of twins, if there are any."""
    groups = ([keyed(name, titles) for name in group] for group in twins)
    rows = [[first, listed(others)] for first, *others in groups]
    caption = "These columns split the rows in the same way, so one can stand for another."
    return [Section("Twins", caption, Table(["column", "same as"], rows))] if rows else []
