"""One measure for every pair of columns, in both directions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Codes, Flags, Floats
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.pairs.tiles import PairTables
from catsieve.measures import pair_kernels
from catsieve.measures.gains.kernels import THIN_CELL_BIAS
from catsieve.measures.losses import beyond_chance, bits


def pair_matrix(counter: Counter, views: Sequence[View], measure: str, dropped: Flags) -> Floats:
    """At [i, j], how well view i explains view j. NaN is undefined.

    A `dropped` view's last bin is left out of each of its pairs.
    """
    matrix = np.empty((len(views), len(views)))
    drops = dropped.any()

    def score(tables: PairTables) -> None:
        if drops:
            _empty_last_bins(tables, dropped)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = MEASURES[measure](tables)
        firsts, seconds = tables.first.columns, tables.second.columns
        pair_kernels.place_both(values.reshape(2, len(firsts), -1), firsts, seconds, matrix)

    counter.pairs(views, score, squares=counter.schema.weighted and measure == "tau_adjusted")
    return matrix


def _empty_last_bins(tables: PairTables, dropped: Flags) -> None:
    first, second = tables.first, tables.second
    in_first = np.repeat(dropped[first.columns], len(second.columns))
    in_second = np.tile(dropped[second.columns], len(first.columns))
    for counts in (tables.weight, tables.square):
        if counts is not None:
            counts[tables.first_level == first.size - 1] *= ~in_first
            counts[tables.second_level == second.size - 1] *= ~in_second


@dataclass(frozen=True)
class _Side:
    """One of the two columns of each table. Arrays have tables along their last axis."""

    level: Codes
    size: int
    weight: Floats

    def fold(self, values: Floats, largest: bool = False) -> Floats:
        out = np.zeros((self.size, values.shape[1]))
        pair_kernels.fold_by_level(self.level, values, largest, out)
        return out

    @cached_property
    def margin(self) -> Floats:
        return self.fold(self.weight)

    @cached_property
    def total(self) -> Floats:
        return _sum(self.margin)

    @cached_property
    def occupied(self) -> Floats:
        return _sum(np.sign(self.margin))


def _sides(tables: PairTables) -> tuple[_Side, _Side]:
    return (
        _Side(tables.first_level, tables.first.size, tables.weight),
        _Side(tables.second_level, tables.second.size, tables.weight),
    )


def _taus(tables: PairTables) -> tuple[Floats, Floats]:
    tau, chance = np.empty((2, 2, tables.weight.shape[1]))
    sizes = tables.first.size, tables.second.size
    pair_kernels.both_taus(
        tables.first_level, tables.second_level, *sizes, tables.weight, tau, chance
    )
    return tau, chance


def _tau_adjusted(tables: PairTables) -> Floats:
    tau, chance = _taus(tables)
    if (square := tables.square) is not None:
        first, second = _sides(tables)
        chance[0] = _weighted_chance(first, second, square)
        chance[1] = _weighted_chance(second, first, square)
    return beyond_chance(tau, chance)


def _weighted_chance(predictor: _Side, target: _Side, square: Floats) -> Floats:
    """The mean that `score_splits` gives a split of the root, as a share of the error."""
    total = predictor.total
    share = target.margin / total
    agreement, thinness = _sum(share**2), _sum(square) / total**2
    shown = np.maximum(1 - 2 * _ratio(square, target.weight) / total + thinness, 1e-12)
    noise = predictor.fold(square * (1 + agreement - 2 * share)[target.level] / shown)
    mean = _sum(_ratio(noise, predictor.margin) * (1 - predictor.margin / total))
    return mean * (1 + THIN_CELL_BIAS * thinness) / (total * (1 - agreement))


def _lambda(tables: PairTables) -> Floats:
    def explained(predictor: _Side, target: _Side) -> Floats:
        error = _sum(predictor.margin - predictor.fold(tables.weight, largest=True))
        share = np.maximum(1 - error / (target.total - target.margin.max(axis=0)), 0)
        return np.where(target.occupied > 1, share * (predictor.occupied > 1), np.nan)

    first, second = _sides(tables)
    return np.stack([explained(first, second), explained(second, first)])


def _information(tables: PairTables) -> tuple[Floats, Floats]:
    """Mutual information twice over, and the entropies of the second and of the first column."""
    first, second = _sides(tables)
    entropies = np.stack([_entropy(side.margin, side.total) for side in (second, first)])
    shared = _sum(entropies) - _entropy(tables.weight, first.total)
    shared = np.clip(shared, 0, entropies.min(axis=0))
    return np.stack([shared, shared]), entropies


def _theil_u(tables: PairTables) -> Floats:
    shared, entropies = _information(tables)
    return shared / entropies


def _rho(tables: PairTables) -> Floats:
    shared, entropies = _information(tables)
    rho: Floats = shared / np.sqrt(entropies[0] * entropies[1])
    return rho


def _cramers_v(tables: PairTables) -> Floats:
    first, second = _sides(tables)
    expected = first.margin[first.level] * second.margin[second.level]
    mean_square = _sum(_ratio(tables.weight**2, expected)) - 1
    most = np.minimum(first.occupied, second.occupied) - 1
    value = np.where(most > 0, np.sqrt(np.clip(mean_square / most, 0, 1)), np.nan)
    return np.stack([value, value])


def _entropy(weight: Floats, total: Floats) -> Floats:
    return _sum(bits(weight, total)) / total


def _sum(values: Floats) -> Floats:
    sums: Floats = values.sum(axis=0)
    return sums


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """0 for a level or an entry without rows."""
    return np.where(bottom > 0, top / bottom, 0.0)


MEASURES: dict[str, Callable[[PairTables], Floats]] = {
    "tau_adjusted": _tau_adjusted,
    "tau": lambda tables: _taus(tables)[0],
    "lambda_": _lambda,
    "theil_u": _theil_u,
    "mutual_information": lambda tables: _information(tables)[0],
    "rho": _rho,
    "cramers_v": _cramers_v,
}
SYMMETRIC = ("mutual_information", "rho", "cramers_v")
