"""Going on with fewer rows, once a search has more than the finest detail of its answer needs."""

from __future__ import annotations

from dataclasses import replace
from math import ceil

import numpy as np

from catsieve import budgets, tuning
from catsieve.coding.columns.sampling import hashes
from catsieve.counting.local import copy_of_states
from catsieve.selection.stage import Stage

_HEAVY_ROWS, _LOTS = 64, 2**21


def thinned(stage: Stage) -> Stage:
    """The stage on a share of its cells, if the least gain that matters is still clear on that.

    Rows fall in lots by a hash of their chosen bins, so their order plays no part. A heavy lot is
    always kept, with the same share of its weight.
    """
    sample, screen = stage.fit.sample, stage.screen
    if len(sample) < budgets.MANY_CELLS:
        return stage
    share = budgets.CLEAR_NATS / max(tuning.DETAIL_SHARE * stage.fit.stake, budgets.CLEAR_NATS)
    share = max(share, budgets.FEWEST_KEPT / sample.all_rows)
    if share > 0.5:
        return stage
    draws = np.zeros(len(sample))
    for feature in stage.features.values():
        draws = hashes(draws + sample.bins(feature.axis.apart.view)) / 2**64
    lots = (draws * _LOTS).astype(np.int64).clip(max=_LOTS - 1)
    weights = np.bincount(lots, sample.weight[:, 0], _LOTS)
    factors = np.where(weights[lots] < _HEAVY_ROWS, lots < share * _LOTS, share)
    is_light = (weights > 0) & (weights < _HEAVY_ROWS)
    cells, dropped = np.count_nonzero(weights), np.count_nonzero(is_light[ceil(share * _LOTS) :])
    kept = min(sample.weight[:, 0][factors > 0].sum(), len(screen.counter))
    if cells < budgets.MANY_CELLS or dropped < cells / 3 or kept > budgets.CELLS:
        return stage
    counter = copy_of_states(screen.counter, sample.cells, factors[sample.cells.states.cell])
    fewer = stage.on(screen.on(counter))
    picks = {
        column: replace(pick, verdict=pick.verdict._replace(gain=pick.verdict.gain * share))
        for column, pick in stage.picks.items()
    }
    return replace(fewer, picks=picks)
