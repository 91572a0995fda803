"""Going on with fewer rows, once a search has more than the finest detail of its answer needs."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from catsieve import tuning
from catsieve.coding.columns.sampling import hashes
from catsieve.counting.local import copy_of_states
from catsieve.selection.stage import MOST_CELLS, Stage

# Fewer cells cost little beside a pass over the rows.
MANY_CELLS = 2**15
FEWEST_KEPT = 2**17
CLEAR_NATS = 5
_HEAVY_ROWS = 64


def thinned(stage: Stage) -> Stage:
    """The stage on a share of its cells, if the least gain that matters is still clear on that.

    A cell is drawn by a hash of its bins, so the order of the rows plays no part. A heavy one is
    always kept, with the same share of its weight.
    """
    sample, screen = stage.fit.sample, stage.screen
    if len(sample.rows) < MANY_CELLS:
        return stage
    share = CLEAR_NATS / max(tuning.DETAIL_SHARE * stage.fit.stake, CLEAR_NATS)
    share = max(share, FEWEST_KEPT / sample.rows.sum())
    if share > 0.5:
        return stage
    draws = np.zeros(len(sample.rows))
    for feature in stage.features.values():
        draws = hashes(draws + sample.bins(feature.axis.apart.view)) / 2**64
    factors = np.where(sample.rows < _HEAVY_ROWS, draws < share, share)
    kept = min(sample.rows[factors > 0].sum(), len(screen.counter))
    if (factors == 0).mean() < 1 / 3 or kept > MOST_CELLS:
        return stage
    counter = copy_of_states(screen.counter, sample.cells, factors[sample.cells.states.cell])
    fewer = stage.on(screen.on(counter))
    picks = {column: replace(one, gain=one.gain * share) for column, one in stage.picks.items()}
    cells = fewer.split(fewer.screen.start, list(fewer.features.values()))
    return replace(fewer, picks=picks, cells=cells)
