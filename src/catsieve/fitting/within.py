"""The guard within cells, where each cell's own mean takes the place of a fit.

This is Mantel and Haenszel's test. It allows for every interaction of the cells' columns.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from catsieve import tuning
from catsieve.arrays import Codes, sum_rows
from catsieve.binning.axes import Axis
from catsieve.counting.counts import View
from catsieve.fitting.hessian import fits_in_memory
from catsieve.fitting.residuals import Projection, Residuals
from catsieve.fitting.sample import Sample
from catsieve.measures.guard import Verdict, verdict
from catsieve.model.predictor import distinct_rows


@dataclass(frozen=True, eq=False)
class Within:
    """A sample whose own cells lie in `count` coarser ones, numbered by `cells`."""

    sample: Sample
    cells: Codes
    count: int

    @classmethod
    def of(cls, sample: Sample, views: Sequence[View] = ()) -> Within:
        """The cells that some views make."""
        distinct, cells = distinct_rows(sample.cells.binned(views))
        return cls(sample, cells.astype(np.uint32), len(distinct))

    @cached_property
    def residuals(self) -> list[Residuals]:
        """Those about each cell's mean."""
        sample = self.sample
        totals, weight = (sum_rows(self.cells, one) for one in (sample.totals, sample.weight))
        means = (totals / np.maximum(weight, 1e-300)).take(self.cells, axis=0)
        loss, left = float(sample.moments.scatter(means).sum()) / 2, sample.all_rows - self.count
        return Residuals.of(sample, means, sample.target.dispersion(loss, left), self.count)

    def test(self, axis: Axis, each_cell: bool = False) -> Verdict:
        """The verdict on a column's effect: one that cells share, or also one in `each_cell`."""
        shared = Verdict.of_any([self._test([bins.view], ordered) for bins, ordered in axis.tests])
        if not each_cell:
            return shared
        is_scale = axis.is_ordered and not axis.may_be_codes
        bins = axis.even(tuning.COARSE_BINS if is_scale else tuning.COARSE_LABELS)
        cells = self.sample.view_of(self.cells, self.count)
        return Verdict.of_any([shared, self._test([cells, bins.view], 0)])

    def design_effect(self, axis: Axis) -> float:
        """How many rows tell as much of a column as one independent row would."""
        return self.residuals[0].under_design([axis.even(tuning.COARSE_LABELS).view]).design_effect

    def projection(self, residuals: Residuals, views: Sequence[View]) -> Projection | None:
        """What the cells take up of a table, unless it is too large."""
        sample, curvatures = self.sample, residuals.curvatures
        size, fields = prod(view.size for view in views), curvatures.shape[1]
        if self.count == 1 or not fits_in_memory(self.count, size, fields):
            return None
        slots = self.cells * np.int64(size) + sample.slots(views)
        cross = sum_rows(slots, curvatures, self.count * size).reshape(-1, size, fields)
        cross = cross.transpose(2, 0, 1)
        by_slot, by_cell = (cross.sum(axis, keepdims=True) for axis in (1, 2))
        cross = cross / np.sqrt(by_slot * by_cell + 1e-300)
        return Projection(np.eye(size) * (by_slot > 0) - cross.mT @ cross)

    def _test(self, views: Sequence[View], ordered: int) -> Verdict:
        return verdict([way.margin(views, self) for way in self.residuals], ordered)
