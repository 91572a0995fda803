"""How predictions did on rows that were not used to fit them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np

from catsieve.arrays import Array, Floats, sum_rows

# Rows rank alike if their log-odds agree to so many decimals, which bounds the ranks to keep.
_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Score:
    """Weighted sums over rows. Scores of different rows add up.

    Attributes:
        misses: By class, the squared errors of the model and, below, of the plain class shares.
        scales: The factor on each class's errors in tau.
        moments: The sums of products of a row's two losses, under squared weights.
        guesses: At [s, t], the probability given to class t on rows of class s.
        hits: The weight of the rows whose most likely class was right.
        ranks: With two classes, the distinct log-odds of the second, in order.
        ranked: The weight of each class at each of those.
    """

    misses: Floats
    scales: Floats
    moments: Floats
    guesses: Floats
    hits: float
    ranks: Floats
    ranked: Floats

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
        """Score rows, or states, of the classes `klass` that were given `probabilities`.

        One class past the last stands for all those that fitting never saw.
        """
        classes = len(shares)
        truth = klass[:, None] == np.arange(classes)
        errors = (probabilities - truth) ** 2, (shares - truth) ** 2
        unknown = klass == classes
        losses = np.stack([one @ scales + unknown for one in errors])
        misses = np.stack([np.append(weight @ one, weight @ unknown) for one in errors])
        ranks, ranked = np.empty(0), np.empty((0, 2))
        if classes == 2:
            logs = np.log(np.maximum(probabilities, 1e-300))
            ranks, ranked = (logs[:, 1] - logs[:, 0]).round(_DECIMALS), truth * weight[:, None]
        return cls(
            misses,
            np.append(scales, 1),
            losses * square @ losses.T,
            sum_rows(klass, probabilities * weight[:, None], classes + 1),
            float(weight @ (probabilities.argmax(1) == klass)),
            *_in_order(ranks, ranked),
        )

    def __add__(self, other: Score) -> Score:
        ranks, ranked = np.append(self.ranks, other.ranks), np.vstack([self.ranked, other.ranked])
        return Score(
            self.misses + other.misses,
            self.scales,
            self.moments + other.moments,
            self.guesses + other.guesses,
            self.hits + other.hits,
            *_in_order(ranks, ranked),
        )

    def scaled(self, factor: float) -> Score:
        """The score if all weights were so many times as large."""
        sums = {
            name: getattr(self, name) * factor for name in ("misses", "guesses", "hits", "ranked")
        }
        return replace(self, moments=self.moments * factor**2, **sums)

    @property
    def losses(self) -> Floats:
        """The Brier scores of the model and of the class shares."""
        return self.misses @ self.scales

    @property
    def tau(self) -> float:
        """The share of the Brier score that the model removes. NaN if there was none."""
        model, plain = self.losses.tolist()
        return 1 - model / plain if plain > 0 else nan

    @property
    def standard_error(self) -> float:
        """That of tau, by the delta method, for independent rows."""
        slopes = np.array([1, self.tau - 1])
        return sqrt(max(slopes @ self.moments @ slopes, 0)) / (self.losses[1] or nan)

    @property
    def vector(self) -> Floats:
        """For each class, the share of its squared errors that the model removes."""
        model, plain = self.misses[:, :-1]
        vector: Floats = 1 - model / np.where(plain > 0, plain, nan)
        return vector

    @property
    def matrix(self) -> Floats:
        """At [s, t], the mean probability given to class t on rows of class s."""
        totals = self.guesses[:-1].sum(1, keepdims=True)
        return self.guesses[:-1] / np.where(totals > 0, totals, nan)

    @property
    def accuracy(self) -> float:
        """The share of rows whose most likely class was right."""
        return float(self.hits / self.guesses.sum())

    @property
    def auc(self) -> float:
        """The chance that a row of the second class ranks above one of the first, or NaN."""
        first, second = self.ranked.T
        pairs = first.sum() * second.sum()
        return float(second @ (first.cumsum() - first / 2) / pairs) if pairs else nan


def brier_score(probabilities: Floats, counts: Floats, scales: Floats) -> float:
    """The scaled squared errors in cells that have these probabilities and counts by class."""
    squares = counts.sum(1, keepdims=True) * probabilities**2 + counts * (1 - 2 * probabilities)
    return float(squares.sum(0) @ scales)


def _in_order(ranks: Floats, ranked: Floats) -> tuple[Floats, Floats]:
    distinct, places = np.unique(ranks, return_inverse=True)
    return distinct, sum_rows(places, ranked, len(distinct))
