"""A quantity's mean in each bin, with its standard error under the weights and the design."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.measures.design.unit_sums import UnitSums, sum_columns


@dataclass(frozen=True, eq=False)
class Means:
    """Each bin's mean and its standard error. NaN marks an empty bin, or one of a single unit.

    Attributes:
        variance: The quantity's variance over all the bins.
        correlation: How far the bins' errors go together, as they do when bins share groups.
    """

    values: Floats
    errors: Floats
    variance: float
    correlation: float = 0.0

    @classmethod
    def of(cls, counter: Counter, cells: Cells, bins: Ints, size: int) -> Means:
        """The means of `size` bins, given the bin of each of the cells' states."""
        by_state = counter.moments(cells).reshape(6, -1)
        weight, total, second, *squared = sum_rows(bins, by_state.T, size).T
        units, correlation = UnitSums.of(counter, cells, counter.mean), 0.0
        with np.errstate(divide="ignore", invalid="ignore"):
            means, thinness = total / weight, squared[0] / weight**2
            known = np.nan_to_num(means)
            variances = np.maximum(squared[2] - 2 * known * squared[1] + known**2 * squared[0], 0)
            shown = 1 - thinness
            if units is not None and units.totals is not None:
                weights = sum_columns(units.weight, bins, size)
                sums = sum_columns(units.totals, bins, size) - weights * known
                [whole] = units.variances(sums.sum(1)[:, None], variances.sum(keepdims=True))
                variances = units.variances(sums, variances)
                room = np.sqrt(variances).sum() ** 2 - variances.sum()
                correlation = float(np.clip((whole - variances.sum()) / room, 0, 1)) if room else 0
                shown = units.shown(weights, thinness)
                if units.has_groups:  # their variances already allow for one mean of all units
                    variances = variances * (1 - 1 / len(sums))
            errors = np.where(shown > 1e-9, np.sqrt(variances / shown) / weight, np.nan)
        return cls(means + counter.mean, errors, float(second.sum() / weight.sum()), correlation)

    def tau(self, rows: Floats) -> float:
        """The share of the variance that lies between bins of so many rows."""
        values = np.nan_to_num(self.values)
        spread = np.average((values - np.average(values, weights=rows)) ** 2, weights=rows)
        return min(float(spread) / self.variance, 1.0)

    def merged(self, rows: Floats, starts: Ints) -> Means:
        """The means of the runs of bins that begin at `starts`."""
        values, errors = np.nan_to_num(self.values), np.nan_to_num(self.errors) * rows
        terms = [rows, rows * values, errors, errors**2]
        weight, total, together, apart = np.add.reduceat(terms, starts, axis=1)
        is_known = np.logical_or.reduceat(~np.isnan(self.errors), starts)
        with np.errstate(invalid="ignore"):
            means = total / weight
            offsets = values - np.repeat(means, np.diff(starts, append=len(rows)))
            variances = apart + self.correlation * (together**2 - apart)
            variances += np.add.reduceat(rows * offsets**2, starts)
            errors = np.where(is_known, np.sqrt(variances) / weight, np.nan)
        return replace(self, values=means, errors=errors)
