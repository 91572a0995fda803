"""The Hessian of a fit's objective, by blocks.

It is the cross-tables of the tables' slots, weighted by the curvature of the loss. The intercept
and the tables of single columns share one dense block for each field. Interactions, and any table
too large for that block, keep only their diagonal.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from catsieve import budgets
from catsieve.arrays import Floats, runs
from catsieve.counting.counts import View
from catsieve.fitting.residuals import Projection, Residuals
from catsieve.fitting.sample import Sample
from catsieve.fitting.tables import Shape, Table


def fits_in_memory(known: int, slots: int, fields: int) -> bool:
    """Whether a table of so many slots can be crossed with so many known ones, and with itself."""
    return slots * fields * max(known, slots * 16) <= budgets.SUMS


@dataclass(frozen=True, eq=False)
class DenseBlock:
    """The inverse Hessian of some tables, at [field, component, component].

    Attributes:
        places: Each table's components.
        basis: All their bases along a diagonal, at [component, slot].
        precision: Each component's, under its prior.
    """

    places: dict[Shape, slice]
    basis: Floats
    precision: Floats
    inverse: Floats

    @classmethod
    def count(cls, sample: Sample, tables: Sequence[Table], curvatures: Floats) -> DenseBlock:
        """The block of the first tables that fit in one, given each cell's curvatures."""
        fields, members = curvatures.shape[1], []
        room = (budgets.DENSE_WORK / fields) ** (1 / 3)
        for table in tables:
            if len(table.shape.views) < 2 and len(table.coefficients) <= room:
                members.append(table)
                room -= len(table.coefficients)
        shapes = [table.shape for table in members]
        columns, bases = sample.columns(shapes), [shape.components() for shape in shapes]
        places, slots = runs([len(one) for one in bases]), runs(columns.sizes.tolist())
        basis = np.zeros((places[-1].stop, slots[-1].stop))
        for own, place, its_slots in zip(bases, places, slots, strict=True):
            basis[place, its_slots] = own
        hessian = np.empty((fields, len(basis), len(basis)))

        def cross_with_earlier(at: int) -> None:
            size, own = shapes[at].size, places[at]
            cross = columns.sums(
                np.arange(at + 1), curvatures, row_slots=columns.arrays[at], slots=size
            )
            cross = np.ascontiguousarray(cross.reshape(-1, size, fields).transpose(2, 0, 1))
            cross = basis[: own.stop, : slots[at].stop] @ (cross @ bases[at].T)
            hessian[:, : own.stop, own], hessian[:, own, : own.stop] = cross, cross.mT

        sample.map(cross_with_earlier, range(len(shapes) - 1, -1, -1))
        precision = np.concatenate([table.precision for table in members])
        hessian += np.diagflat(precision)
        inverse = np.asarray(np.linalg.inv(hessian), np.float64)
        return cls(dict(zip(shapes, places, strict=True)), basis, precision, inverse)

    def solve(self, gradients: Mapping[Shape, Floats]) -> dict[Shape, Floats]:
        """Newton's step for those of its tables that have a gradient."""
        places = {shape: place for shape, place in self.places.items() if shape in gradients}
        gradient = np.zeros(self.inverse.shape[:2])
        for shape, place in places.items():
            gradient[:, place] = gradients[shape].T
        step = (self.inverse @ gradient[..., None])[..., 0].T
        return {shape: step[place] for shape, place in places.items()}

    def variances(self, shape: Shape) -> Floats:
        """The posterior variance of each of a table's coefficients."""
        return self.inverse.diagonal(0, 1, 2)[:, self.places[shape]].T

    def cost_of_dropping(self, tables: Sequence[Table]) -> float:
        """How far the objective would rise without some of its tables, by Wald's statistic."""
        at = np.r_[tuple(self.places[table.shape] for table in tables)]
        coefficients = np.vstack([table.coefficients for table in tables]).T[..., None]
        solved = np.linalg.solve(self.inverse[:, at[:, None], at], coefficients)
        return float(np.vdot(coefficients, solved)) / 2

    def projection(self, residuals: Residuals, views: Sequence[View]) -> Projection | None:
        """What these tables take up of a new one, unless that is too large.

        The residuals must be those of the means at which the block was counted.
        """
        sample, curvatures = residuals.sample, residuals.curvatures
        size, fields = int(np.prod([view.size for view in views])), curvatures.shape[1]
        if not fits_in_memory(self.basis.shape[1], size, fields):
            return None
        columns = sample.columns(list(self.places))
        by_slot = columns.sums(
            np.arange(len(self.places)), curvatures, row_slots=sample.slots(views), slots=size
        ).reshape(-1, size * fields)
        information = by_slot[0].reshape(size, fields).T  # the first table is the intercept
        roots = np.sqrt(information + 1e-300)
        cross = (self.basis @ by_slot).reshape(-1, size, fields).transpose(2, 0, 1)
        cross = np.ascontiguousarray(cross / roots[:, None])
        slopes = self.inverse @ cross
        is_filled = information > 1e-12 * information.sum(1, keepdims=True)
        own = self.basis @ columns.sums(np.arange(len(self.places)), residuals.by_cell)
        # Taking out their own sums also takes out the variance that their priors gave those.
        pulls = self.precision * slopes
        explained = (cross + pulls).mT @ slopes + pulls.mT @ (self.inverse @ pulls)
        sums = (own.T[:, None] @ slopes)[:, 0] * roots
        return Projection(np.eye(size) * is_filled[:, None] - explained, sums.T)
