"""The cells that tables are fitted to, and sums over them by any bins."""

from __future__ import annotations

from collections.abc import Callable, Iterable, MutableMapping, Sequence
from functools import cached_property, partial
from math import prod
from typing import TypeVar
from weakref import WeakKeyDictionary, proxy

import numpy as np

from catsieve import budgets
from catsieve.arrays import Codes, Floats, sum_rows
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.counting.piece import Columns, Piece
from catsieve.fitting.tables import Shape
from catsieve.fitting.targets import Moments, Target
from catsieve.runtime.threads import parallel_map

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_NUMBERS_WORTH_A_THREAD = 2**15
_CELLS_A_SLOT = 8


class TooManyCellsError(Exception):
    """A fit would grow with the rows, so the search should start again on a share of them."""


class Sample:
    """Some cells of a counter, within which whole columns' codes are constant.

    Their bins and slots are remembered while a view or a shape is in use.
    """

    def __init__(self, counter: Counter, target: Target, cells: Cells | None = None) -> None:
        self.counter, self.target, self.cells = counter, target, cells or counter.root
        self.moments = target.moments(counter, self.cells)
        self.weight, self.totals = self.moments.weight, self.moments.totals
        self.all_rows = float(self.weight.sum())
        self._codes: dict[int, View] = {}
        self._bins: MutableMapping[View, Codes] = WeakKeyDictionary()
        self._slots: MutableMapping[Shape, Codes] = WeakKeyDictionary()
        self._totals: MutableMapping[Shape, Floats] = WeakKeyDictionary()

    @staticmethod
    def needs_no_rows(schema: Schema) -> bool:
        """Whether the cells' counts are all that a fit and the guard ask for."""
        return not (schema.weighted or schema.design.has_groups or schema.kind == "quantity")

    def __len__(self) -> int:
        return len(self.weight)

    def telling_apart(self, columns: Iterable[int]) -> Sample:
        """The sample whose cells can take tables of these columns too."""
        counter, new = self.counter, [one for one in columns if not self.cells.tells_apart(one)]
        if not new:
            return self
        most = len(self) * prod(counter.view(column).size for column in new)
        if min(len(counter), most) > budgets.CELLS:
            raise TooManyCellsError
        return Sample(counter, self.target, counter.telling_apart(new, self.cells))

    @cached_property
    def squared_moments(self) -> Moments:
        """The moments under squared weights."""
        if not self.counter.schema.weighted:
            return self.moments
        return self.target.moments(self.counter, self.cells, are_squared=True)

    @cached_property
    def squares_within_classes(self) -> Floats:
        """A column of the cells' squared weights, each over that which is typical of its class."""
        root, cells = self.counter.root, self.cells
        factors = (root.weight / (root.square + 1e-300)) ** 2
        return cells.by_cell(cells.square * factors[cells.states.klass])[:, None]

    def powers_by(self, views: Sequence[View]) -> Floats:
        """For each slot, the sums of the rows' weights, their squares and their fourth powers."""
        return np.hstack([one.by(views) for one in self._powers])

    @cached_property
    def _powers(self) -> list[Sums]:
        if not self.counter.schema.weighted:
            return [self.row_counts] * 3
        return [
            Sums(self, one) for one in (self.weight, self.squared_moments.weight, self._quartics)
        ]

    @cached_property
    def _quartics(self) -> Floats:
        count = partial(Piece.weights_by_state, states=len(self.cells.states), power=4)
        return self.cells.by_cell(self.counter.total(count, self.cells))[:, None]

    @cached_property
    def row_counts(self) -> Sums:
        """The numbers of rows, whatever their weights."""
        return Sums(self, self.cells.by_cell(self.counter.rows(self.cells))[:, None])

    @cached_property
    def vectors(self) -> Floats:
        """The target's vector in each state."""
        return self.target.vectors(self.cells)

    @cached_property
    def plain(self) -> tuple[Floats, float]:
        """The means and the loss without columns."""
        return self.target.evaluate(self.moments, np.tile(self.target.intercept(), (len(self), 1)))

    def events(self, event: int) -> Floats:
        """A column with each cell's weight in one of two classes, or its sum of a quantity."""
        return self.totals if event else self.weight - self.totals

    def tau(self, means: Floats) -> float:
        """The share of the plain prediction's squared errors that some means remove."""
        model, plain = (self.target.error(self.moments, one) for one in (means, self.plain[0]))
        return 1 - model / plain if plain > 0 else 0.0

    def bins(self, view: View) -> Codes:
        """Each cell's bin."""
        if (bins := self._bins.get(view)) is None:
            codes, lookup = self.cells.bins(view.column), view.lookup
            bins = codes if lookup is None else lookup.take(codes)
            bins = self._bins[view] = bins.astype(np.uint32)
        return bins

    def codes_of(self, view: View) -> View:
        """The view that keeps apart the codes which this one bins."""
        if view.lookup is None:
            return view
        return self._codes.setdefault(view.column, View(view.column, len(view.lookup)))

    def view_of(self, bins: Codes, size: int) -> View:
        """A view of no one column, that gives these bins of the cells."""
        self._bins[view := View(-1, size)] = bins
        return view

    def slots(self, views: Sequence[View]) -> Codes:
        """Each cell's slot in a table with these axes."""
        slots = self.bins(views[0]) if views else np.zeros(len(self), np.uint32)
        for view in views[1:]:
            slots = slots * np.uint32(view.size) + self.bins(view)
        return slots

    def columns(self, shapes: Sequence[Shape]) -> Columns:
        """The cells' slots in some tables that are being fitted."""
        for shape in shapes:
            if shape not in self._slots:
                self._slots[shape] = self.slots(shape.views)
        sizes = np.array([shape.size for shape in shapes])
        return Columns([self._slots[shape] for shape in shapes], sizes)

    def sums_in(self, shape: Shape, values: Floats) -> Floats:
        """The sum of the cells' values in each slot of such a table."""
        return self.columns([shape]).sums(np.zeros(1, np.int64), values)

    def totals_in(self, shape: Shape) -> Floats:
        """The same for the target's sums, which every step of a fit needs."""
        if shape not in self._totals:
            self._totals[shape] = self.sums_in(shape, self.totals)
        return self._totals[shape]

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        """Some work for each item that makes a pass over the cells, on threads if they are many."""
        is_long = self.totals.size >= _NUMBERS_WORTH_A_THREAD
        return parallel_map(work, items, self.counter.threads if is_long else 1)

    def sums(self, views: Sequence[View], values: Floats) -> Floats:
        """The sum of the cells' values in each slot."""
        return self.sums_beside(views[1:], views[:1], values)

    def sums_beside(self, base: Sequence[View], views: Sequence[View], values: Floats) -> Floats:
        """The sums by each of the views in turn and then by `base`, one table under another."""
        columns = Columns(list(map(self.bins, views)), np.array([view.size for view in views]))
        slots, count = self.slots(base), prod(view.size for view in base)
        return columns.sums(np.arange(len(views)), values, row_slots=slots, slots=count)


class Sums:
    """One value of a sample's cells, by any bins. If codes are few, all bins share one pass."""

    def __init__(self, sample: Sample, values: Floats) -> None:
        self._sample: Sample = proxy(sample)  # a sample may hold its own sums
        self._values = values
        self._known: dict[tuple[View, ...], Floats] = {}

    def by(self, views: Sequence[View]) -> Floats:
        """The sum in each slot. The caller must not change it."""
        if (sums := self._known.get(tuple(views))) is None:
            sums = self._known[tuple(views)] = self._count(views)
        return sums

    def _count(self, views: Sequence[View]) -> Floats:
        if all(view.lookup is None for view in views):
            return self._sample.sums(views, self._values)
        sizes = [len(view.bin_of_each_code()) for view in views]
        if prod(sizes) * _CELLS_A_SLOT > len(self._values):
            return self._sample.sums(views, self._values)
        slots = np.zeros(1, np.int64)
        for view in views:
            slots = np.add.outer(slots * view.size, view.bin_of_each_code()).ravel()
        codes = [self._sample.codes_of(view) for view in views]
        return sum_rows(slots, self.by(codes), prod(view.size for view in views))
