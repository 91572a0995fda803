"""The best few columns, from a search that went past its limit."""

from collections.abc import Collection

import numpy as np

from catsieve import tuning
from catsieve.selection.stage import Stage


def within_limit(
    stage: Stage, first: Stage, limit: int, keep: Collection[int], interactions: bool
) -> Stage:
    """Drop the columns that are missed least, unless the `first` ones would do better.

    Both sets are compared with their interactions.
    """
    while len(stage.picks) > limit:
        cheapest = stage.cheapest_first(keep)[: tuning.SPARE_COLUMNS]
        stage = min(map(stage.without, cheapest), key=_expected_error)
    rivals = [stage] if stage.picks.keys() == first.picks.keys() else [first, stage]
    return min(
        (one.with_tables(list(one.picks), interactions) for one in rivals), key=_expected_error
    )


def _expected_error(stage: Stage) -> float:
    """The share of the squared errors that would be left on new rows, by Mallows's correction."""
    fit, sample = stage.fit, stage.fit.sample
    freedom = fit.freedom / (sample.target.width * sample.target.free_share)
    error = (1 - sample.tau(fit.means)) * (1 + 2 * freedom / sample.all_rows)
    return float(np.float32(error))  # so that rounding breaks no tie
