"""Ordered classes and quantities as vectors, and the moments of what cells leave of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import comb, sqrt
from typing import NamedTuple

import numpy as np

from catsieve.arrays import Floats, sum_rows
from catsieve.counting.counts import Cells

# The squared residual of a row of a rare class, which is the jump that `Statistic` allows for.
_RARE_LENGTH = 2.0


class Residuals(NamedTuple):
    """A row's residual is `offsets[state]`, plus `slope` times its value if it has one."""

    offsets: Floats
    slope: float
    length: Floats  # by state, the mean squared length under squared weights
    square_length: Floats  # the mean of its square
    square_product: Floats  # by cell, the mean squared product of two rows' residuals
    variances: Floats  # at [cell, field]
    initial: float  # the error that one cell of all rows has


@dataclass(frozen=True, eq=False)
class Vectors:
    """Each state's mean vector. Ordered classes have a field for "at most" each but the last.

    A quantity has one field, and the means of its powers 0 to 4 about `centre`, at
    [weight or square, power, state].
    """

    means: Floats
    powers: Floats | None = None
    centre: float = 0.0

    @classmethod
    def of_order(cls, cells: Cells) -> Vectors:
        return cls((cells.states.klass[:, None] <= np.arange(cells.classes - 1)).astype(np.float64))

    @classmethod
    def of_quantity(cls, moments: Floats, centre: float) -> Vectors:
        powers = moments / np.maximum(moments[:, :1], 1e-300)
        return cls(centre + powers[0, 1, :, None], powers, centre)

    def residuals(self, cells: Cells) -> Residuals:
        """What the cells leave, in a unit in which the largest count as much as a rare class's."""
        whole = np.average(self.means, axis=0, weights=cells.weight)
        square, fourth = (self._lengths(whole[None], 0, power) @ cells.weight for power in (2, 4))
        factor = sqrt(_RARE_LENGTH * square / fourth) if fourth > 0 else 1.0
        scaled = replace(self, means=self.means * factor, centre=self.centre * factor)
        if self.powers is not None:
            scaled = replace(scaled, powers=self.powers * factor ** np.arange(5)[:, None])
        return scaled._residuals(cells, factor, float(square) * factor**2)

    def _residuals(self, cells: Cells, factor: float, initial: float) -> Residuals:
        cell = cells.states.cell
        share, part = (
            (one / cells.by_cell(one)[cell])[:, None] for one in (cells.weight, cells.square)
        )
        fitted = sum_rows(cell, share * self.means)[cell]
        length, square_length = (self._lengths(fitted, 1, power) for power in (2, 4))
        if self.powers is not None:
            variances = sum_rows(cell, share * self._lengths(fitted, 0, 2)[:, None])
            product = cells.by_cell(part[:, 0] * length) ** 2
            return Residuals(-fitted, factor, length, square_length, product, variances, initial)
        offsets = self.means - fitted
        product = np.zeros(len(cells))
        for field in (part * offsets).T:
            product += (sum_rows(cell, field[:, None] * offsets) ** 2).sum(1)
        variances = sum_rows(cell, share * offsets**2)
        return Residuals(offsets, 0.0, length, square_length, product, variances, initial)

    def _lengths(self, about: Floats, weighting: int, power: int) -> Floats:
        """By state, the mean of an even power of the rows' distances from some vectors."""
        if self.powers is None:
            lengths: Floats = ((self.means - about) ** 2).sum(1) ** (power // 2)
            return lengths
        shift, powers = self.centre - about[:, 0], self.powers[weighting]
        terms = [comb(power, at) * powers[at] * shift ** (power - at) for at in range(power + 1)]
        return np.asarray(np.maximum(np.sum(terms, axis=0), 0), np.float64)
