"""The share of a quantity's variance that some cells remove, with its test and its interval."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.measures import intervals
from catsieve.measures.association import cells_as_levels
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.counting import GainCounter, has_wild_values
from catsieve.measures.gains.design_effects import under_design
from catsieve.measures.gains.gain import Gains, level_gains
from catsieve.measures.intervals import Interval
from catsieve.measures.losses import beyond_chance


@dataclass(frozen=True)
class VarianceShare:
    """Tau of a quantity. Near t, an estimate has the variance `floor + slope * t * (1 - t)`."""

    tau: float
    tau_adjusted: float
    p_value: float
    floor: float
    slope: float
    freedom: float
    no_interval: str | None

    @classmethod
    def of(cls, counter: Counter, cells: Cells) -> VarianceShare:
        """The share for cells of a counter whose target is a quantity."""
        source = GainCounter.of(counter)
        baseline, gains, units = _scored(source, cells)
        tested = gains
        if has_wild_values(counter):
            tested = _scored(GainCounter.of(counter, is_tamed=True), cells)[1]
        share = np.clip(gains.cellwise.gain / baseline.initial, 0, 1) * (len(cells) > 1)
        tau, rows = float(share[0]), float(cells.weight.sum())
        effect = float(gains.design.chance[0]) if gains.design else 1.0
        spread = _variance(source.counter, cells, units, tau)
        freedom = units.freedom if units else math.inf
        return cls(
            tau=tau,
            tau_adjusted=float(beyond_chance(share, gains.chance / baseline.initial)[0]),
            p_value=math.exp(tested.cellwise_log_p()[0]),
            floor=float(gains.cellwise.variance[0]) * (effect * (1 - tau) / baseline.initial) ** 2,
            slope=spread / (tau * (1 - tau)) if 1e-9 < tau < 1 - 1e-9 else 4 * (1 - tau) / rows,
            freedom=freedom,
            no_interval=intervals.too_thin(cells, np.zeros(cells.classes), freedom),
        )

    def interval(self, level: float) -> Interval:
        """The interval for tau."""
        if self.no_interval:
            return Interval.lacking(self.no_interval)
        quantile = intervals.quantile(level, self.freedom)
        ends = intervals.score_interval(self.tau_adjusted, self.floor, self.slope, quantile)
        return Interval.between(*ends)


def _scored(source: GainCounter, cells: Cells) -> tuple[Baseline, Gains, UnitSums | None]:
    counter = source.counter
    baseline = source.baseline(counter.root, np.ones(cells.classes))
    table = cells_as_levels(cells, counter.moments(cells, centre=0.0)[0, 1])
    gains = level_gains(baseline, table, np.array([len(cells)]))
    units = UnitSums.of(counter, cells, centre=0.0)
    return baseline, under_design(gains, baseline, table, units), units


def _variance(counter: Counter, cells: Cells, units: UnitSums | None, tau: float) -> float:
    """By the delta method. A row's influence is a quadratic in its distance from the mean."""
    weighted, squared = counter.moments(cells, powers=5)
    means = (cells.by_cell(weighted[1]) / cells.by_cell(weighted[0]))[cells.states.cell]
    terms = np.array([-(means**2), 2 * means, np.full(len(means), -tau)]) / weighted[2].sum()
    independent = sum(terms[i] * terms[j] @ squared[i + j] for i in range(3) for j in range(3))
    if units is None or units.totals is None:
        return max(float(independent), 0.0)
    squares = UnitSums.of(counter.changed(partial(_squared, counter.mean)), cells, centre=0.0)
    assert squares is not None
    powers = units.weight, units.totals - counter.mean * units.weight, squares.totals
    sums = np.einsum("pus,ps->u", np.array(powers), terms)
    return float(units.variances(sums[:, None], np.array([independent]))[0])


def _squared(centre: float, piece: Piece, _: int) -> dict[str, Any]:
    assert piece.values is not None
    return {"values": (piece.values - centre) ** 2}
