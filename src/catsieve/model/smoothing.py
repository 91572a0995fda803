"""The smooth part of a predictor: a multinomial logit on bins, fitted to cell counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import prod

import numpy as np

from catsieve.arrays import Codes, Floats, Ints, sum_rows
from catsieve.binning.rules import Cuts, Rule
from catsieve.model.kernels import scale_iteratively

# Priors are in rows: a factor moves little until its bin has about this many of the class.
_WEAKEST_PRIOR = 0.5
_SWEEPS = 30
_MOST_PAIR_FACTORS = 50_000
# A pair must miss the fit by this many standard deviations to get a term.
_CONVINCING = 2.0
_FEWEST_INTERVALS_TO_BLUR = 5


@dataclass(frozen=True, eq=False)
class Term:
    """Log-odds to add for the bins of one or two features: `effects[bin, ..., class]`."""

    features: tuple[int, ...]
    effects: Floats


@dataclass(frozen=True, eq=False)
class _Block:
    """Factors on the odds. `slots[bin, ...]` is the row of them that a cell uses."""

    features: tuple[int, ...]
    slots: Ints
    prior: float = _WEAKEST_PRIOR


class Logit:
    """The fit: each feature's effect, and those of the pairs that show an interaction."""

    def __init__(self, keys: Codes, counts: Floats, rules: Sequence[Rule]) -> None:
        self._keys, self._counts, self._rules = keys, counts, rules
        self._rows = counts.sum(1)
        self._base = (counts.sum(0) + 1e-9) / self._rows.sum()
        self._odds = np.tile(self._base, (len(keys), 1))
        self._factors: dict[_Block, Floats] = {}
        mains = [_Block((at,), np.arange(rule.size + 2)) for at, rule in enumerate(rules)]
        self._add([_Block(one.features, one.slots, prior) for one, prior, _ in self._misses(mains)])
        self._add(list(self._interactions()))

    def shares(self) -> Floats:
        """The fitted class shares of each cell."""
        shares: Floats = self._odds / self._odds.sum(1, keepdims=True)
        return shares

    def terms(self) -> tuple[Floats, tuple[Term, ...]]:
        """The intercept and the terms, moved so that a bin without rows has the average effect."""
        effects: dict[tuple[int, ...], Floats] = {}
        for block, factors in self._factors.items():
            effects[block.features] = effects.get(block.features, 0) + np.log(factors)[block.slots]
        intercept = np.log(self._base)
        for feature, bins in enumerate(self._keys.T):
            own = effects[feature,]
            rows = np.bincount(bins, self._rows, len(own))[:, None]
            average = (own * rows).sum(0) / rows.sum()
            intercept += average
            effects[feature,] = np.where(rows > 0, own - average, 0)
        return intercept, tuple(Term(*term) for term in effects.items())

    def _interactions(self) -> Iterator[_Block]:
        """The blocks for pairs. Neighbouring intervals also share blocks, which smooths them."""
        rules = self._rules
        pairs = [
            _Block(pair, _grid([np.arange(rules[one].size + 2) for one in pair]))
            for pair in combinations(range(len(rules)), 2)
            if prod(rules[one].size + 2 for one in pair) * len(self._base) <= _MOST_PAIR_FACTORS
        ]
        for pair, prior, evidence in self._misses(pairs):
            if evidence > _CONVINCING:
                grids = [pair.slots]
                if any(_can_blur(rules[one]) for one in pair.features):
                    grids += [
                        _grid([_blurred(rules[one], shift) for one in pair.features])
                        for shift in (0, 1)
                    ]
                yield from (_Block(pair.features, grid, prior * len(grids)) for grid in grids)

    def _misses(self, blocks: Sequence[_Block]) -> Iterator[tuple[_Block, float, float]]:
        """For each block, the prior that suits how far its margins miss the fit, and a z score."""
        shares, classes = self.shares(), len(self._base)
        expected = shares * self._rows[:, None]
        fields = np.hstack([self._counts - expected, expected * (1 - shares)])
        for block in blocks:
            misses, variances = np.hsplit(self._margin(block, fields), 2)
            damping = 1 / (variances + 2)  # so that margins of next to no rows do not dominate
            excess = max((damping * (misses**2 - variances)).sum(), 1e-9)
            deviation = np.sqrt(2 * ((damping * variances) ** 2).sum())
            prior = (damping * variances**2).sum() / excess * classes / (classes - 1)
            yield block, float(np.clip(prior, _WEAKEST_PRIOR, 1e4)), excess / (deviation + 1e-6)

    def _add(self, blocks: Sequence[_Block]) -> None:
        """Fit again with more blocks, from where the last fit ended."""
        if not blocks:
            return
        self._factors |= {one: np.ones((one.slots.max() + 1, len(self._base))) for one in blocks}
        blocks = list(self._factors)
        factors = np.concatenate(list(self._factors.values()))
        starts = np.cumsum([0, *map(len, self._factors.values())])
        slots = np.array([self._slots(block) for block in blocks]) + starts[:-1, None]
        observed = np.concatenate([self._margin(block, self._counts) for block in blocks])
        priors = np.array([block.prior for block in blocks])
        scale_iteratively(slots, starts, observed, priors, self._rows, _SWEEPS, factors, self._odds)
        self._factors = dict(zip(blocks, np.split(factors, starts[1:-1]), strict=True))

    def _slots(self, block: _Block) -> Ints:
        slots: Ints = block.slots[tuple(self._keys[:, block.features].T)]
        return slots

    def _margin(self, block: _Block, values: Floats) -> Floats:
        return sum_rows(self._slots(block), values, block.slots.max() + 1)


def _can_blur(rule: Rule) -> bool:
    return isinstance(rule, Cuts) and len(rule.edges) + 1 >= _FEWEST_INTERVALS_TO_BLUR


def _blurred(rule: Rule, shift: int) -> Ints:
    """A number for each bin, which intervals share two by two."""
    bins = np.arange(rule.size + 2)
    if _can_blur(rule):
        intervals = rule.size - len(getattr(rule, "special", ()))
        bins[:intervals] = (bins[:intervals] + shift) // 2
    return np.unique(bins, return_inverse=True)[1]


def _grid(numbers: Sequence[Ints]) -> Ints:
    first, second = numbers
    grid: Ints = np.add.outer(first * (second.max() + 1), second)
    return grid
