"""A table's evidence, checked against how its residuals really vary.

Evidence is first weighed as if rows were alike and independent. Weights, groups and a few huge
values make a slot's sum vary more than that, by its *design effect*.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log, log1p

import numpy as np
from scipy.special import ndtri_exp

from catsieve import tuning
from catsieve.arrays import Floats, Ints, halves
from catsieve.counting.units import Terms
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.tables import Offer
from catsieve.measures.design.spread import Spread

# A smaller change in the design effect is not worth another search for bins.
_NOTABLE = 1.5
_MOST_SEARCHES = 2
_TINY = 1e-100


def checked(residuals: Residuals, offer: Offer, again: Callable[[Residuals], Offer]) -> Offer:
    """An offer once the design has been allowed for. `again` makes one from other residuals."""
    schema = residuals.sample.counter.schema
    are_alike = not (schema.weighted or schema.design.has_groups or schema.kind == "quantity")
    if are_alike or offer.nats <= 0:
        return offer
    effect, most = _Check(residuals, offer).outcome()
    # Another design effect gives another shape, which has its own.
    for _ in range(_MOST_SEARCHES):
        if offer.nats <= 0 or 1 / _NOTABLE < effect / offer.shape.lens.temper < _NOTABLE:
            break
        offer = again(residuals.tempered(effect))
        if offer.nats > 0:
            effect, most = _Check(residuals, offer).outcome()
    return replace(offer, nats=min(offer.nats, most - offer.shape.log_ways), is_checked=True)


@dataclass(frozen=True)
class _Check:
    residuals: Residuals
    offer: Offer

    def outcome(self) -> tuple[float, float]:
        """The design effect of the whole table, and the most evidence that it can claim."""
        seen, expected = self._among_rows()
        effects = np.maximum(seen / np.maximum(expected, _TINY), 1)
        if not self.residuals.sample.counter.schema.design.has_groups:
            return self._weighed(self._totals, self._weights, effects)
        plain = np.maximum(expected, self._weights / self.offer.shape.lens.tie)
        among, units = self._among_groups(effects, plain), self.residuals.sample.counter.units
        if units.shift or len(self._by_unit[0]) < len(units):
            return among  # the units are pools of groups, and so are many
        within = self._within_groups(effects, plain)
        return within if within[1] > max(among[1], -log(tuning.FALSE_ALARM_RATE)) else among

    def _weighed(self, totals: Floats, weights: Floats, effects: Floats) -> tuple[float, float]:
        shape, margin = self.offer.shape, np.hstack([totals / effects, weights / effects])
        nats = self.residuals.weigh(margin, shape.freedom, shape.spread).nats
        return float(np.average(effects, weights=self._trust * weights + _TINY)), nats

    @cached_property
    def _by_slot(self) -> tuple[Floats, Floats]:
        return halves(self.residuals.margin(self.offer.shape.views))

    @cached_property
    def _totals(self) -> Floats:
        return self._components(self._by_slot[0])

    @cached_property
    def _weights(self) -> Floats:
        return self._components(self._by_slot[1], power=2) + _TINY

    @cached_property
    def _trust(self) -> Floats:
        """Each component's effect for each unit of its total."""
        prior = (self.offer.variance * self.offer.shape.spread)[:, None]
        return prior / (1 + self._weights * prior)

    def _components(self, by_slot: Floats, power: int = 1) -> Floats:
        basis = self.offer.shape.basis
        return by_slot if basis is None else basis**power @ by_slot

    def _among_rows(self) -> tuple[Floats, Floats]:
        """Each component's variance if rows are independent, and if they are also alike.

        A slot's own effect is no scatter, but very few rows cannot tell the two apart.
        """
        sample, views = self.residuals.sample, self.offer.shape.views
        weights = np.column_stack([sample.rows, sample.cells.by_cell(sample.cells.square)])
        rows, squares = halves(np.maximum(sample.grid.sums(views, weights), _TINY))
        seen, expected = halves(sample.grid.sums(views, self.residuals.scatter))
        thinness = squares / rows**2
        own = self._by_slot[0] ** 2 * np.maximum(1 - 2 * thinness, 0)
        if sample.width > 1:
            expected = np.maximum(expected - own / rows, 0)
        seen = np.maximum(seen - own * thinness, expected * squares / rows)
        return self._components(seen, power=2), self._components(expected, power=2)

    def _among_groups(self, least: Floats, plain: Floats) -> tuple[float, float]:
        """The outcome from how groups differ, given each component's `plain` variance.

        Flipping signs is safe with any groups, but few can show little that way. A clear effect
        passes a jackknife instead, with as few degrees of freedom as the large groups leave.
        """
        sums, curvatures, strata = self._by_unit
        basis, trust = self.offer.shape.basis, self._trust
        effects, reach = trust * self._totals, trust
        if basis is not None:
            effects, reach = basis.T @ effects, basis.T**2 @ reach
        left = (sums - curvatures * effects) / np.maximum(1 - curvatures * reach, 1e-6)
        shares = curvatures.sum(0) / curvatures.sum((0, 1))
        sums, left = (self._contrasts(one, shares) for one in (sums, left))
        flips, knife = (Spread.of(one.reshape(len(one), -1), strata) for one in (sums, left))
        pulls = (self._components(curvatures * (1 - shares), power=2) ** 2 * trust).sum((1, 2))
        groups = max(_effective_number(pulls), 1)
        freedom = min(groups - 1, knife.freedom)
        totals = sums.sum(0).ravel() * (1 - 1 / groups)  # the contrasts have lost as much
        log_p = min(
            spread.log_p_value(totals, trust.ravel())
            for spread in (flips, replace(knife, freedom=max(freedom, 1)))
        )
        log_p = max(log_p, (1 - len(sums)) * log(2))  # the chance that all groups agree
        kept = np.maximum(1 - shares, 1e-9) if basis is None else 1
        effects = np.maximum(knife.variances.reshape(trust.shape) / kept / plain, least)
        effect, nats = self._weighed(self._totals, self._weights, effects)
        return effect, min(nats, float(ndtri_exp(min(log_p, log(0.5)))) ** 2 / 2)

    def _within_groups(self, least: Floats, plain: Floats) -> tuple[float, float]:
        """The outcome if each group has an intercept of its own, which even a few can show."""
        sums, curvatures, _ = self._by_unit
        shape, wholes = self.offer.shape, curvatures.sum(1, keepdims=True)
        sums, own = self._contrasts(sums, curvatures / wholes), self._components(curvatures, 2)
        means = curvatures if shape.basis is None else self._components(curvatures)
        own = np.maximum(own - means**2 / wholes, _TINY)
        if len(own) > 1:  # what lies in one group may be a part of it, such as a household
            is_spread = own.max(0) < 0.999 * own.sum(0)
            sums, own = sums * is_spread, own * is_spread + _TINY
        totals, weights, shares = sums.sum(0), own.sum(0), own / own.sum(0)
        scatter = ((sums - shares * totals) ** 2 / np.maximum(1 - shares, 1e-6)).sum(0)
        effect = (scatter * self._trust).sum() / (
            plain * weights / self._weights * self._trust
        ).sum()
        # Only what agrees with the table counts: a false effect leaves the opposite within groups.
        fitted = self._trust * self._totals
        agreed = max((fitted * totals).sum(), 0) ** 2 / (2 * (fitted**2 * weights).sum() + _TINY)
        weights = weights / shape.freedom if shape.basis is None else weights
        effect, nats = self._weighed(totals, weights, np.maximum(least, effect))
        freedom = _effective_number((own * self._trust).sum((1, 2))) + tuning.PRIOR_GROUPS
        return effect, freedom / 2 * log1p(
            2 * np.clip(nats, 0, agreed / effect) / freedom
        )  # as in Student's t

    @cached_property
    def _by_unit(self) -> tuple[Floats, Floats, Ints | None]:
        """Sums and curvatures at [unit, slot, effect], and the units' strata."""
        residuals, shape = self.residuals, self.offer.shape
        sample = residuals.sample
        slots = sample.grid.slots(shape)[sample.cells.states.cell]
        terms = Terms(slots, shape.size, *sample.terms(residuals.means, residuals.lens))
        by_unit, strata = sample.counter.by_unit(sample.cells, terms)
        sums, curvatures = halves(by_unit)
        return sums, curvatures + _TINY, strata

    def _contrasts(self, by_unit: Floats, shares: Floats) -> Floats:
        """Each unit's components, less what an intercept accounts for."""
        return self._components(by_unit - shares * by_unit.sum(1, keepdims=True))


def _effective_number(sizes: Floats) -> float:
    return float(sizes.sum() ** 2 / (sizes @ sizes + _TINY))
