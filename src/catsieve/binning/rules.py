"""A column's fitted bins, as a rule that applies to new values.

A rule numbers its own bins from 0. Missing comes next, but that bin stays empty if `missing` names
another. Last is the bin for a level that was not seen in fitting.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.coding.columns.codes import intervals_of
from catsieve.errors import DataError
from catsieve.inputs.matching import match_labels
from catsieve.inputs.raw import Indexed, Raw, as_labels, missing_values
from catsieve.inputs.text.quantities import as_ordered
from catsieve.inputs.text.words import with_words, word_values
from catsieve.inputs.units import Quantity, Unit, from_number
from catsieve.runtime.recoding import translate

MISSING_LABEL = "(missing)"
UNSEEN_LABEL = "(unseen)"


@dataclass(frozen=True)
class Cuts:
    """Intervals (a, b] between `edges`, then a bin for each `special` value and each word.

    Edges and special values are floats in the sense of `inputs.units`.
    """

    edges: tuple[float, ...]
    unit: Unit = "number"
    special: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    missing: int | None = None

    @property
    def size(self) -> int:
        """The number of bins, without those for missing and unseen."""
        return len(self.edges) + 1 + len(self.special) + len(self.words)

    @property
    def cuts(self) -> list[Quantity]:
        """The edges as numbers, dates or times."""
        return [from_number(edge, self.unit) for edge in self.edges]

    def labels(self) -> list[str]:
        """A label for every bin."""
        ends = pairwise(["-inf", *self.cuts, "inf"])
        intervals = [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in ends]
        special = [str(from_number(value, self.unit)) for value in self.special]
        return [
            *with_missing_label([*intervals, *special, *self.words], self),
            MISSING_LABEL,
            UNSEEN_LABEL,
        ]

    def assign(self, name: Hashable, column: Raw) -> Codes:
        """The bin of each row."""
        column = with_words(column, self.words) if self.words else as_ordered(name, column)
        if _kind(column.unit) != _kind(self.unit) and not missing_values(column.values).all():
            raise DataError(
                f"Column {name!r} holds a {_kind(column.unit)} in each row, but it was fitted "
                f"on a {_kind(self.unit)}. Convert it first."
            )
        bins = self.bins_of(column.values)
        return translate(column.codes, bins) if isinstance(column, Indexed) else bins

    def bins_of(self, values: Floats) -> Codes:
        """The bin of each float."""
        bins = intervals_of(values, np.array(self.edges), missing_bin(self), self.size + 2)
        for number, value in enumerate(self.special, len(self.edges) + 1):
            bins[values == value] = number
        if self.words:
            numbers = [*range(self.size - len(self.words), self.size), self.size + 1]
            for number, value in zip(numbers, word_values(len(numbers)), strict=True):
                bins[values == value] = number
        return bins


@dataclass(frozen=True)
class Groups:
    """A bin for each group of levels."""

    groups: tuple[tuple[Any, ...], ...]
    missing: int | None = None

    @property
    def size(self) -> int:
        """The number of bins, without those for missing and unseen."""
        return len(self.groups)

    def labels(self) -> list[str]:
        """A label for every bin. No two are alike, even if levels hold commas."""
        texts = with_missing_label([", ".join(map(str, group)) for group in self.groups], self)
        uses = Counter([*texts, MISSING_LABEL, UNSEEN_LABEL])
        texts = [f"{text} [{at}]" if uses[text] > 1 else text for at, text in enumerate(texts)]
        return [*texts, MISSING_LABEL, UNSEEN_LABEL]

    def assign(self, name: Hashable, column: Raw) -> Codes:
        """The bin of each row."""
        known = {level: at for at, group in enumerate(self.groups) for level in group}
        return match_labels(as_labels(column), known | {None: missing_bin(self)}, self.size + 1)


Rule = Cuts | Groups


def missing_bin(rule: Rule) -> int:
    """The bin of missing values."""
    return rule.size if rule.missing is None else rule.missing


def with_missing_label(texts: list[str], rule: Rule) -> list[str]:
    """The texts of a rule's own bins, where one that takes missing values says so."""
    return [
        f"{one}, {MISSING_LABEL}" if at == rule.missing else one for at, one in enumerate(texts)
    ]


def _kind(unit: Unit | None) -> str | None:
    return "date" if unit == "datetime" else unit
