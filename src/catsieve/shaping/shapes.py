"""The shape with most evidence for a table of some columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log, prod, sqrt

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Floats, halves
from catsieve.binning.axes import Axis, Choice
from catsieve.binning.levels import Binning
from catsieve.coding.columns.codes import MOST_INTEGER_CODES, Ordered
from catsieve.counting.counts import View
from catsieve.fitting.fit import Fit
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.tables import Offer, Shape


@dataclass(frozen=True)
class Feature:
    """A column of a fit, with the coarse bins in which its interactions are first looked for."""

    axis: Axis
    is_label: bool
    coarse: Binning

    @classmethod
    def blind(cls, axis: Axis, is_label: bool = False) -> Feature:
        """A column whose coarse bins do not look at the target. Labels get as many as rows fill."""
        if axis.is_ordered and not is_label:
            return cls(axis, False, axis.even(tuning.COARSE_BINS))
        return cls(axis, True, axis.even(_room_for_labels(axis)))


def first_tables(fit: Fit, axis: Axis) -> list[tuple[Feature, Offer]]:
    """A new column's best table, as labels or as numbers; and any curve that may yet be better.

    Evidence is a quadratic about the present fit, from where a steep curve of log-odds looks like
    steps. Only fitting both can tell. Pre-bins would favour the curve, which can follow a step that
    lies inside one; and so many rows pay for a further table anyway.
    """
    views = [axis.even(tuning.COARSE_LABELS).view]
    found = [one for way in fit.residuals for one in _first(way.under_design(views), axis)]
    best, *others = sorted(found, key=lambda one: -np.float32(one[1].nats))
    coding, is_steps = axis.levels.coding, best[1].shape.basis is None and not best[0].is_label
    is_pre_binned = isinstance(coding, Ordered) and (coding.low < coding.high).any()
    if not is_steps or is_pre_binned or fit.sample.target.has_dispersion:
        return [best]
    return [best, *[one for one in others if one[1].shape.basis is not None][:1]]


def best_table(fit: Fit, features: Sequence[Feature]) -> Offer:
    """The best further table of some columns."""
    views = [feature.coarse.view for feature in features]
    return _best(_further(way.under_design(views), features) for way in fit.residuals)


def _first(residuals: Residuals, axis: Axis) -> Iterator[tuple[Feature, Offer]]:
    offers = _alone(residuals, axis, axis.is_ordered)
    yield from ((Feature.blind(axis), offer) for offer in offers)
    if len(axis.levels) > 2 and (axis.may_be_codes or not axis.is_ordered):
        # An order is only given up for clear evidence.
        lead = tuning.GROUPS_LEAD if len(axis.levels) > MOST_INTEGER_CODES else 1
        bars = [lead * one.nats - log(tuning.FALSE_ALARM_RATE) for one in offers[1:]]
        groups = _best_choice(axis.groups(_by_code(residuals, axis, []), residuals.free_share))
        if groups and groups.nats > max([0, *bars]):
            is_coarse = groups.binning.size <= _room_for_labels(axis) < len(axis.levels)
            feature = (
                Feature(axis, True, groups.binning) if is_coarse else Feature.blind(axis, True)
            )
            yield feature, _unrelated(residuals, [groups])


def _room_for_labels(axis: Axis) -> int:
    """How many levels each of two labels may have, if rows are to fill their pairs twice over."""
    room = sqrt(axis.levels.total / tuning.ROWS_A_CELL / 2)
    return int(np.clip(room, tuning.COARSE_BINS, tuning.COARSE_LABELS))


def _further(residuals: Residuals, features: Sequence[Feature]) -> Offer:
    """On even bins, or on bins that are searched for."""
    if len(features) == 1:
        return _best(_alone(residuals, features[0].axis, not features[0].is_label))
    rows = residuals.sample.row_counts.by([features[0].coarse.view]).sum()
    grids = _ever_finer(features, rows / tuning.ROWS_A_CELL)
    offers = [_unrelated(residuals, [Choice(one, 0, 0) for one in grid]) for grid in grids]
    axes = [None if feature.is_label else feature.axis for feature in features]
    if any(axis and len(axis.levels) > 2 for axis in axes):
        offers += _best_curves(residuals, axes, grids[-2:])
    if len(features) <= 3 and (choices := _searched(residuals, features)):
        offers.append(_unrelated(residuals, choices))
    return _best(offers)


def _alone(residuals: Residuals, axis: Axis, in_order: bool) -> list[Offer]:
    """Each level apart; and then, if they are taken in order, steps and curves."""
    is_scale = in_order and not axis.may_be_codes
    finest = axis.even(tuning.FINE_BINS) if is_scale else axis.apart
    offers = [_unrelated(residuals, [Choice(finest, 0, 0)])]
    if in_order and len(axis.levels) > 2:
        steps = axis.steps(_by_code(residuals, axis, []), residuals.free_share)
        offers.append(_unrelated(residuals, [steps]))
        offers += _best_curves(residuals, [axis], [[axis.fine]])
    return offers


def _ever_finer(features: Sequence[Feature], most_slots: float) -> list[list[Binning]]:
    """The coarse grid, and then twice the bins for each number while rows can fill them."""
    grids, most = [[feature.coarse for feature in features]], tuning.COARSE_BINS
    while (most := 2 * most) < tuning.FINE_BINS:
        grid = [one.coarse if one.is_label else one.axis.even(most) for one in features]
        if grid != grids[-1] and prod(one.size for one in grid) <= min(most_slots, budgets.SLOTS):
            grids.append(grid)
    return grids


def _searched(residuals: Residuals, features: Sequence[Feature]) -> list[Choice] | None:
    """Each column's best bins beside the others' in turn, unless they all stay coarse."""
    coarse = [Choice(feature.coarse, 0, 0) for feature in features]
    choices = list(coarse)
    for at, feature in enumerate(features):
        axis = feature.axis
        others = [one.binning.view for place, one in enumerate(choices) if place != at]
        contexts = prod(view.size for view in others)
        size = axis.levels.coding.size * contexts * residuals.values.shape[1]
        if len(axis.levels) <= 3 or size > budgets.SUMS:
            continue
        sums = _by_code(residuals, axis, others)
        freedom = (1 - 1 / contexts) * residuals.free_share
        finest = axis.even(tuning.FINE_BINS)
        rivals = (
            [axis.judge(finest, sums, freedom, 0), *axis.groups(sums, freedom)]
            if feature.is_label
            else [axis.steps(sums, freedom)]
        )
        best = _best_choice(rivals)
        if best and best.binning.size > 1:
            is_better = best.nats > axis.judge(feature.coarse, sums, freedom, 0).nats + 1e-6
            choices[at] = best if is_better else choices[at]
    return None if choices == coarse else choices


def _by_code(residuals: Residuals, axis: Axis, others: Sequence[View]) -> Floats:
    sums = residuals.sums([axis.codes, *others])
    return sums.reshape(axis.codes.size, -1, sums.shape[1])


def _unrelated(residuals: Residuals, choices: Sequence[Choice]) -> Offer:
    """An effect for each slot."""
    views = tuple(choice.binning.view for choice in choices)
    freedom = residuals.freedom([choice.binning for choice in choices])
    log_ways = sum(choice.log_ways for choice in choices)
    shape = Shape(views, _filled(residuals, views), freedom=freedom, log_ways=log_ways)
    return residuals.offer(shape, residuals.sums(views))


def _best_curves(
    residuals: Residuals, axes: Sequence[Axis | None], grids: Sequence[Sequence[Binning]]
) -> list[Offer]:
    """The best smooth table on any of the grids, if there is one.

    Evidence takes components as uncorrelated, so they are turned until they are, at least over all
    the fields together (Demmler and Reinsch's basis).
    """
    if not (offers := [offer for grid in grids for offer in _smooth(residuals, axes, grid)]):
        return []
    shape = (best := _best(offers)).shape
    if best.nats <= 0 or len(shape.spread) == 1:
        return [best]
    scaled = shape.components() * np.sqrt(shape.spread)[:, None]
    weight = halves(residuals.sums(shape.views))[1].sum(1)
    centred = scaled - (scaled @ weight / weight.sum())[:, None] * (len(shape.views) == 1)
    basis = np.linalg.eigh((centred * weight) @ centred.T)[1].T @ scaled
    shape = replace(shape, basis=basis, spread=np.ones(len(basis)))
    return [residuals.offer(shape, _by_component(residuals, shape.views, basis))]


def _by_component(residuals: Residuals, views: Sequence[View], basis: Floats) -> Floats:
    """The sums and the variances of some curves over a table's slots."""
    sums, by_slot = halves(residuals.sums(views))
    variances = basis**2 @ by_slot
    if len(views) == 1:  # the intercept takes up each curve's mean
        curvatures = residuals.curvatures_by(views)
        means = basis @ curvatures / (curvatures.sum(0) + 1e-300)
        variances += means * (means * by_slot.sum(0) - 2 * basis @ by_slot)
    return np.hstack([basis @ sums, np.maximum(variances, 0)])


def _smooth(
    residuals: Residuals, axes: Sequence[Axis | None], grid: Sequence[Binning]
) -> Iterator[Offer]:
    """Products of curves along the axes, for each level of the columns that have None for one."""
    views = tuple(binning.view for binning in grid)
    basis, paces, freedom = np.ones((1, 1)), np.ones(1), residuals.free_share
    for axis, binning in zip(axes, grid, strict=True):
        size = binning.view.size
        own, own_paces = axis.curves(binning) if axis else (np.eye(size), np.ones(size))
        freedom *= 1 if axis else 1 - 1 / max(binning.size, 2)
        paces = np.outer(paces, own_paces).ravel()
        too_fast = np.sort(paces)[tuning.FINE_BINS] if len(paces) > tuning.FINE_BINS else np.inf
        if not len(slow := np.flatnonzero(paces < too_fast)):
            return
        before, new = np.divmod(slow, len(own))
        basis = (basis[before, :, None] * own[new, None, :]).reshape(len(slow), -1)
        paces = paces[slow]
    basis *= _filled(residuals, views)
    components = _by_component(residuals, views, basis)
    for decay in tuning.DECAYS:
        used = paces**-decay > tuning.NARROWEST_PRIOR
        shape = Shape(views, paces[used] ** -decay, basis[used], freedom=freedom)
        yield residuals.offer(shape, components[used])


def _filled(residuals: Residuals, views: Sequence[View]) -> Floats:
    """1 for each slot that may have an effect. A combination of few rows may not."""
    if len(views) == 1:
        return np.ones(views[0].size)
    rows = residuals.sample.row_counts.by(views)[:, 0]
    return (rows >= tuning.FEWEST_ROWS - 1e-9).astype(np.float64)


def _best(offers: Iterable[Offer]) -> Offer:
    return max(offers, key=lambda offer: float(np.float32(offer.nats)))


def _best_choice(choices: Iterable[Choice]) -> Choice | None:
    return max(choices, key=lambda choice: float(np.float32(choice.nats)), default=None)
