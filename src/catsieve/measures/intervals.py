"""Confidence intervals for tau, theta, lambda, the matrix and Somers' D, from counts alone.

The variance is the delta method's, with each state's `square` standing for its rows, so that
sampling weights need no case of their own. Under a design it comes from each unit's counts.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import Cells
from catsieve.errors import OptionError
from catsieve.measures.association import Measures, coarsen, within_cell
from catsieve.measures.design.unit_sums import UnitSums, sum_columns
from catsieve.measures.gains.baseline import Baseline

ONE_GROUP = "all rows are in one group"

_FEWEST_CELL_ROWS = 5
_MOST_IN_THIN_CELLS = 0.1
_FEWEST_CLASS_ROWS = 20
_MOST_ON_RARE_CLASSES = 0.1
_ROUNDING = 1e-9
# At an exact tie, the plug-in estimate of a maximum's bias is too small by this factor.
_TIE_FACTOR = 1 + math.sqrt(2)


class Interval(tuple[float, float]):
    """(low, high). If there is no interval, both are NaN and `reason` says why."""

    reason: str | None = None

    @classmethod
    def between(cls, low: float, high: float) -> Interval:
        """An interval for a share, kept within 0 and 1."""
        return cls((min(max(float(low), 0.0), 1.0), min(max(float(high), 0.0), 1.0)))

    @classmethod
    def lacking(cls, reason: str) -> Interval:
        """No interval, and why."""
        interval = cls((math.nan, math.nan))
        interval.reason = reason
        return interval

    def plain(self) -> dict[str, Any]:
        """The ends and the reason, by name."""
        return {"low": self[0], "high": self[1], "reason": self.reason}

    def __repr__(self) -> str:
        return super().__repr__() if self.reason is None else f"(no interval: {self.reason})"


def check_level(level: Any) -> None:
    """Refuse a confidence level that is not a share."""
    if not isinstance(level, float | np.floating) or not 0 < level < 1:
        raise OptionError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")


def tau_interval(measures: Measures, level: float) -> Interval:
    """The interval for tau, allowing for class weights that depend on the sample's shares."""
    shares = measures.shares
    log_slopes = np.zeros(len(shares))
    if measures.class_weights == "gk":
        log_slopes = (1 - 2 * shares) / (shares * (1 - shares))
    elif measures.class_weights == "inverse":
        log_slopes = -1 / shares
    return _mean_theta_interval(measures, measures.alphas, log_slopes, level)


def theta_interval(measures: Measures, klass: int, level: float) -> Interval:
    """The interval for one class's theta."""
    alphas = (np.arange(len(measures.classes)) == klass).astype(np.float64)
    return _mean_theta_interval(measures, alphas, np.zeros(len(alphas)), level)


def lambda_interval(measures: Measures, level: float) -> Interval:
    """The interval for lambda, widened where the commonest class is in doubt."""
    cells, value = measures.counts, measures.lambda_
    root = coarsen(cells, [])[0]
    modes, top = _modes(cells), _modes(root)[0]
    if reason := too_thin(cells, 1.0 * (np.arange(cells.classes) == top), measures.freedom):
        return Interval.lacking(reason)
    error = root.weight.sum() - root.weight[top]
    is_mode = modes[cells.states.cell] == np.arange(len(cells.states))
    influence = ((1 - value) * (cells.states.klass != top) - ~is_mode) / error
    cell_bias, cell_doubt = _ties(_inflated(cells, measures.units), modes)
    root_bias, root_doubt = _ties(_inflated(root, _by_class(measures)), np.array([top]))
    # A cell that follows the overall mode adds nothing to the influence, yet it might not follow.
    follows = cells.states.klass[modes] == top
    doubt = cell_doubt[follows].sum() + (1 - value) ** 2 * root_doubt[0] * follows.all()
    margin = quantile(level, measures.freedom) * math.sqrt(
        _variance(measures, influence) + doubt / error**2
    )
    excess, shortfall = cell_bias.sum() / error, (1 - value) * root_bias[0] / error
    hidden = (cells.weight[modes] * ~follows) @ _hidden_share(cells, measures.weighted) / error
    unseen = (
        value * quantile(level, measures.freedom) ** 2 / error / 2
    )  # near 1, errors are rare Poisson events
    return Interval.between(
        value - math.hypot(margin, unseen) - unseen - _TIE_FACTOR * excess - hidden,
        value + margin + _TIE_FACTOR * shortfall - excess / 2,
    )


