"""A first look at many tables, in their columns' coarse bins."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from math import prod

import numpy as np

from catsieve import budgets
from catsieve.arrays import Floats
from catsieve.binning.levels import Binning
from catsieve.fitting.fit import Fit
from catsieve.fitting.residuals import Residuals
from catsieve.measures.evidence import weigh_each, without_margins
from catsieve.shaping.shapes import Feature

Columns = tuple[int, ...]


def rough_evidence(
    fit: Fit, features: Mapping[int, Feature], tables: Collection[Columns]
) -> dict[Columns, float]:
    """The evidence for a table of each set of columns. It is 0 for one that is not allowed."""
    found = dict.fromkeys(tables, 0.0)
    allowed = [one for one in tables if _is_allowed([features[column] for column in one])]
    families = list(_families(allowed).items())
    _ = [residuals.values for residuals in fit.residuals if families]  # once, for all the threads

    def weigh(item: tuple[Columns, dict[int, Columns]]) -> Floats:
        grid, lasts = ([features[column].coarse for column in some] for some in item)
        nats: Floats = np.max([_beside(residuals, grid, lasts) for residuals in fit.residuals], 0)
        return nats

    for (_, family), nats in zip(families, fit.sample.map(weigh, families), strict=True):
        found.update(zip(family.values(), nats.tolist(), strict=True))
    return found


def _is_allowed(features: Sequence[Feature]) -> bool:
    if len(features) > 1 and any(feature.axis.acts_alone for feature in features):
        return False
    return prod(feature.coarse.size for feature in features) <= budgets.SLOTS


def _families(tables: Sequence[Columns]) -> dict[Columns, dict[int, Columns]]:
    """Tables that differ in one column, by the others and then by that. They can share a pass."""
    bases = {one: list(combinations(one, len(one) - 1)) for one in tables}
    uses = Counter(base for some in bases.values() for base in some)
    families = defaultdict[Columns, dict[int, Columns]](dict)
    for columns, some in bases.items():
        base = max(some, key=uses.__getitem__)
        families[base][sum(columns) - sum(base)] = columns
    return families


def _beside(residuals: Residuals, grid: Sequence[Binning], lasts: Sequence[Binning]) -> Floats:
    base, views = [one.view for one in grid], [one.view for one in lasts]
    sums = residuals.sample.sums_beside(base, views, residuals.values)
    starts = np.cumsum([0, *(view.size for view in views)]) * prod(view.size for view in base)
    if base:
        sums = without_margins(
            sums, [sum(view.size for view in views), *(view.size for view in base)]
        )
    freedom = np.array([residuals.freedom([*grid, last]) for last in lasts])
    return weigh_each(sums, starts, freedom)[:, 0]
