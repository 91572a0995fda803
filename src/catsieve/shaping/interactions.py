"""The search for the further tables that pay, among columns that have been chosen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations
from math import comb, log

import numpy as np

from catsieve import tuning
from catsieve.fitting.fit import Fit
from catsieve.shaping.rough import Columns, rough_evidence
from catsieve.shaping.shapes import Feature, best_table


def with_tables(
    fit: Fit, features: Mapping[int, Feature], new: Collection[int], interactions: bool
) -> Fit:
    """The settled fit with all tables that pay: of the `new` columns, their pairs, and so on."""
    # An interaction must not be credited with what a column's own tables have yet to follow.
    fit = _rounds(fit, features, {(column,) for column in new})
    if not interactions:
        return fit
    waiting = {_joined((one,), other) for one in new for other in features if other != one}
    if 2 < len(features) <= tuning.FEW_COLUMNS:
        waiting |= {*combinations(sorted(features), 3), tuple(sorted(features))}
    return _rounds(fit, features, waiting)


def _rounds(fit: Fit, features: Mapping[int, Feature], waiting: set[Columns]) -> Fit:
    """Add tables of these sets of columns and let the fit settle, until none pays."""
    for _ in range(tuning.MOST_ROUNDS):
        larger, strong = _round(fit, features, waiting)
        if larger is fit:
            break
        fit = larger.settled()
        waiting |= {_joined(columns, other) for columns in strong for other in features}
    return fit


def _round(
    fit: Fit, features: Mapping[int, Feature], waiting: set[Columns]
) -> tuple[Fit, list[Columns]]:
    """Add tables, best first, with one step for each. Also give the interactions that stood out."""
    least = tuning.DETAIL_SHARE * fit.stake
    found = Counter(len(table.shape.views) for table in fit.tables if len(table.shape.views) > 1)

    leftover = 0.0

    def bar(columns: Columns) -> float:
        """Minus the prior log-odds of a table: the more of its size have paid, the likelier."""
        rivals = comb(len(features), min(len(columns), 3))
        return max(log(rivals / (1 + found[len(columns)])), least)

    def hopeful(sets: list[Columns]) -> list[Columns]:
        # A column's coarse bins have nothing left to show, but finer ones may.
        finer = [one for one in sets if len(one) == 1 and _has_finer(features[one[0]])]
        evidence = rough_evidence(fit, features, [one for one in sets if one not in finer])
        others = [
            one
            for one, nats in evidence.items()
            if nats > tuning.ROUGH_SHARE * max(bar(one), leftover)
        ]
        return finer + sorted(others, key=lambda one: -np.float32(evidence[one] / len(one)))

    added, strong = list[set[int]](), []
    for columns in hopeful(sorted(waiting)):
        # Until the fit has settled, a larger table would claim what a new one has left.
        if any(one < {*columns} for one in added) or (added and not hopeful([columns])):
            continue
        offer = best_table(fit, [features[column] for column in columns])
        # No table gains more than is left. However few its rivals, it must be worth reading.
        nats = min(offer.nats, fit.loss / fit.dispersion)
        if nats > max(bar(columns), log(offer.shape.size), leftover):
            fit = fit.adding(offer).descended(only={offer.shape}, steps=1)
            leftover = max(leftover, tuning.UNSETTLED_SHARE * nats)
            added.append({*columns})
            if len(columns) > 1:
                found[len(columns)] += 1
                strong += [columns] if tuning.ROUGH_SHARE * nats > bar(columns) else []
    return fit, strong


def _has_finer(feature: Feature) -> bool:
    return len(feature.axis.levels) > feature.coarse.size


def _joined(columns: Columns, other: int) -> Columns:
    return tuple(sorted({*columns, other}))
