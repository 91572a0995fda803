"""How a sum varies from sample to sample when rows come in groups, within strata."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import inf, log

import numpy as np
from scipy.special import fdtrc

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.runtime.blas import serial_blas


@dataclass(frozen=True, eq=False)
class Spread:
    """The covariance of some sums, as the products of each unit's `deviations`.

    A group is compared with the others of its stratum. If it has none, it is compared with 0,
    which is what the sums of residuals should be. `freedom` is infinite if all are.
    """

    deviations: Floats
    freedom: float

    @classmethod
    def of(cls, sums: Floats, strata: Ints | None) -> Spread:
        """From `sums[unit]` of residuals or influences, and each unit's stratum if it has one."""
        if strata is None:
            return cls(sums, inf)
        sizes = np.bincount(strata)
        means = sum_rows(strata, sums) * ((sizes > 1) / sizes)[:, None]
        factors = np.sqrt(sizes / np.maximum(sizes - 1, 1))
        freedom = len(sums) - int((sizes > 1).sum()) if sizes.max() > 1 else inf
        return cls((sums - means[strata]) * factors[strata, None], freedom)

    @cached_property
    def variances(self) -> Floats:
        """The variance of each sum."""
        variances: Floats = np.einsum("gj,gj->j", self.deviations, self.deviations)
        return variances

    def log_p_value(self, totals: Floats, factors: Floats, freedom: float) -> float:
        """The log chance that sums which should be 0 have `factors @ totals**2` this large.

        It is Rao and Scott's F test, with at most so many degrees of freedom for the variance.
        """
        statistic, (mean, square, own) = float(factors @ totals**2), self._traces(factors)
        if not mean > 1e-12 * statistic:
            return -inf if statistic > 1e-18 else 0.0
        # Each group's product with itself would hide how many directions there are.
        directions = (mean**2 - own) / (square - own) if square - own > 1e-12 * mean**2 else 1.0
        tail = fdtrc(directions, directions * min(self.freedom, freedom), statistic / mean)
        return log(tail) if tail > 0 else -inf

    def _traces(self, factors: Floats) -> tuple[float, float, float]:
        """The traces of the scaled covariance and its square, and the groups' own part of that."""
        scaled = self.deviations * np.sqrt(factors)
        with serial_blas():
            products = scaled.T @ scaled if len(scaled) > scaled.shape[1] else scaled @ scaled.T
        lengths = np.einsum("gj,gj->g", scaled, scaled)
        return float(lengths.sum()), float((products**2).sum()), float(lengths @ lengths)
