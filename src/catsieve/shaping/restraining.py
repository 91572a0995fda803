"""Freely fitted effects, made monotone or few enough to print.

Each column in turn gets the nearest such table, which is then held while the others make up for it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from math import log

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats, Ints
from catsieve.binning.given import GivenAxis
from catsieve.binning.levels import Binning
from catsieve.binning.readable import Readable
from catsieve.binning.rules import Cuts
from catsieve.counting.counts import View
from catsieve.fitting.fit import Fit
from catsieve.shaping.constraints import Shaping
from catsieve.shaping.finishing import OwnEffects
from catsieve.shaping.shapes import Feature

_MATCHING_STEPS = 3


def restrained(fit: Fit, features: Mapping[int, Feature], shaping: Shaping) -> Fit:
    """The fit with the effects that were asked for."""
    for column, feature in features.items():
        if shaping.restrains(column) and (own := OwnEffects.of(fit, column, feature)):
            sign = _direction(own, shaping, len(features))
            fit = fit.holding(*_nearest_table(own, sign, shaping)).descended()
    return fit


def _direction(own: OwnEffects, shaping: Shaping, columns: int) -> int:
    """1 or -1 if the last class, or the quantity, is to rise or fall along the column. Else 0."""
    axis, fit = own.feature.axis, own.fit
    asked = shaping.directions.get(axis.levels.column)
    if asked:
        return asked if shaping.event else -asked
    is_cut = (
        isinstance(axis.rule, Cuts) if isinstance(axis, GivenAxis) else not own.feature.is_label
    )
    if asked is None and not (is_cut and shaping.card and shaping.card.is_monotone):
        return 0
    losses = {}
    for sign in (1, -1):
        nearest = _monotone(own.effects, own.curvatures, axis.levels.codes, sign)
        losses[sign] = float((own.curvatures * (nearest - own.effects) ** 2).sum() / 2)
    sign = min(losses, key=losses.__getitem__)
    # A turn must beat chance, in rows that tell as much as these do, and matter as a column must.
    effect = max(table.shape.design_effect for table in own.tables)
    chance = -log(tuning.FALSE_ALARM_RATE / columns) * effect
    is_clear = losses[sign] > max(chance, tuning.COLUMN_SHARE * fit.stake / columns)
    return 0 if is_clear and asked is None else sign


def _nearest_table(own: OwnEffects, sign: int, shaping: Shaping) -> tuple[View, Floats]:
    fit, axis = own.fit, own.feature.axis
    codes, is_given = axis.levels.codes, isinstance(axis, GivenAxis)
    aim = replace(own, effects=_monotone(own.effects, own.curvatures, codes, sign)) if sign else own
    centred = aim.effects - np.average(aim.effects, 0, aim.curvatures)
    if sign and not is_given and (aim.curvatures * centred**2).sum() < 1:
        # What a direction leaves of a contrary effect is less than noise would give.
        view = axis.even(1).view
        return view, np.zeros((view.size, fit.sample.target.width))
    if (card := shaping.card) and not is_given:
        events = fit.sample.sums([axis.codes], fit.sample.events(shaping.event))[codes, 0]
        limits = own.price, card.max_bins, card.min_events
        points, weights = aim.points()
        chooser = Readable(axis.levels, points, weights, events, *limits)
        binning = chooser.groups() if own.feature.is_label else chooser.cuts()
    else:
        binning = aim.simplest()
    view = binning.view
    effects, curvatures = own.in_bins(view)
    # An average of log-odds overstates a small risk, so each bin is made to expect what it did.
    for _ in range(_MATCHING_STEPS):
        sample, held = fit.sample, fit.holding(view, effects)
        gaps = sample.sums([view], sample.weight * (fit.means - held.means) / fit.dispersion)
        slopes = sample.sums([view], held.residuals[0].curvatures)
        effects = effects + np.clip(gaps / (slopes + 1e-12), -1, 1)
    if not sign:
        return view, effects
    effects = _monotone(
        effects, curvatures, np.array([*dict.fromkeys(binning.bins.tolist())]), sign
    )
    if is_given:
        return view, effects
    steps = np.diff(effects[binning.bins], axis=0).any(1)
    pooled = Binning(axis.levels, np.append(0, steps.cumsum()), is_cut=True).view
    merged = np.zeros((pooled.size, effects.shape[1]))
    merged[pooled.bin_of_each_code()] = effects[view.bin_of_each_code()]
    return pooled, merged


def _monotone(effects: Floats, curvatures: Floats, order: Ints, sign: int) -> Floats:
    """The nearest effects that never go against the sign along some rows."""
    from scipy.optimize import isotonic_regression

    values, weights = effects.copy(), curvatures[order, 0] + 1e-12
    values[order, 0] = isotonic_regression(values[order, 0], weights=weights, increasing=sign > 0).x
    return values
