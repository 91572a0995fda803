"""Each state's sums in each sampling unit, from which any variance under the design follows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counter import FEWEST_POOLS, Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.counting.units import Terms
from catsieve.limits import check_limit
from catsieve.measures.design.spread import Spread

MOST_SUMS = 2**26
TOO_MANY_SUMS = "Use columns with fewer levels, or pass groups=False and no strata."


@dataclass(frozen=True, eq=False)
class UnitSums:
    """`weight[unit, state]`, and for a quantity the `totals` of its values less a centre.

    Units are groups within `strata`. Without groups they are strata of so many `rows`.
    """

    weight: Floats
    totals: Floats | None
    strata: Ints | None
    rows: Floats | None
    are_pools: bool = False

    @classmethod
    def of(cls, counter: Counter, cells: Cells, centre: float | None = None) -> UnitSums | None:
        """The sums for some cells, or None if rows are independent."""
        design = counter.schema.design
        if design.is_independent:
            return None
        states = len(cells.states)
        check_limit(states * FEWEST_POOLS, MOST_SUMS, "sums by group", TOO_MANY_SUMS)
        slots, ones = np.arange(states, dtype=np.uint32), np.ones((states, 1))
        weight, strata = counter.by_unit(cells, Terms(slots, states, ones))
        totals = rows = None
        if centre is not None:
            terms = Terms(slots, states, ones * -centre, slope=1.0)
            totals = counter.by_unit(cells, terms)[0][..., 0]
        if not design.has_groups:
            plain = weight
            if counter.schema.weighted:
                plain = counter.changed(_unweighted).by_unit(cells, Terms(slots, states, ones))[0]
            rows = plain.sum((1, 2))
        return cls(weight[..., 0], totals, strata, rows, counter.units.are_pooled_in(len(weight)))

    @property
    def has_groups(self) -> bool:
        return self.rows is None

    @cached_property
    def freedom(self) -> float:
        """The degrees of freedom of a variance."""
        if not self.has_groups:
            return inf
        return min(self.spread(self.weight[:, :1]).freedom, len(self.weight) - 1)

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
        return 1 - (concentration(weight) if self.has_groups else thinness)


def concentration(weight: Floats) -> Floats:
    """For each column of `weight[unit]`, 1 over its effective number of units."""
    shares: Floats = (weight**2).sum(0) / np.maximum(weight.sum(0), 1e-150) ** 2
    return shares


def sum_columns(values: Floats, groups: Ints, size: int) -> Floats:
    """For each unit, the sum of its `values` in each group."""
    if size == 1:  # as when there is one cell
        whole: Floats = np.einsum("gj->g", values)[:, None]
        return whole
    slots = np.add.outer(np.arange(len(values)) * size, groups)
    sums = np.bincount(slots.ravel(), values.ravel(), len(values) * size)
    return sums.astype(np.float64, copy=False).reshape(len(values), size)


def _unweighted(piece: Piece, _: int) -> dict[str, Any]:
    return {"weights": None}
