"""A first look at many tables, in their columns' coarse bins."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from math import prod

import numpy as np

from catsieve.arrays import Floats
from catsieve.binning.levels import Binning
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.shapes import MOST_SLOTS, Feature
from catsieve.measures.evidence import weigh_each

Columns = tuple[int, ...]


def rough_evidence(
    lenses: Sequence[Residuals], features: Mapping[int, Feature], tables: Collection[Columns]
) -> dict[Columns, float]:
    """The evidence for a table of each set of columns. It is 0 for one that is not allowed."""
    found = dict.fromkeys(tables, 0.0)
    allowed = [one for one in tables if _is_allowed([features[column] for column in one])]
    for base, family in _families(allowed).items():
        grid = [features[column].coarse for column in base]
        lasts = [features[column].coarse for column in family]
        nats = np.max([_beside(residuals, grid, lasts) for residuals in lenses], 0)
        found.update(zip(family.values(), nats.tolist(), strict=True))
    return found


def _is_allowed(features: Sequence[Feature]) -> bool:
    if len(features) > 1 and any(feature.axis.acts_alone for feature in features):
        return False
    return prod(feature.coarse.size for feature in features) <= MOST_SLOTS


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
    if len(views) == 1:  # its finer bins are likely to be asked for next
        margins = residuals.margin([*base, *views])
    else:
        margins = residuals.sample.grid.sums_beside(base, views, residuals.values)
    starts = np.cumsum([0, *(view.size for view in views)]) * prod(view.size for view in base)
    freedom = np.array([residuals.freedom([*grid, last]) for last in lasts])
    return weigh_each(margins, starts, freedom / residuals.lens.tie)[:, 0]
