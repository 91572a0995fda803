"""Which columns are redundant: those that one, two or three others stand in for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, Unpack

import numpy as np

from catsieve.api.arguments import check_count, checks_keywords
from catsieve.api.phrases import keyed
from catsieve.api.result import Result
from catsieve.api.wording import counted, label_text, listed, set_aside_sections, table_notes
from catsieve.coding.request import Request, TableKeywords
from catsieve.counting.local import LocalCounter
from catsieve.counting.opening import open_counter
from catsieve.errors import DataError, OptionError
from catsieve.reduction.redundancy.screen import NEAREST_RELATIVES
from catsieve.reduction.redundancy.search import MOST_STAND_INS, find_redundant
from catsieve.report.document import Bars, Document, Section, Table

if TYPE_CHECKING:
    import polars as pl

# Numbers with no more values than this, such as postcodes, keep a code for each.
_MOST_EXACT_VALUES = 2**15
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
class Redundancy(Result):
    """Columns that can all be dropped together, since each is explained by columns that stay.

    Attributes:
        redundant: Each of those, in the table's order.
        keep: The other columns that were tried.
        twins: Groups of columns that split the rows in the same way.
        min_tau: The least share of a column that its stand-ins had to explain.
    """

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

    @property
    def stand_ins(self) -> dict[Hashable, list[Hashable]]:
        """For each of them, the columns that explain it."""
        return {one.column: one.stand_ins for one in self.redundant}

    def to_frame(self) -> pl.DataFrame:
        """A row for each column that can go."""
        import polars as pl

        rows = [
            (label_text(one.column), list(map(label_text, one.stand_ins)), one.tau, one.kind)
            for one in self.redundant
        ]
        types = pl.String(), pl.List(pl.String), pl.Float64(), pl.String()
        schema = list(zip(["column", "stand_ins", "tau", "kind"], types, strict=True))
        return pl.DataFrame(rows, schema, orient="row")

    def describe(self) -> Document:
        sections = [*self._dropped(), *twin_sections(self.twins, self._titles)]
        sections += set_aside_sections(self.set_aside)
        return Document("Redundant columns", [self._finding()], sections, self.notes)

    def _finding(self) -> str:
        tried = counted(len(self.keep) + len(self.redundant), "column")
        share = f"at least {100 * self.min_tau:g}%"
        if not self.redundant:
            return f"Of {tried}, none can be dropped: no three others explain {share} of one."
        return (
            f"{len(self.redundant):,} of {tried} can be dropped, since the columns that stay "
            f"explain {share} of each{headline_list(self.drop)}."
        )

    def _dropped(self) -> list[Section]:
        rows = [
            [listed([keyed(name, self._titles) for name in one.stand_ins]), one.kind]
            for one in self.redundant
        ]
        taus = np.array([one.tau for one in self.redundant])
        details = Table(["stand-ins", "kind"], rows)
        bars = Bars(
            "column", [keyed(name, self._titles) for name in self.drop], "tau", taus, details
        )
        caption = (
            "Tau is the share of a column that its stand-ins explain, beyond chance, on the rows "
            "where it has a value. Exact means that they give that value on every such row."
        )
        return [Section("Can be dropped", caption, bars)] if rows else []

    def _attributes(self) -> Iterable[str]:
        return (
            "drop",
            "stand_ins",
            *(name for name in self.__dataclass_fields__ if name != "_titles"),
        )


def headline_list(names: Sequence[Hashable]) -> str:
    """The names after a colon, or nothing if they are too many for a headline."""
    return f": {listed(names)}" if len(names) <= _MOST_NAMED else ""


def twin_sections(twins: Sequence[Sequence[Hashable]], titles: Mapping[Any, str]) -> list[Section]:
    """A section on the groups of twins, if there are any."""
    groups = ([keyed(name, titles) for name in group] for group in twins)
    rows = [[first, listed(others)] for first, *others in groups]
    caption = "These columns split the rows in the same way, so one can stand for another."
    return [Section("Twins", caption, Table(["column", "same as"], rows))] if rows else []


@checks_keywords
def redundancy(
    data: Any, *, min_tau: float = 0.9, seed: int = 0, **keywords: Unpack[TableKeywords]
) -> Redundancy:
    """Find twins, recodes, roll-ups and columns that two or three others nearly determine.

    Args:
        data: A path or a table.
        min_tau: The least share of a column, beyond chance, that its stand-ins must explain.
        seed: For the sample that proposes stand-ins. They are then scored on all rows.
    """
    if not isinstance(min_tau, Real) or not 0.5 <= float(min_tau) <= 1:
        raise OptionError(
            f"min_tau must be a share from 0.5 to 1, such as 0.9, not {min_tau!r}. "
            "To see weaker links, use pairwise."
        )
    check_count("seed", seed, least=0)
    counter = open_counter(data, Request(exact_up_to=_MOST_EXACT_VALUES, **keywords))
    if not isinstance(counter, LocalCounter):
        raise DataError(
            "redundancy runs on one machine. Pass the path of the table's files, without a "
            "scheduler, or a sample such as table.sample(frac=0.01).compute()."
        )
    schema, found = counter.schema, find_redundant(counter, float(min_tau), seed)
    names = schema.names
    twins = {(other, first) for first, *others in found.twins for other in others}
    redundant = [
        RedundantColumn(
            names[column],
            [names[one] for one in stand_ins],
            score.tau,
            "twin" if (column, *stand_ins) in twins else "exact" if score.is_exact else "near",
        )
        for column, (stand_ins, score) in found.drop.items()
    ]
    notes = table_notes(schema)
    if found.exhaustive < MOST_STAND_INS:
        notes.append(
            f"There are too many columns to try every set of {found.exhaustive + 1} or more, so "
            f"those were drawn from each column's {NEAREST_RELATIVES} nearest relatives. A sum or "
            "a parity may have been missed; to try every set, use fewer columns."
        )
    return Redundancy(
        redundant=redundant,
        keep=[name for column, name in enumerate(names) if column not in found.drop],
        twins=[[names[one] for one in group] for group in found.twins],
        min_tau=float(min_tau),
        set_aside=schema.set_aside,
        notes=notes,
        _titles=schema.titles,
    )
