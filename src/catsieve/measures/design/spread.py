"""How a sum varies from sample to sample when rows come in groups, within strata."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import inf, log

import numpy as np
from scipy.special import fdtrc

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.measures.chance import log_gamma_tail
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

    def log_p_value(self, totals: Floats, factors: Floats) -> float:
        """The log chance that sums which should be 0 have `factors @ totals**2` this large.

        In strata it is Rao and Scott's F test. Without them it flips the groups' signs.
        """
        statistic, (mean, square, own) = float(factors @ totals**2), self._traces(factors)
        if self.freedom == inf:
            square -= own
        if not square > 1e-12 * mean**2:
            return 0.0 if statistic <= mean * (1 + 1e-6) + 1e-18 else -inf
        if self.freedom == inf:
            return _log_gamma_tail(statistic - mean, 2 * square, mean)
        return _log_f_tail(statistic / mean, mean**2 / square, self.freedom)

    def wald_test(self, totals: Floats, factors: Floats, freedom: float) -> tuple[float, float]:
        """An F test's log p-value, for deviations about a fit; and its share of a search's price.

        A real effect then adds nothing to the noise, so a few groups can give strong evidence. All
        that a search tried share the doubt about the variance, so that part is paid for only once.
        """
        statistic, (mean, square, own) = float(factors @ totals**2), self._traces(factors)
        if not mean > 1e-12 * statistic:
            return -inf if statistic > 1e-18 else 0.0, 1.0
        # Each group's product with itself would hide how many directions there are.
        directions = (mean**2 - own) / (square - own) if square - own > 1e-12 * mean**2 else 1.0
        log_p = _log_f_tail(statistic / mean, directions, min(self.freedom, freedom))
        known = _log_gamma_tail(statistic - mean, 2 * mean**2 / directions, mean)
        return log_p, min(log_p / known, 1.0) if known < 0 else 1.0

    def _traces(self, factors: Floats) -> tuple[float, float, float]:
        """The traces of the scaled covariance and its square, and the groups' own part of that."""
        scaled = self.deviations * np.sqrt(factors)
        with serial_blas():
            products = scaled.T @ scaled if len(scaled) > scaled.shape[1] else scaled @ scaled.T
        lengths = np.einsum("gj,gj->g", scaled, scaled)
        return float(lengths.sum()), float((products**2).sum()), float(lengths @ lengths)


def _log_gamma_tail(excess: float, variance: float, mean: float) -> float:
    return float(log_gamma_tail(*np.array([[excess], [variance], [variance / mean]]))[0])


def _log_f_tail(ratio: float, directions: float, freedom: float) -> float:
    tail = fdtrc(directions, directions * freedom, ratio)
    return log(tail) if tail > 0 else -inf
