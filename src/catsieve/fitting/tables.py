"""A small table of log-odds, and the cells that it is fitted to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from catsieve.arrays import Codes, Floats
from catsieve.counting.counts import Cells, View
from catsieve.fitting import kernels


@dataclass(frozen=True, eq=False)
class Shape:
    """What a table's effects may look like.

    Attributes:
        views: Its axes. A *slot* is a bin of each.
        spread: Each component's share of the prior variance.
        basis: A row for each component, if they are curves over the slots and not the slots.
        freedom: The share of the components that smaller tables do not already account for.
        log_ways: The log of how many shapes like it were searched.
    """

    views: tuple[View, ...]
    spread: Floats
    basis: Floats | None = None
    freedom: float = 1.0
    log_ways: float = 0.0

    @cached_property
    def columns(self) -> frozenset[int]:
        return frozenset(view.column for view in self.views)

    @property
    def size(self) -> int:
        """The number of slots."""
        return prod(view.size for view in self.views)


@dataclass(frozen=True, eq=False)
class Table:
    """Log-odds to add, as `effects[slot, class]`, under a prior of some variance.

    `weights` are the effects by component, and `margin` the components' residuals without them.
    """

    shape: Shape
    variance: float
    effects: Floats
    weights: Floats
    margin: Floats

    @classmethod
    def empty(cls, shape: Shape, variance: float, classes: int) -> Table:
        """A table with no effects yet."""
        slots, count = shape.size, len(shape.spread)
        sizes = (slots, classes), (count, classes), (count, 2 * classes)
        return cls(shape, variance, *map(np.zeros, sizes))

    @property
    def prior(self) -> Floats:
        """The prior variance of each component."""
        return self.variance * self.shape.spread

    @cached_property
    def degrees_of_freedom(self) -> float:
        """How many of the components the rows have decided, for an average class."""
        certainty = self.margin[:, self.effects.shape[1] :] * self.prior[:, None]
        return float((certainty / (1 + certainty)).mean(1).sum()) * self.shape.freedom

    @cached_property
    def penalty(self) -> float:
        """What the effects cost under the prior, in nats."""
        return float(((self.weights**2).sum(1) / np.maximum(self.prior, 1e-300)).sum() / 2)


class Sample:
    """The cells of some columns, each by its own codes, laid out for the kernels."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.classes = cells, cells.classes
        self.counts, self.rows = cells.dense(cells.weight), cells.by_cell(cells.weight)
        self._zeros = np.zeros(len(cells), np.uint32)
        self._places = {view.column: at for at, view in enumerate(cells.views)}
        self._bins: dict[View, Codes] = {}

    def bins(self, view: View) -> Codes:
        """Each cell's bin."""
        if view not in self._bins:
            codes = self.cells.keys[:, self._places[view.column]].astype(np.uint32)
            lookup = view.lookup
            self._bins[view] = codes if lookup is None else lookup.astype(np.uint32).take(codes)
        return self._bins[view]

    def slots(self, views: Sequence[View]) -> Codes:
        """Each cell's slot."""
        slots = self.bins(views[0]) if views else self._zeros
        for view in views[1:]:
            slots = slots * np.uint32(view.size) + self.bins(view)
        return slots

    def sums(self, views: Sequence[View], values: Floats) -> Floats:
        """The sum of the cells' values in each slot."""
        out = np.zeros((prod(view.size for view in views), values.shape[1]))
        stride = views[-1].size if views else 1
        kernels.add_by_slot(self.slots(views[:-1]), self.slots(views[-1:]), stride, values, out)
        return out

    @cached_property
    def fewest_rows(self) -> Floats:
        """A column with the least number of rows that each cell can hold, given its weights."""
        cells = self.cells
        return cells.by_cell(cells.weight**2 / np.maximum(cells.square, 1e-300))[:, None]

    @cached_property
    def initial_loss(self) -> float:
        """The loss of the class shares, in nats."""
        totals = self.cells.by_class(self.cells.weight)
        return -float((totals * np.log(np.maximum(totals / totals.sum(), 1e-300))).sum())
