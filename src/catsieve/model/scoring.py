"""Tau on rows that were not used to fit, and its uncertainty."""

from __future__ import annotations

from dataclasses import astuple, dataclass
from math import nan, sqrt

import numpy as np

from catsieve.arrays import Array, Floats


@dataclass(frozen=True)
class Score:
    """Weighted sums of each row's Brier score under the model and under the class shares.

    Scores of different rows add up.
    """

    model: float = 0
    shares: float = 0
    model_squares: float = 0
    products: float = 0
    shares_squares: float = 0

    @classmethod
    def of(
        cls,
        probabilities: Floats,
        shares: Floats,
        scales: Floats,
        klass: Array,
        weight: Floats,
        square: Floats,
    ) -> Score:
        """Score rows, or states, of the classes `klass` that were given `probabilities`."""

        def brier(predicted: Floats, own: Floats) -> Floats:
            losses: Floats = (predicted**2 * scales).sum(-1) + scales[klass] * (1 - 2 * own)
            return losses

        model = brier(probabilities, probabilities[np.arange(len(klass)), klass])
        plain = brier(shares, shares[klass])
        sums = weight * model, weight * plain, square * model**2, square * model * plain
        return cls(*(float(one.sum()) for one in (*sums, square * plain**2)))

    def __add__(self, other: Score) -> Score:
        return Score(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def tau(self) -> float:
        """The share of the Brier score that the model removes. NaN if there was none."""
        return 1 - self.model / self.shares if self.shares > 0 else nan

    @property
    def standard_error(self) -> float:
        """By the delta method, for independent rows."""
        if not self.shares > 0:
            return nan
        ratio = self.model / self.shares
        spread = self.model_squares - 2 * ratio * self.products + ratio**2 * self.shares_squares
        return sqrt(max(spread, 0)) / self.shares
