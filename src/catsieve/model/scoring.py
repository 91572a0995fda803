"""How predictions did on rows that were not used to fit them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np

from catsieve.arrays import Array, Floats, sum_rows
from catsieve.coding.columns.codes import even_bins
from catsieve.model.predictor import likeliest

# Rows rank alike if their log-odds agree to so many decimals, which bounds the ranks to keep.
_DECIMALS = 6
_BANDS = 30
# A class that was never seen has no probability, and its log loss must be finite.
_LEAST_CHANCE = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """How errors count in tau: squared, each part of the target's vector on its scale.

    For ordered classes the parts are cumulative, so that a near miss costs less than a far one.
    If some classes are `joined`, their sum is the only part.
    """

    scales: Floats
    is_cumulative: bool = False
    joined: Sequence[int] = ()

    def vectors(self, by_class: Floats) -> Floats:
        """The parts, from shares, counts or errors by class."""
        if self.joined:
            return np.asarray(by_class[..., self.joined].sum(-1, keepdims=True))
        return by_class.cumsum(-1) if self.is_cumulative else by_class

    def loss(self, errors: Floats) -> Floats:
        """What errors by class cost."""
        return self.vectors(errors) ** 2 @ self.scales


@dataclass(frozen=True, eq=False)
class Score:
    """Weighted sums over rows. Scores of different rows add up.

    Attributes:
        misses: By class, the squared errors of the model and, below, of the plain class shares.
        losses: The whole loss of each of the two.
        moments: The sums of products of a row's two losses, in `unit`s, under squared weights.
        guesses: At [s, t], the probability given to class t on rows of class s. For a quantity, the
            sums of the weights, the predictions and the values.
        choices: At [s, t], the weight of the rows of class s whose most likely class was t.
        surprise: Minus the log of the probability of the true class.
        ranks: With two classes, the distinct log-odds of the second, in order.
        ranked: The weight of each class at each of those.
        unit: For a quantity, the largest loss of a row. Its fourth powers could otherwise overflow.
    """

    misses: Floats
    losses: Floats
    moments: Floats
    guesses: Floats
    choices: Floats
    surprise: float
    ranks: Floats
    ranked: Floats
    unit: float = 1.0

    @classmethod
    def of(
        cls,
        probabilities: Floats,
        shares: Floats,
        yardstick: Yardstick,
        klass: Array,
        weight: Floats,
        square: Floats,
    ) -> Score:
        """Score rows, or states, of the classes `klass` that were given `probabilities`.

        One class past the last stands for all those that fitting never saw.
        """
        classes = len(shares)
        truth = klass[:, None] == np.arange(classes)
        errors, unknown = (probabilities - truth, shares - truth), klass == classes
        losses = np.stack([yardstick.loss(one) + unknown for one in errors])
        misses = np.stack([weight @ one**2 for one in errors])
        ranks, ranked = np.empty(0), np.empty((0, 2))
        if classes == 2:
            logs = np.log(np.maximum(probabilities, 1e-300))
            ranks, ranked = (logs[:, 1] - logs[:, 0]).round(_DECIMALS), truth * weight[:, None]
        pairs = klass.astype(np.int64) * classes + likeliest(probabilities)
        return cls(
            misses,
            losses @ weight,
            losses * square @ losses.T,
            sum_rows(klass, probabilities * weight[:, None], classes + 1),
            sum_rows(pairs, weight[:, None], (classes + 1) * classes).reshape(-1, classes),
            -float(weight @ np.log(np.maximum((probabilities * truth).sum(1), _LEAST_CHANCE))),
            *_in_order(ranks, ranked),
        )

    @classmethod
    def of_values(
        cls, predicted: Floats, plain: float, values: Floats, weight: Floats, square: Floats
    ) -> Score:
        """Score predictions of a quantity, against the `plain` one that ignores all columns."""
        losses = np.stack([predicted - values, plain - values]) ** 2
        total, unit = losses @ weight, float(losses.max(initial=1e-300))
        moments = losses / unit * square @ (losses / unit).T
        guesses = np.array([[weight.sum(), weight @ predicted, weight @ values]])
        unranked = np.empty(0), np.empty((0, 2))
        return cls(
            np.empty((2, 0)), total, moments, guesses, np.empty((0, 0)), nan, *unranked, unit
        )

    def __add__(self, other: Score) -> Score:
        ranks, ranked = np.append(self.ranks, other.ranks), np.vstack([self.ranked, other.ranked])
        unit = max(self.unit, other.unit)
        return Score(
            self.misses + other.misses,
            self.losses + other.losses,
            self.moments * (self.unit / unit) ** 2 + other.moments * (other.unit / unit) ** 2,
            self.guesses + other.guesses,
            self.choices + other.choices,
            self.surprise + other.surprise,
            *_in_order(ranks, ranked),
            unit,
        )

    def scaled(self, factor: float) -> Score:
        """The score if all weights were so many times as large."""
        names = "misses", "losses", "guesses", "choices", "surprise", "ranked"
        sums = {name: getattr(self, name) * factor for name in names}
        return replace(self, moments=self.moments * factor**2, **sums)

    @property
    def tau(self) -> float:
        """The share of the loss that the model removes. NaN if there was none."""
        model, plain = self.losses.tolist()
        return 1 - model / plain if plain > 0 else nan

    @property
    def standard_error(self) -> float:
        """That of tau, by the delta method, for independent rows."""
        slopes = np.array([1, self.tau - 1])
        return sqrt(max(slopes @ self.moments @ slopes, 0)) * self.unit / (self.losses[1] or nan)

    @property
    def vector(self) -> Floats:
        """For each class, the share of its squared errors that the model removes."""
        model, plain = self.misses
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
        return float(self.choices.trace() / (self.choices.sum() or nan))

    @property
    def weight(self) -> float:
        """That of all the rows."""
        return float(self.choices.sum() if self.choices.size else self.guesses[0, 0])

    @property
    def totals(self) -> Floats:
        """By class, or for a quantity, the sum of the predictions and, below, of the truth."""
        if not self.choices.size:
            return self.guesses[0, 1:, None]
        return np.stack([self.guesses.sum(0), self.choices[:-1].sum(1)])

    @property
    def bands(self) -> Floats | None:
        """About even runs of the ranks, each with its ends, its classes' weights and the second's
        predicted weight."""
        if not len(rows := self.ranked.sum(1)):
            return None
        firsts = np.flatnonzero(np.diff(even_bins(rows, _BANDS), prepend=-1))
        sums = np.column_stack([self.ranked, rows * (1 + np.tanh(self.ranks / 2)) / 2])
        ends = self.ranks[firsts], np.maximum.reduceat(self.ranks, firsts)
        return np.column_stack([*ends, np.add.reduceat(sums, firsts)])

    @property
    def ks(self) -> float:
        """The largest gap between two classes' cumulative shares along the ranks, or NaN."""
        if not (sizes := self.ranked.sum(0)).all():
            return nan
        return float(np.abs(np.diff(self.ranked.cumsum(0) / sizes)).max())

    @property
    def auc(self) -> float:
        """The chance that a row of the second class ranks above one of the first, or NaN."""
        first, second = self.ranked.T
        pairs = first.sum() * second.sum()
        return float(second @ (first.cumsum() - first / 2) / pairs) if pairs else nan


def _in_order(ranks: Floats, ranked: Floats) -> tuple[Floats, Floats]:
    distinct, places = np.unique(ranks, return_inverse=True)
    return distinct, sum_rows(places, ranked, len(distinct))
