"""The seam for reducts: what their searches may ask, wherever the rows are.

Rows that agree in every column form an *pattern*. Its *outcome* is its mix of classes or, without a
target, the pattern itself. A cell is *settled* if all its patterns have one outcome, and a set of
columns loses nothing exactly when all its cells are settled.

Splitting a settled cell changes no answer, so its rows can be dropped. Every answer of
`UnsettledCells` adds up over disjoint sets of cells, and refining moves no row out of its cell.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from catsieve.arrays import Floats, Ints
from catsieve.runtime.workers import Answer


class Formula(IntEnum):
    """The impurity of a cell of weight w, of which class s has w_s."""

    GINI = 0  # the sum of scale_s w_s (1 - w_s / w)
    CLASS_ENTROPY = 1  # w ln w, less the sum of w_s ln w_s
    CELL_ENTROPY = 2  # w ln w
    COLLISION = 3  # w squared


@dataclass(frozen=True, eq=False)
class Impurity:
    """What a search lowers: a formula, summed over cells. `scales` has an entry for each class."""

    formula: Formula
    scales: Floats


class UnsettledCells(ABC):
    """The unsettled cells of some columns."""

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of these cells."""

    @abstractmethod
    def refine(self, columns: Sequence[int]) -> UnsettledCells:
        """Split the cells by more columns."""

    @abstractmethod
    def excess(self, impurity: Impurity) -> float:
        """The impurity of the cells, less that of their patterns."""

    @abstractmethod
    def gains(self, columns: Ints, impurity: Impurity) -> tuple[Floats, Ints]:
        """For each column on its own, the impurity it would remove and the cells it would add."""


class Patterns(ABC):
    """A table's patterns. `mixed` of their `count` hold more than one class."""

    count: int
    mixed: int

    @property
    @abstractmethod
    def root(self) -> UnsettledCells:
        """The one cell that no columns make, unless it is settled."""

    @abstractmethod
    def impurity(self, impurity: Impurity) -> float:
        """The impurity that is left when every column is used."""

    @abstractmethod
    def each(
        self, step: Callable[[Any], Answer], whole: Sequence[int] | None = None
    ) -> list[Answer]:
        """What `step` makes of each part of the patterns, which it gets as `LocalPatterns`.

        No cell of the columns `whole` is split between parts.
        """

    @abstractmethod
    def twins(self) -> list[list[int]]:
        """The groups of two or more columns that split the rows in the same way."""
