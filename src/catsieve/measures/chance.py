"""How likely chance alone is to give a gain this large."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, gammaln

from catsieve.arrays import Floats

# A rare class in a thin part moves a gain in jumps, which makes its tail longer than its mean and
# variance imply. The gamma's scale grows by this over the thinnest part's rows, up to a limit.
_JUMP = 8.0
_LARGEST_JUMP = 1.0
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Statistic:
    """Gains, each with the mean and variance that it has if its split is noise.

    `thinnest` is the effective number of rows in the split's smallest part.
    """

    gain: Floats
    mean: Floats
    variance: Floats
    thinnest: Floats

    @property
    def excess(self) -> Floats:
        """The gain beyond what noise would give on average."""
        return self.gain - self.mean

    @property
    def deviation(self) -> Floats:
        """The standard deviation under noise."""
        return np.sqrt(np.maximum(self.variance, 0))

    @property
    def scale(self) -> Floats:
        """How far the gain must rise for its p-value to fall by a factor of e."""
        return np.maximum(self.variance, 0) / np.maximum(self.mean, _ROUNDING)

    def thinned(self, factor: Floats) -> Statistic:
        """The same with so many times fewer rows."""
        return Statistic(self.gain / factor, self.mean, self.variance, self.thinnest / factor)

    def log_p_value(self) -> Floats:
        """The logarithm of the chance of this gain or more, from a gamma with its moments."""
        log_p = np.zeros(len(self.gain))
        varies = (self.deviation > _ROUNDING * (1 + self.mean)) & (self.gain > _ROUNDING)
        excess, variance, scale = self.excess[varies], self.variance[varies], self.scale[varies]
        jump = np.minimum(_JUMP / self.thinnest[varies], _LARGEST_JUMP)
        log_p[varies] = np.maximum(
            log_gamma_tail(excess, variance, scale),
            log_gamma_tail(excess, variance, scale + jump),
        )
        return log_p


def log_gamma_tail(excess: Floats, variance: Floats, scale: Floats) -> Floats:
    """The log chance that a gamma of this variance and scale exceeds its mean by `excess`."""
    shape = variance / scale**2
    point = np.maximum(shape + excess / scale, 0)
    tail = gammaincc(shape, point)
    far = tail < 1e-300
    log_tail: Floats = np.log(np.where(far, 1, tail))
    if far.any():  # past underflow, the first term of the continued fraction
        shape, point = shape[far], point[far]
        log_tail[far] = shape * np.log(point) - point - gammaln(shape) - np.log(point + 1 - shape)
    return log_tail
