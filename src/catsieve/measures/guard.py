"""The guard: whether a column says more of the residuals than chance would.

It is Rao's score test of a few contrasts that are fixed before the target is seen, joined by
Simes's rule. No cut or group is searched for until it has passed, so there is no search to pay for.
`docs/method.md` has the formulas.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.measures.design.clusters import Clusters

_TINY = 1e-100


class Verdict(NamedTuple):
    """A p-value, and the most evidence, in nats, that any one test shows."""

    p_value: float
    gain: float

    @classmethod
    def of_any(cls, verdicts: Sequence[Verdict]) -> Verdict:
        """The verdict on several tables of one column, each with an equal weight."""
        p_values, gains = np.array(verdicts).T
        return cls(simes(p_values, np.ones(len(verdicts))), float(gains.max()))

    def gaining(self, nats: float) -> Verdict:
        """The verdict with another estimate of its gain, if that is larger."""
        return Verdict(self.p_value, max(self.gain, nats))

    def among(self, chances: float) -> Verdict:
        """The verdict if noise had so many chances."""
        return Verdict(min(self.p_value * chances, 1.0), self.gain)


def blended(expected: Floats, observed: Floats) -> Floats:
    """The variance by which a sum of skewed residuals is standardised.

    Over its expected variance such a sum is skewed one way, and over its observed squares twice as
    far the other (Hall, 1992). This mixture cancels the two, and no one row can show more than 3.
    """
    return (2 * expected + observed) / 3


@dataclass(frozen=True, eq=False)
class Margin:
    """Residuals summed in each slot of a table. A *field* is a part of the target's vector.

    Attributes:
        sums: The weighted residuals, at [slot, field].
        information: The curvature of the loss there.
        variances: The `blended` variances of the sums, if rows are independent.
        squares, quartics: The second and fourth powers of the weights, in each slot.
        covariance: That of a row's residuals between the fields, each over the root of its mean.
        freedom: The degrees of freedom of an estimated dispersion. Classes have none to estimate.
        scatter: With a dispersion, the squared residuals about each slot's own mean.
        clusters: The sums in each unit, if rows come in groups.
        unexplained: At [field, slot, slot], the share of the information that the fit's own tables
            leave. Without it, only an intercept is allowed for, which can only cost power.
    """

    sums: Floats
    information: Floats
    variances: Floats
    squares: Floats
    quartics: Floats
    covariance: Floats
    freedom: float = inf
    scatter: Floats | None = None
    clusters: Clusters | None = None
    unexplained: Floats | None = None

    @cached_property
    def design_effect(self) -> float:
        """How many rows tell as much of this table as one independent row, and at least 1."""
        return max(float(self._design_effects(None)[0][0]), 1.0)

    def test_slots(self) -> tuple[Floats, Floats]:
        """The p-value and the gain of an effect for each slot, as in Pearson's chi-square."""
        others, fields = 1 - self._shares, self._fields
        statistic = (others * self._squared_scores(None)).sum(0) @ fields
        if self.unexplained is None:
            mean = square = (others * (self._shares > 1e-12)).sum(0) @ fields
        else:
            mean = np.einsum("kjj,k", self.unexplained, fields)
            square = np.einsum("kij,kij->k", self.unexplained, self.unexplained) @ fields
        effect, unevenness = self._design_effects(None)
        scale = unevenness * square / (mean + _TINY) * self._kurtosis_factor(None)
        return self._tail(statistic / effect, np.array([mean]), scale)

    def test_contrasts(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """The p-value and the gain of each row of scores for the slots."""
        squares = self._squared_scores(contrasts)
        if self.unexplained is not None:
            scaled = contrasts * np.sqrt(self.information.T)[:, None]
            left = np.einsum("kjs,kjs->jk", scaled @ self.unexplained, scaled)
            shares = left / self._centred(self.information, contrasts)
            squares = squares / np.where(shares > 1e-6, shares, inf)
        statistics = squares @ self._fields / self._design_effects(contrasts)[0]
        means = np.full(len(contrasts), self._fields.sum())
        return self._tail(statistics, means, self._kurtosis_factor(contrasts))

    @cached_property
    def _fields(self) -> Floats:
        """What each field's squared score counts for."""
        return self.covariance.diagonal()

    @cached_property
    def _shares(self) -> Floats:
        shares: Floats = self.information / (self.information.sum(0) + _TINY)
        return shares

    def _squared_scores(self, contrasts: Floats | None) -> Floats:
        """Each contrast's sum squared over its variance, by field."""
        sums = self.sums - self._shares * self.sums.sum(0)
        sums = sums if contrasts is None else contrasts @ sums
        squares: Floats = sums**2 / self._centred(self.variances, contrasts)
        return squares

    def _centred(self, variances: Floats, contrasts: Floats | None) -> Floats:
        """The variance of each contrast about its mean, given those of the slots."""
        whole, means, own, cross = variances.sum(0), self._shares, variances, variances
        if contrasts is not None:
            means, own, cross = contrasts @ means, contrasts**2 @ own, contrasts @ cross
        centred: Floats = np.maximum(own - 2 * means * cross + means**2 * whole, 1e-12 * whole)
        return centred + _TINY

    def _kurtosis_factor(self, contrasts: Floats | None) -> Floats:
        """The variance of a squared score, over a chi-square's.

        Where a few rows carry the weight, each is also in its own variance, and tails are lighter.
        A lone normal row keeps about a quarter of the variance.
        """
        if self.clusters:
            return np.ones(1)
        means, squares, quartics = self._shares.mean(1), self.squares, self.quartics
        if contrasts is None:
            second, fourth = (
                (1 - means) ** power * one + means**power * (one.sum() - one)
                for power, one in ((2, squares), (4, quartics))
            )
            parts = (1 - means) * (squares > 0)
            kurtosis = np.array([parts @ (fourth / (second**2 + _TINY)) / (parts.sum() + _TINY)])
        else:
            centred = (contrasts - (contrasts @ means)[:, None]) ** 2
            kurtosis = centred**2 @ quartics / ((centred @ squares) ** 2 + _TINY)
        factors: Floats = 1 - 0.75 * np.minimum(kurtosis, 1)
        return factors

    def _design_effects(self, contrasts: Floats | None) -> tuple[Floats, Floats]:
        """The larger of a model's design effect and the sandwich's, and how uneven the first is."""
        effects = unevenness = np.ones(1)
        if self.clusters:
            effects, unevenness = self.clusters.moulton(contrasts)
            if contrasts is not None:  # a small tail may happen to miss the large groups
                effects = np.maximum(effects, self.clusters.moulton()[0])
            sandwich = self.clusters.sandwich(contrasts).variances.reshape(-1, self.sums.shape[1])
        elif self.scatter is not None:
            sandwich = self._centred(self.scatter, contrasts)
        else:
            return effects, unevenness
        ratios = sandwich / self._centred(self.variances, contrasts)
        if contrasts is None:
            parts = (1 - self._shares) * (self._shares > 1e-12)
            ratios = (ratios * parts).sum(0, keepdims=True) / (parts.sum(0) + _TINY)
        return np.maximum(effects, ratios @ self._fields / self._fields.sum()), unevenness

    def _tail(self, statistics: Floats, means: Floats, scales: Floats) -> tuple[Floats, Floats]:
        """P-values by Satterthwaite's scaled chi-square, or F where a variance was estimated."""
        scales = scales * (self.covariance**2).sum() / (self._fields.sum() + _TINY) + _TINY
        squares, freedom = statistics / scales, np.maximum(means / scales, 1e-9)
        excess, denominator = np.maximum(squares / freedom, 1), np.full(len(freedom), inf)
        gains = means * (excess - 1 - np.log(excess)) / 2
        if self.freedom < inf:
            denominator = np.maximum(self.freedom - freedom, 1e-9)
            squares = squares * denominator / np.maximum(self.freedom - squares, 1e-9)
        if self.clusters:
            groups = self.clusters.freedom + tuning.PRIOR_GROUPS
            denominator = np.minimum(denominator, freedom * groups)
        if self.freedom == inf and not self.clusters:
            p_values = chdtrc(freedom, squares)
        else:
            p_values = fdtrc(freedom, denominator, squares / freedom)
        return np.where((freedom < 0.5) | (denominator < 0.5), 1.0, p_values), gains


def _contrasts(weight: Floats, ordered: int) -> Floats:
    """The contrasts of a column whose slots have these weights, and the first so many an order.

    The first is the trend in the ranks. Then come a bend, each tail, and having a value at all.
    """
    places = slice(ordered)
    if np.count_nonzero(weight[places]) < 3:
        return np.empty((0, len(weight)))
    shares = weight[places] / weight[places].sum()
    ranks = shares.cumsum() - shares / 2
    ends = ranks[shares > 0][[0, -1]]
    scores = [ranks, (ranks - 0.5) ** 2]
    scores += [ranks <= max(tail + 1e-9, ends[0]) for tail in tuning.TAILS]
    scores += [ranks >= min(1 - tail - 1e-9, ends[1]) for tail in tuning.TAILS]
    has_others = weight[places].sum() < weight.sum() * (1 - 1e-9)
    contrasts = np.zeros((len(scores) + has_others, len(weight)))
    contrasts[: len(scores), places] = scores - (np.array(scores) @ shares)[:, None]
    contrasts[len(scores) :, places] = 1
    return contrasts


def _each_against_the_rest(weight: Floats) -> Floats:
    """A contrast for each filled slot, unless they are two or very many."""
    filled = np.flatnonzero(weight)
    filled = filled if 2 < len(filled) <= tuning.FINE_BINS else filled[:0]
    return np.asarray(filled[:, None] == np.arange(len(weight)), np.float64)


def verdict(margins: Sequence[Margin], ordered: int = 0) -> Verdict:
    """The one p-value of a table, given its margin in each way that the target is looked at.

    If its first slots are `ordered`, their trend has half of the weight. The other contrasts, and
    all slots apart, share the rest. Otherwise all slots apart have half, and each alone the rest.
    """
    weight = margins[0].information.sum(1)
    contrasts = _contrasts(weight, ordered)
    if not ordered and not margins[0].clusters:  # one level has too few groups to show its variance
        contrasts = _each_against_the_rest(weight)
    tests, weights = [], np.ones(1 + len(contrasts))
    weights[0 if ordered else -1] = max(len(contrasts), 1)
    for margin in margins:
        if len(contrasts):
            tests.append(margin.test_contrasts(contrasts))
        tests.append(margin.test_slots())
    p_values, gains = np.hstack(tests)
    return Verdict(simes(p_values, np.tile(weights, len(margins))), float(gains.max()))


def simes(p_values: Floats, weights: Floats) -> float:
    """The p-value for any of some weighted tests (Benjamini and Hochberg, 1997)."""
    order = np.argsort(p_values)
    return min(float((p_values[order] / weights[order].cumsum()).min() * weights.sum()), 1.0)
