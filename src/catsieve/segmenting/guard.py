"""What a split must show: more than chance, allowing for all the columns and splits tried."""

from __future__ import annotations

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
from scipy.special import xlogy

from catsieve import tuning
from catsieve.arrays import Flags, Floats
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.fitting.checking import checked
from catsieve.fitting.fit import Fit
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.samples import sample_of
from catsieve.fitting.tables import Offer, Shape
from catsieve.measures.chance import log_gamma_tail
from catsieve.measures.evidence import log_p_values, sharpened
from catsieve.segmenting.lanes import Lanes, Sweep

_LOG_RATE = log(tuning.FALSE_ALARM_RATE * tuning.SINGLE_SHARE)
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Verdicts:
    """On each lane's best split, if rows are independent and alike.

    Attributes:
        bars: The log p-value that a split needs, given all that was tried.
        strengths: Its chi-square, and `luck` that of the best of as many splits of noise.
    """

    passes: Flags
    bars: Floats
    strengths: Floats
    luck: Floats

    @property
    def lasting(self) -> Floats:
        """The share of each split's gain that is not luck."""
        return np.maximum(1 - self.luck / np.maximum(self.strengths, _TINY), 0)


def judge(schema: Schema, lanes: Lanes, sweep: Sweep, whole: Floats, fewest: float) -> Verdicts:
    """Test each lane's best split in each way that the target can be looked at."""
    tests = _chi_squares(schema, sweep.left, whole)
    columns = int(np.count_nonzero(np.bincount(lanes.columns, sweep.splits))) or 1
    level = _LOG_RATE - np.log(columns * len(tests) * lanes.rivals)
    parts, verdicts = np.maximum(sweep.sides - 1, 1), []
    for statistic, freedom in tests:
        # Neighbouring cuts are much alike, so many count as few (Miller and Siegmund, 1982).
        cuts = np.minimum(sweep.splits, 1 + statistic * log(max(whole[0] / fewest - 1, 1)))
        groupings = parts * log(2) + np.log1p(-(0.5**parts))
        log_ways = np.where(lanes.is_free, groupings, np.log(np.maximum(cuts, 1)))
        log_p = _log_tail(statistic, np.full(len(lanes), freedom))
        # No grouping of levels shows more than all of them apart, which bounds the search too.
        apart = _log_tail(statistic, freedom * parts) - log_p
        bars = level - np.where(lanes.is_free, np.minimum(log_ways, apart), log_ways)
        luck = freedom + 2 * (log_ways + log(columns))
        verdicts.append((log_p - bars, bars, statistic, luck))
    misses, *figures = np.stack(verdicts, 1)
    best = misses.argmin(0), np.arange(len(lanes))
    return Verdicts(misses[best] <= 0, *(one[best] for one in figures))


def design_effect(counter: Counter, codes: Flags, bar: float) -> float | None:
    """How many rows tell as much of a split of a counter's one column as an independent row.

    It is None if weights, groups or a few huge values keep the log p-value above the bar.
    """
    view = View(0, 2, codes.astype(np.uint8))

    def table(residuals: Residuals) -> Offer:
        shape = Shape((view,), residuals.lens, np.ones(2), freedom=0.5)
        return residuals.offer(shape, residuals.margin([view]))

    fit = Fit.of(sample_of(counter, counter.cells([counter.view(0)])))
    offer = max((checked(one, table(one), table) for one in fit.residuals), key=lambda o: o.nats)
    nats, lens = offer.nats, offer.shape.lens
    if not counter.schema.design.has_groups:
        nats = sharpened(nats, lens.width - 1)
    return lens.temper if log_p_values(np.array(nats)) <= bar else None


def _chi_squares(schema: Schema, left: Floats, whole: Floats) -> list[tuple[Floats, int]]:
    """Likelihood ratios, whose tails hold for rare classes, each with its degrees of freedom."""
    share = np.clip(left[:, 1] / whole[1], 1e-12, 1 - 1e-12)

    def of_means(sums: Floats, total: Any, square: Any) -> tuple[Floats, int]:
        between = (sums - share * total) ** 2 / (share * (1 - share) * whole[1])
        unexplained = 1 - between / max(square - total**2 / whole[1], _TINY)
        return -max(whole[1] - 2.5, 0) * np.log(np.maximum(unexplained, 1e-12)), 1

    if schema.kind == "quantity":
        return [of_means(left[:, 2], whole[2], whole[3])]
    counts, totals, ratio = left[:, 2:], whole[2:], np.zeros(len(left))
    for side, part in (counts, share), (totals - counts, 1 - share):
        side = np.maximum(side, 0)
        ratio += 2 * xlogy(side, side / np.maximum(np.outer(part, totals), 1e-100)).sum(1)
    # Williams' correction, for classes with few rows.
    present = totals[totals > 1e-9 * whole[1]]
    freedom, thinness = max(len(present) - 1, 1), (whole[1] / np.maximum(present, 1)).sum() - 1
    ratio /= 1 + (1 / (share * (1 - share)) - 1) * max(thinness, 0) / (6 * whole[1] * freedom)
    tests = [(np.maximum(ratio, 0), freedom)]
    if schema.kind != "classes" and len(totals) > 2:
        ranks = np.arange(len(totals))
        tests.append(of_means(counts @ ranks, totals @ ranks, totals @ ranks**2))
    return tests


def _log_tail(chi_square: Floats, freedom: Floats) -> Floats:
    return log_gamma_tail(chi_square - freedom, 2.0 * freedom, np.full(len(freedom), 2.0))
