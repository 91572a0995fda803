"""The seam between rows and counts: what a search may ask, wherever the rows are."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, Ints
from catsieve.coding.schema import Schema
from catsieve.counting import folds
from catsieve.counting.counts import Cells, States, Tables, View
from catsieve.counting.pairs.tiles import PairTables
from catsieve.counting.piece import Piece
from catsieve.counting.units import Terms, Units, sum_by_unit

Score = TypeVar("Score")
Change = Callable[[Piece, int], dict[str, Any]]

_MOST_UNIT_SUMS, FEWEST_POOLS = 2**19, 128


class Counter(ABC):
    """Answers requests for counts.

    Sampling weights are scaled so that they sum to Kish's effective number of rows. Counts then
    read as rows whatever scale the weights came in.
    """

    def __init__(self, schema: Schema, threads: int) -> None:
        self.schema = schema
        self.threads = threads
        self._views: dict[int, View] = {}

    @abstractmethod
    def __len__(self) -> int:
        """The rows that a pass reads, whatever their counts."""

    @abstractmethod
    def scan(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        """Count columns against the cells' states, and score them in consecutive batches."""

    @abstractmethod
    def sums(self, cells: Cells, columns: Ints, values: Floats) -> Floats:
        """The weighted sum of each row's `values[state]`, by code, one column under another."""

    @abstractmethod
    def cross(self, views: Sequence[View]) -> Floats:
        """The weight at [bin of one view, bin of another, class], all views' bins in a row."""

    @abstractmethod
    def pairs(
        self, views: Sequence[View], visit: Callable[[PairTables], None], squares: bool = False
    ) -> None:
        """Hand every two views' table to `visit`, a block at a time and from any thread.

        Blocks number the views by their place in `views`. Classes and folds play no part.
        """

    @abstractmethod
    def total(self, count: Callable[[Piece, Codes], Score], cells: Cells, add: Any = sum) -> Score:
        """What `count` gives for each piece and its rows' states, added up."""

    @abstractmethod
    def changed(self, change: Change, schema: Schema | None = None) -> Counter:
        """A counter of the same columns. `change(piece, first_row)` gives new `RowFacts` fields."""

    @abstractmethod
    def gather(self, fold: folds.Fold) -> Counter:
        """A counter in this process, with a copy of the rows inside a fold."""

    @abstractmethod
    def _count_classes(self) -> tuple[Floats, Any]:
        """The weight and the square of each class, as two rows; and each row's class."""

    @abstractmethod
    def _refine_rows(self, cells: Cells, view: View, table: Tables) -> Any:
        """Each row's new state: the number of its entry in the view's table."""

    @cached_property
    def root(self) -> Cells:
        """All rows in one cell. It has a state for every class, even one that a fold lacks."""
        (weight, square), rows = self._count_classes()
        classes = len(weight)
        states = States(np.zeros(classes, np.int64), np.arange(classes))
        return Cells((), np.empty((1, 0), np.uint8), states, weight, square, classes, rows)

    @cached_property
    def units(self) -> Units:
        """The groups that the rows fall in or, without groups, their strata."""
        return self.total(partial(Units.of, absent=self.root.classes), self.root, Units.merge)

    @cached_property
    def mean(self) -> float:
        """The weighted mean of a quantity."""
        count = partial(Piece.moments, states=self.root.classes, centre=0.0)
        weight, total, _ = self.total(count, self.root)[0].sum(1)
        return float(total / weight)

    def moments(self, cells: Cells, centre: float | None = None, powers: int = 3) -> Floats:
        """A quantity's powers from 0 about `mean` or `centre`: [weight/square, power, state]."""
        centre = self.mean if centre is None else centre
        count = partial(Piece.moments, states=len(cells.states), centre=centre, powers=powers)
        return self.total(count, cells)

    def rows(self, cells: Cells) -> Floats:
        """Each state's number of rows, whatever their weights."""
        if not self.schema.weighted:
            return cells.weight
        return self.total(partial(Piece.weights_by_state, states=len(cells.states), power=0), cells)

    def by_unit(self, cells: Cells, terms: Terms) -> tuple[Floats, Ints | None]:
        """Sums at [unit, slot, field], and each unit's stratum if there are strata.

        A wide table is summed over fewer units, which its many sums make up for.
        """
        width = terms.size * terms.values.shape[1]
        pooled = self.units.pooled(max(_MOST_UNIT_SUMS // width, FEWEST_POOLS))
        sums = self.total(partial(sum_by_unit, self.units, pooled, terms), cells)
        return sums, None if self.schema.design.strata is None else pooled.strata

    def described_by(self, schema: Schema) -> Counter:
        """A counter of the same rows, with another schema."""
        return self.changed(lambda *_: {}, schema)

    def split(self, fold: folds.Fold) -> tuple[Counter, Counter]:
        """Counters of the rows outside a fold and inside it."""
        outside, inside = (
            self.changed(partial(folds.side, fold, side, len(self.schema.classes)))
            for side in (False, True)
        )
        return outside, inside

    def having(self, column: int, codes: Flags) -> Counter:
        """A counter of the rows that have one of some codes in a column."""
        return self.changed(partial(folds.having, column, codes, len(self.schema.classes)))

    def view(self, column: int) -> View:
        """A column with each code as its own bin."""
        if column not in self._views:
            self._views[column] = View(column, self.schema.codings[column].size)
        return self._views[column]

    def count(self, cells: Cells, view: View) -> Tables:
        """The table of one view against the cells' states."""
        [table] = self.scan(cells, np.array([view.column]), _unscored)
        return table.binned(cells.states, view)

    def cells(self, views: Iterable[View]) -> Cells:
        """The cells that some views make."""
        cells = self.root
        for view in views:
            cells = self.refine(cells, view)
        return cells

    def refine(self, cells: Cells, view: View, table: Tables | None = None) -> Cells:
        """Split the cells by one more view, whose `table` may have been counted already."""
        table = table or self.count(cells, view)
        return replace(cells.split(view, table), rows=self._refine_rows(cells, view, table))

    def telling_apart(self, columns: Iterable[int], cells: Cells | None = None) -> Cells:
        """Cells within which these columns' codes are constant, by splitting some if need be."""
        cells = cells or self.root
        for column in columns:
            if not cells.tells_apart(column):
                cells = self._split(cells, self.view(column))
        return cells

    def _split(self, cells: Cells, view: View) -> Cells:
        return self.refine(cells, view)


def _unscored(tables: Tables) -> Tables:
    return tables
