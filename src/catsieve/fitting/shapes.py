"""The shape with most evidence for a table of some columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log, prod, sqrt

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats, halves
from catsieve.binning.axes import Axis, Choice
from catsieve.binning.levels import Binning
from catsieve.coding.columns.codes import MOST_INTEGER_CODES
from catsieve.counting.counts import View
from catsieve.fitting.checking import checked
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.tables import Offer, Shape

# How fast the prior variance of a curve falls with its pace: a line, a bend, a random walk.
_DECAYS = (40, 4, 2)
_MOST_COMPONENTS = 64
_MOST_COARSE_LABELS = 12
MOST_SLOTS = 2**14
_MOST_SUMS = 2**22


@dataclass(frozen=True)
class Feature:
    """A column of a fit, with the coarse bins in which its interactions are first looked for."""

    axis: Axis
    is_label: bool
    coarse: Binning


def introduce(lenses: Sequence[Residuals], axis: Axis) -> tuple[Feature, Offer]:
    """A new column, taken as labels or as numbers by the evidence, and its best table."""
    features: dict[Shape, Feature] = {}

    def first_table(residuals: Residuals) -> Offer:
        feature, offer = _introduce(residuals, axis)
        features[offer.shape] = feature
        return offer

    offer = _best_checked(lenses, first_table)
    return features[offer.shape], offer


def best_table(lenses: Sequence[Residuals], features: Sequence[Feature]) -> Offer:
    """The best further table of some columns."""
    return _best_checked(lenses, lambda residuals: _further(residuals, features))


def best_curve(residuals: Residuals, axis: Axis) -> Offer:
    """The best smooth table of an ordered column."""
    return _best(_smooth(residuals, [axis], [axis.even(tuning.FINE_BINS)]))


def _best_checked(lenses: Sequence[Residuals], table: Callable[[Residuals], Offer]) -> Offer:
    return _best(checked(residuals, table(residuals), table) for residuals in lenses)


def _introduce(residuals: Residuals, axis: Axis) -> tuple[Feature, Offer]:
    apart, *in_order = _alone(residuals, axis, axis.is_ordered)
    offer, groups = _best([apart, *in_order]), None
    if len(axis.levels) > 2 and (axis.may_be_codes or not axis.is_ordered):
        lead = tuning.GROUPS_LEAD if len(axis.levels) > MOST_INTEGER_CODES else 1
        bar = max(
            offer.nats, 0, *(lead * one.nats - log(tuning.FALSE_ALARM_RATE) for one in in_order)
        )
        choices = axis.groups(_by_code(residuals, axis, []), 1 / residuals.lens.tie)
        if (best := _best_choice(choices)) and best.nats > bar:
            offer, groups = _unrelated(residuals, [best]), best.binning
    if axis.is_ordered and not groups:
        return Feature(axis, False, axis.even(tuning.COARSE_BINS)), offer
    room = sqrt(axis.levels.total / tuning.ROWS_A_CELL / 2)
    most = int(np.clip(room, tuning.COARSE_BINS, _MOST_COARSE_LABELS))
    is_grouped = groups and groups.size <= most < len(axis.levels)
    return Feature(axis, True, groups if groups and is_grouped else axis.even(most)), offer


def _further(residuals: Residuals, features: Sequence[Feature]) -> Offer:
    """On even bins, or on bins that are searched for."""
    if len(features) == 1:
        return _best(_alone(residuals, features[0].axis, not features[0].is_label))
    grids = _ever_finer(features, residuals.sample.row_counts.sum() / tuning.ROWS_A_CELL)
    offers = [_unrelated(residuals, [Choice(one, 0, 0) for one in grid]) for grid in grids]
    axes = [None if feature.is_label else feature.axis for feature in features]
    if any(axis and len(axis.levels) > 2 for axis in axes):
        offers += (offer for grid in grids[-2:] for offer in _smooth(residuals, axes, grid))
    if len(features) <= 3 and (choices := _searched(residuals, features)):
        offers.append(_unrelated(residuals, choices))
    return _best(offers)


def _alone(residuals: Residuals, axis: Axis, in_order: bool) -> list[Offer]:
    """Each level apart; and then, if they are taken in order, steps and curves."""
    offers = [_unrelated(residuals, [Choice(axis.apart, 0, 0)])]
    if in_order and len(axis.levels) > 2:
        steps = axis.steps(_by_code(residuals, axis, []), 1 / residuals.lens.tie)
        offers.append(_unrelated(residuals, [steps]))
        offers += _smooth(residuals, [axis], [axis.even(tuning.FINE_BINS)])
    return offers


def _ever_finer(features: Sequence[Feature], most_slots: float) -> list[list[Binning]]:
    grids = [[feature.coarse for feature in features]]
    for most in (8, 16, 32):
        grid = [one.coarse if one.is_label else one.axis.even(most) for one in features]
        if grid != grids[-1] and prod(one.size for one in grid) <= min(most_slots, MOST_SLOTS):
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
        sums = axis.levels.coding.size * contexts * residuals.values.shape[1]
        if len(axis.levels) <= 3 or sums > _MOST_SUMS:
            continue
        margin, freedom = _by_code(residuals, axis, others), (1 - 1 / contexts) / residuals.lens.tie
        finest = axis.even(tuning.FINE_BINS)
        rivals = (
            [axis.judge(finest, margin, freedom, 0), *axis.groups(margin, freedom)]
            if feature.is_label
            else [axis.steps(margin, freedom)]
        )
        best = _best_choice(rivals)
        if best and best.binning.size > 1:
            is_better = best.nats > axis.judge(feature.coarse, margin, freedom, 0).nats + 1e-6
            choices[at] = best if is_better else choices[at]
    return None if choices == coarse else choices


def _by_code(residuals: Residuals, axis: Axis, others: Sequence[View]) -> Floats:
    margin = residuals.margin([axis.codes, *others])
    return margin.reshape(axis.codes.size, -1, margin.shape[1])


def _unrelated(residuals: Residuals, choices: Sequence[Choice]) -> Offer:
    """An effect for each slot."""
    views = tuple(choice.binning.view for choice in choices)
    freedom = residuals.freedom([choice.binning for choice in choices])
    log_ways = sum(choice.log_ways for choice in choices)
    shape = Shape(views, residuals.lens, _filled(residuals, views), None, freedom, log_ways)
    return residuals.offer(shape, residuals.margin(views))


def _smooth(
    residuals: Residuals, axes: Sequence[Axis | None], grid: Sequence[Binning]
) -> Iterator[Offer]:
    """Products of curves along the axes, for each level of the columns that have None for one."""
    views = tuple(binning.view for binning in grid)
    basis, paces, freedom = np.ones((1, 1)), np.ones(1), 1.0
    for axis, binning in zip(axes, grid, strict=True):
        size = binning.view.size
        own, own_paces = axis.curves(binning) if axis else (np.eye(size), np.ones(size))
        freedom *= 1 if axis else residuals.freedom([binning])
        paces = np.outer(paces, own_paces).ravel()
        too_fast = np.sort(paces)[_MOST_COMPONENTS] if len(paces) > _MOST_COMPONENTS else np.inf
        if not len(slow := np.flatnonzero(paces < too_fast)):
            return
        before, new = np.divmod(slow, len(own))
        basis = (basis[before, :, None] * own[new, None, :]).reshape(len(slow), -1)
        paces = paces[slow]
    basis *= _filled(residuals, views)
    sums, by_slot = halves(residuals.margin(views))
    curvatures = basis**2 @ by_slot
    if len(views) == 1:  # the intercept takes up each curve's mean
        curvatures -= (basis @ by_slot) ** 2 / np.maximum(by_slot.sum(0), 1e-300)
    margin = np.hstack([basis @ sums, np.maximum(curvatures, 0)])
    for decay in _DECAYS:
        used = paces**-decay > 1e-6
        shape = Shape(views, residuals.lens, paces[used] ** -decay, basis[used], freedom)
        yield residuals.offer(shape, margin[used])


def _filled(residuals: Residuals, views: Sequence[View]) -> Floats:
    """1 for each slot that may have an effect. A combination of few rows may not."""
    if len(views) == 1:
        return np.ones(views[0].size)
    rows = residuals.row_counts.by(views)[:, 0]
    return (rows >= tuning.FEWEST_ROWS - 1e-9).astype(np.float64)


def _best(offers: Iterable[Offer]) -> Offer:
    return max(offers, key=lambda offer: float(np.float32(offer.nats)))


def _best_choice(choices: Iterable[Choice]) -> Choice | None:
    return max(choices, key=lambda choice: float(np.float32(choice.nats)), default=None)