def matrix_intervals(measures: Measures, klass: int, level: float) -> list[Interval]:
    """The interval of each entry in one class's row of the matrix."""
    cells, total = measures.counts, measures.counts.weight.sum() * measures.shares[klass]
    is_own = np.arange(cells.classes) == klass
    if reason := too_thin(cells, 1.0 * is_own, measures.freedom):
        return [Interval.lacking(reason)] * cells.classes
    shares, cell = cells.dense(within_cell(cells)), cells.states.cell
    own, squares = shares[cell, klass], _inflated(cells, measures.units).square
    # Each row is guessed from shares that it helped to make, which favours its own class.
    shown = _shown_weight(cells)[cell]
    is_true = is_own[cells.states.klass]
    hidden = cells.weight * is_true @ _hidden_share(cells, measures.weighted)[cell] / total
    found = []
    for guess, value in enumerate(measures.matrix[klass].tolist()):
        other = shares[cell, guess]
        residual = (cells.states.klass == guess) - other
        influence = (is_true * (other - value) + own * residual) / total
        centre = min(value - (squares / shown) @ ((is_true - own) * residual) / total, 1.0)
        slope = 1 / total
        if _ROUNDING < value < 1 - _ROUNDING:
            slope = _variance(measures, influence) / (value * (1 - value))
        low, high = score_interval(centre, 0.0, slope, quantile(level, measures.freedom))
        ends = (low - hidden, high) if guess == klass else (low, high + hidden)
        found.append(Interval.between(*ends))
    return found


def signed_interval(measures: Measures, value: float, influence: Floats, level: float) -> Interval:
    """The interval for a measure that runs from -1 to 1, by Fisher's transformation."""
    if measures.freedom < 1 or abs(value) > 1 - _ROUNDING:
        return Interval.lacking("the rows show none of its spread")
    error = math.sqrt(_variance(measures, influence)) / (1 - value**2)
    centre, margin = math.atanh(value), quantile(level, measures.freedom) * error
    return Interval((math.tanh(centre - margin), math.tanh(centre + margin)))


def _mean_theta_interval(
    measures: Measures, alphas: Floats, log_slopes: Floats, level: float
) -> Interval:
    """`log_slopes` is how the logarithm of each class's raw weight moves with its share."""
    cells, shares, thetas = measures.counts, measures.shares, measures.vector
    value = float(np.average(thetas, weights=alphas))
    if reason := too_thin(cells, alphas, measures.freedom):
        return Interval.lacking(reason)
    cell, klass, share = cells.states.cell, cells.states.klass, within_cell(cells)
    scales = alphas / (shares * (1 - shares)) / cells.weight.sum()
    by_class = (thetas - value) * alphas * log_slopes / cells.weight.sum()
    by_class -= scales * (2 * shares + thetas * (1 - 2 * shares))
    by_cell = cells.by_cell(scales[klass] * share**2)
    influence = 2 * scales[klass] * share - by_cell[cell] + by_class[klass]

    # Noise in each cell's shares raises the value, and is all of its spread near 0.
    noise = _share_noise(cells, measures.units, scales)
    root_noise = _share_noise(coarsen(cells, [])[0], _by_class(measures), scales)
    centre = value - noise.sum() + (1 - value) * root_noise[0]
    directions = Baseline.of(cells, scales / scales.max(), measures.weighted).layout.concentration
    floor = 2 * float(directions @ noise**2) * (1 - 1 / len(cells))
    # Toward 1 the sample shows ever less of its spread, so a stray row's effect bounds the slope.
    slope = 2 * value**3 * float(alphas @ scales) if value > _ROUNDING else 4 * root_noise[0]
    if _ROUNDING < value < 1 - _ROUNDING:
        slope = max(slope, _variance(measures, influence) / (value * (1 - value)))
    low, high = score_interval(centre, floor, slope, quantile(level, measures.freedom))

    # Error that a cell cannot show is at most its rows' error with no cells at all.
    blind_error = scales @ shares**2 + (scales * (1 - 2 * shares))[klass]
    hidden = (cells.weight * blind_error) @ _hidden_share(cells, measures.weighted)[cell]
    return Interval.between(low - hidden, high)


def _hidden_share(cells: Cells, weighted: bool) -> Floats:
    """How much of each cell's noise the correction misses.

    A lone row shows none of it. Under weights, a thin cell may also lack its heaviest rows.
    """
    thinness = cells.by_cell(cells.square) / cells.by_cell(cells.weight) ** 2
    if not weighted:
        return (thinness > 1 - _ROUNDING).astype(np.float64)
    return np.clip(1 / cells.by_cell(cells.weight), thinness, 1) ** 2


def score_interval(
    centre: float, floor: float, slope: float, quantile: float
) -> tuple[float, float]:
    """The values t within reach of the centre, if the variance at t is floor + slope t (1 - t).

    As in Wilson's interval for a proportion, taking the variance at t holds up near 0 and 1.
    """
    centre, reach = max(centre, 0.0), quantile**2 * slope
    middle = (centre + reach / 2) / (1 + reach)
    half = math.sqrt(max(middle**2 - (centre**2 - quantile**2 * floor) / (1 + reach), 0))
    return middle - half, middle + half


