"""A scorecard's scale, between log-odds and whole points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log, log2

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.model.predictor import Predictor

# Lenders commonly give up to four reasons for a refusal.
REASONS = 4
# Points must stay whole in every engine's integers.
LARGEST_SCALE = 1e6


@dataclass(frozen=True)
class Scaling:
    """A score of `points` means `odds` to 1 against the event, and `pdo` more double the odds.

    `event` is the place of that class among the two.
    """

    event: int
    pdo: float
    points: float
    odds: float

    def scores(self, log_odds: Floats) -> Floats:
        """The scores at some log-odds of the second class."""
        return self._at_evens + log_odds / self._point

    def whole(self, predictor: Predictor) -> Predictor:
        """The nearest predictor in which the base and every effect are whole points."""
        halves, terms = np.array([-0.5, 0.5]) * self._point, []
        for term in predictor.terms:
            points = np.rint(np.diff(term.effects) / self._point)
            if np.ptp(points):
                terms.append(replace(term, effects=points * halves + 0.0))
        return Predictor((self._base(predictor) - self._at_evens) * halves, tuple(terms))

    def by_bin(self, predictor: Predictor, sizes: Sequence[int]) -> list[Ints]:
        """The points of each column's bins. The columns share the base, so they add to a score."""
        share, rest = divmod(self._base(predictor), len(sizes))
        points = [np.full(size, share + (at < rest)) for at, size in enumerate(sizes)]
        for term in predictor.terms:
            (at,) = term.features
            bins = np.tile(np.arange(sizes[at], dtype=np.uint32)[:, None], len(sizes))
            points[at] += np.rint(np.diff(term.of_rows(bins))[:, 0] / self._point).astype(np.int64)
        return points

    def _base(self, predictor: Predictor) -> int:
        return round(self.scores(np.diff(predictor.intercept)).item())

    @property
    def _point(self) -> float:
        """What a point adds to the log-odds of the second class."""
        return log(2) / self.pdo * (-1 if self.event else 1)

    @property
    def _at_evens(self) -> float:
        return self.points - self.pdo * log2(self.odds)


def main_reasons(lost: Ints, most: int) -> Ints:
    """For each row, the columns in which it lost most, and then -1. Ties go to the first."""
    order = np.argsort(-lost, axis=1, kind="stable")[:, :most]
    return np.where(np.take_along_axis(lost, order, 1) > 0, order, -1)
