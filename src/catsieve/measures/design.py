"""How a sum varies from sample to sample when rows come in groups, within strata."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import inf, log

import numpy as np
from scipy.special import fdtrc

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.measures.chance import log_gamma_tail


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

    def log_p_value(self, totals: Floats, factors: Floats) -> float:
        """The log chance that sums which should be 0 have `factors @ totals**2` this large.

        In strata it is Rao and Scott's F test. Without them it flips the groups' signs.
        """
        scaled = self.deviations * np.sqrt(factors)
        products = scaled.T @ scaled if len(scaled) > scaled.shape[1] else scaled @ scaled.T
        statistic, mean = factors @ totals**2, float(factors @ self.variances)
        square = float((products**2).sum())
        if self.freedom == inf:
            square -= float(((scaled**2).sum(1) ** 2).sum())
        if not square > 1e-12 * mean**2:
            return 0.0 if statistic <= mean * (1 + 1e-6) + 1e-18 else -inf
        if self.freedom == inf:
            moments = statistic - mean, 2 * square, 2 * square / mean
            return float(log_gamma_tail(*(np.array([one]) for one in moments))[0])
        directions = mean**2 / square
        tail = fdtrc(directions, directions * self.freedom, statistic / mean)
        return log(tail) if tail > 0 else -inf