def too_thin(cells: Cells, alphas: Floats, freedom: float) -> str | None:
    """Why the sample cannot show its own spread, if it cannot."""
    if len(cells) == 1:
        return "the predictor is constant"
    if freedom < 1:
        return ONE_GROUP
    totals = cells.by_cell(cells.weight)
    thin = totals**2 < (_FEWEST_CELL_ROWS - _ROUNDING) * cells.by_cell(cells.square)
    if totals[thin].sum() > (_MOST_IN_THIN_CELLS + _ROUNDING) * totals.sum():
        return f"too many rows lie in cells of fewer than {_FEWEST_CELL_ROWS} effective rows"
    rows = cells.by_class(cells.weight) ** 2 / cells.by_class(cells.square)
    fewest = np.minimum(rows, rows.sum() - rows)
    if alphas[fewest < _FEWEST_CLASS_ROWS - _ROUNDING].sum() > _MOST_ON_RARE_CLASSES + _ROUNDING:
        return f"it rests on a class of fewer than {_FEWEST_CLASS_ROWS} effective rows"
    return None


def _variance(measures: Measures, influence: Floats) -> float:
    cells, units = measures.counts, measures.units
    centred = (influence - np.average(influence, weights=cells.weight))[:, None]
    variance = cells.square @ centred**2
    return float((units.variances(units.weight @ centred, variance) if units else variance)[0])


def _by_class(measures: Measures) -> UnitSums | None:
    if (units := measures.units) is None:
        return None
    cells = measures.counts
    return replace(units, weight=sum_columns(units.weight, cells.states.klass, cells.classes))


def _inflated(cells: Cells, units: UnitSums | None) -> Cells:
    """The cells, with squares that are larger by the design effect on each cell's shares."""
    if units is None:
        return cells
    cell, share = cells.states.cell, within_cell(cells)
    rows = sum_columns(units.weight, cell, len(cells))
    independent = _share_variances(cells)
    variances = cells.by_cell(units.variances(units.weight - rows[:, cell] * share, independent))
    thinness = cells.by_cell(cells.square) / cells.by_cell(cells.weight) ** 2
    shown = units.shown(rows, thinness)
    expected = cells.by_cell(independent) * shown / np.maximum(1 - thinness, _ROUNDING)
    # A cell that lies in one group shows none of its noise, and may be worth only one row.
    effects = np.where(shown > _ROUNDING, variances / np.maximum(expected, 1e-300), 1 / thinness)
    effects = np.where(cells.by_cell(independent) > 0, np.maximum(effects, _ROUNDING), 1.0)
    return replace(cells, square=cells.square * effects[cell])


def _share_variances(cells: Cells) -> Floats:
    """For each state, the variance of its weight about its share of the cell."""
    share = within_cell(cells)
    others = cells.by_cell(cells.square)[cells.states.cell] - cells.square
    return cells.square * (1 - share) ** 2 + others * share**2


def _share_noise(cells: Cells, units: UnitSums | None, scales: Floats) -> Floats:
    """For each cell, its weight times the scaled variances of its class shares."""
    residuals = _share_variances(_inflated(cells, units))
    return cells.by_cell(scales[cells.states.klass] * residuals) / _shown_weight(cells)


def _shown_weight(cells: Cells) -> Floats:
    """Each cell's weight, less what estimating its shares takes."""
    totals, squares = cells.by_cell(cells.weight), cells.by_cell(cells.square)
    return np.maximum(totals - squares / totals, _ROUNDING * totals)


def _modes(cells: Cells) -> Ints:
    """Each cell's heaviest state. A tie goes to the class that is commoner overall."""
    overall = cells.by_class(cells.weight)[cells.states.klass]
    order = np.lexsort((-overall.round(9), -cells.weight.round(9), cells.states.cell))
    return order[cells.states.starts[:-1]]


def _ties(cells: Cells, modes: Ints) -> tuple[Floats, Floats]:
    """For each cell, the bias of its heaviest count, and the variance that close rivals add."""
    mode = modes[cells.states.cell]
    deviation = np.sqrt(cells.square + cells.square[mode])
    lead = (cells.weight[mode] - cells.weight) / deviation
    deviation[modes] = 0
    upset = ndtr(-lead)
    overshoot = np.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi) - lead * upset
    return cells.by_cell(deviation * overshoot), cells.by_cell(2 * upset * deviation**2)


def quantile(level: float, freedom: float) -> float:
    """How many standard errors an interval reaches to each side."""
    tail = (1 + level) / 2
    return float(ndtri(tail) if freedom == math.inf else stdtrit(freedom, tail))
