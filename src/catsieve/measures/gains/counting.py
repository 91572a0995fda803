"""Counting the tables from which gains in tau follow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counter import Counter, Score
from catsieve.counting.counts import Cells, Tables, View, run_starts
from catsieve.counting.piece import Piece
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.design_effects import under_design
from catsieve.measures.gains.gain import Gains
from catsieve.measures.gains.vectors import Vectors
from catsieve.runtime.threads import parallel_map

_SLOTS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class GainCounter:
    """A counter whose tables have all that a gain needs, for classes, ordered ones or a quantity.

    A quantity's values are moved to run from 1 to 2, so that they can be summed as counts are.
    """

    counter: Counter
    is_ordered: bool = False

    @classmethod
    def of(cls, counter: Counter, is_tamed: bool = False, has_order: bool = True) -> GainCounter:
        """The target as it is or, if `is_tamed`, with a quantity's wild values pulled in."""
        if (extent := counter.schema.extent) is None:
            return cls(counter, has_order and counter.schema.kind == "ordered")
        ends = extent.lowest, extent.highest
        if is_tamed and has_wild_values(counter):
            ends = extent.low, extent.high
        return cls(counter.changed(partial(_between_one_and_two, *ends)))

    @property
    def is_quantity(self) -> bool:
        return self.counter.schema.kind == "quantity"

    @property
    def has_design(self) -> bool:
        return not self.counter.schema.design.is_independent

    def baseline(self, cells: Cells, scales: Floats) -> Baseline:
        """The cells as a baseline. `scales` only apply to unrelated classes."""
        vectors = None
        if self.is_quantity:
            vectors = Vectors.of_quantity(self.counter.moments(cells, powers=5), self.counter.mean)
        elif self.is_ordered:
            vectors = Vectors.of_order(cells)
        return Baseline.of(cells, scales, self.counter.schema.weighted, vectors)

    def scan(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        """As the counter's scan. A quantity's tables have its `total`, and `score` may count."""
        counter = self.counter
        if not (self.is_quantity or self.has_design):
            return counter.scan(cells, columns, score)
        slots = np.minimum(len(cells.states) * counter.schema.sizes[columns], len(counter))
        scores = []
        for some in np.split(columns, run_starts(slots.cumsum() // _SLOTS_AT_ONCE)[1:]):
            batches = counter.scan(cells, some, _unscored)
            if self.is_quantity:
                pairs = zip(batches, self._summing.scan(cells, some, _unscored), strict=True)
                batches = [replace(tables, total=sums.weight) for tables, sums in pairs]
            scores += parallel_map(score, batches, counter.threads)
        return scores

    def count(self, cells: Cells, view: View) -> Tables:
        """The table of one view against the cells' states."""
        [table] = self.scan(cells, np.array([view.column]), _unscored)
        return table.binned(cells.states, view)

    def under_design(self, gains: Gains, baseline: Baseline, table: Tables, view: View) -> Gains:
        """The gain of a column's table in a view's bins, allowing for the design."""
        if not self.has_design:
            return gains
        table = table.binned(baseline.cells.states, view)
        cells = self.counter.refine(baseline.cells, view, table)
        units = UnitSums.of(self.counter, cells, centre=0.0 if self.is_quantity else None)
        return under_design(gains, baseline, table, units)

    @cached_property
    def _summing(self) -> Counter:
        return self.counter.changed(_values_as_counts)


def has_wild_values(counter: Counter) -> bool:
    """Whether a few values of a quantity stretch its range to more than twice the others'."""
    extent = counter.schema.extent
    return (
        extent is not None and 0 < 2 * (extent.high - extent.low) < extent.highest - extent.lowest
    )


def _between_one_and_two(low: float, high: float, piece: Piece, _: int) -> dict[str, Any]:
    assert piece.values is not None
    values = piece.values.clip(low, high)
    values -= low
    values /= high - low
    values += 1
    return {"values": values}


def _values_as_counts(piece: Piece, _: int) -> dict[str, Any]:
    assert piece.values is not None
    counts = piece.values if piece.mass is None else piece.values * piece.mass
    return {"weights": None, "counts": counts}


def _unscored(tables: Tables) -> Tables:
    return tables
