"""Each state's sums in each sampling unit, from which any variance under the design follows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.counting.units import Terms
from catsieve.measures.design import Spread


@dataclass(frozen=True, eq=False)
class UnitSums:
    """`weight[unit, state]`, and for a quantity the `totals` of its distances from its mean.

    Units are groups within `strata`. Without groups they are strata of so many `rows`.
    """

    weight: Floats
    totals: Floats | None
    strata: Ints | None
    rows: Floats | None

    @classmethod
    def of(cls, counter: Counter, cells: Cells, values: bool = False) -> UnitSums | None:
        """The sums for some cells, or None if rows are independent."""
        design = counter.schema.design
        if not design.has_groups and design.strata is None:
            return None
        states = len(cells.states)
        slots, ones = np.arange(states, dtype=np.uint32), np.ones((states, 1))
        weight, strata = counter.by_unit(cells, Terms(slots, states, ones))
        totals = rows = None
        if values:
            terms = Terms(slots, states, ones * -counter.mean, slope=1.0)
            totals = counter.by_unit(cells, terms)[0][..., 0]
        if not design.has_groups:
            plain = weight
            if counter.schema.weighted:
                plain = counter.changed(_unweighted).by_unit(cells, Terms(slots, states, ones))[0]
            rows = plain.sum((1, 2))
        return cls(weight[..., 0], totals, strata, rows)

    @property
    def has_groups(self) -> bool:
        return self.rows is None

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of a variance."""
        if not self.has_groups:
            return inf
        return min(self.spread(self.weight[:, :0]).freedom, len(self.weight) - 1)

    def spread(self, sums: Floats) -> Spread:
        """How some sums over groups vary. Groups without strata are all in one."""
        strata = np.zeros(len(sums), np.int64) if self.strata is None else self.strata
        return Spread.of(sums, strata)

    def variances(self, sums: Floats, independent: Floats) -> Floats:
        """The variances of totals, from `sums[unit]` and those that independent rows would give."""
        if self.rows is None:
            return self.spread(sums).variances
        shared = self.rows > 1  # a lone row is compared with 0, as a lone group is
        within = independent - (shared / self.rows) @ sums**2
        variances: Floats = np.maximum(within, 0) / (1 - shared.sum() / self.rows.sum())
        return variances

    def shown(self, weight: Floats, thinness: Floats) -> Floats:
        """The share of their variance that sums about their own means show, by `weight[unit]`.

        `thinness` is 1 over the effective rows of each.
        """
        if self.has_groups:
            thinness = (weight**2).sum(0) / np.maximum(weight.sum(0), 1e-150) ** 2
        return 1 - thinness


def sum_columns(values: Floats, groups: Ints, size: int) -> Floats:
    """For each unit, the sum of its `values` in each group."""
    slots = np.add.outer(np.arange(len(values)) * size, groups)
    sums = np.bincount(slots.ravel(), values.ravel(), len(values) * size)
    return sums.astype(np.float64, copy=False).reshape(len(values), size)


def _unweighted(piece: Piece, _: int) -> dict[str, Any]:
    return {"weights": None}
