"""Class probabilities from bins: a cell's own counts, shrunk toward a smooth fit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.binning.rules import Rule
from catsieve.counting.counts import Cells
from catsieve.model.smoothing import Logit, Term

# Probabilities this close are equal, so that Python and SQL, which round differently, agree.
TIE = 1e-12

_STRENGTHS = 2.0 ** np.arange(-3, 13)


@dataclass(frozen=True, eq=False)
class Predictor:
    """Predicts `(counts + strength * smooth) / (rows + strength)` from a row's cell.

    `smooth` is the softmax of `intercept` plus the terms. Cell c has the bins `keys[c]` and the
    class counts `counts[c]`; any other cell has none, so it gets the smooth fit alone. A bin that
    held no rows in fitting adds its feature's average effect, which is 0.
    """

    intercept: Floats
    terms: tuple[Term, ...]
    keys: Codes
    counts: Floats
    strength: float

    @classmethod
    def fit(cls, cells: Cells, rules: Sequence[Rule], keep_cells: bool = True) -> Predictor:
        """Fit to the cells that the rules make.

        Cells that are too thin to trust are close to being the rows, and need not be kept.
        """
        counts = cells.dense(cells.weight)
        logit = Logit(cells.keys, counts, rules)
        if not keep_cells:
            return cls(*logit.terms(), cells.keys[:0].copy(), counts[:0].copy(), 1.0)
        return cls(*logit.terms(), cells.keys, counts, _best_strength(cells, logit.shares()))

    def probabilities(self, bins: Codes) -> Floats:
        """The probability of each class, for rows of bins."""
        distinct, places = distinct_rows(np.concatenate([self.keys, bins]))
        counts = np.zeros((len(distinct), len(self.intercept)))
        counts[places[: len(self.keys)]] = self.counts
        blend = counts + self.strength * self._smooth(distinct)
        blend /= blend.sum(1, keepdims=True)
        return blend.take(places[len(self.keys) :], axis=0)

    def _smooth(self, bins: Codes) -> Floats:
        logits = np.tile(self.intercept, (len(bins), 1))
        for term in self.terms:
            logits += term.effects[tuple(bins[:, feature] for feature in term.features)]
        odds: Floats = np.exp(logits - logits.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        return odds


def _best_strength(cells: Cells, smooth: Floats) -> float:
    """The strength with the least Brier score when each row is left out of its own cell."""
    cell, klass = cells.states.cell, cells.states.klass
    own = cells.square / np.maximum(cells.weight, 1e-300)  # the weight of a typical row
    count, mine = cells.weight - own, smooth[cell, klass]
    rows = cells.by_cell(cells.weight)[cell] - own
    count_squares = cells.by_cell(cells.weight**2)[cell] - cells.weight**2 + count**2
    products = cells.by_cell(cells.weight * mine)[cell] - own * mine
    smooth_squares = (smooth**2).sum(1)[cell]

    def loss(strength: float) -> float:
        squares = count_squares + 2 * strength * products + strength**2 * smooth_squares
        total = rows + strength
        return float(
            (cells.weight * (squares / total**2 - 2 * (count + strength * mine) / total)).sum()
        )

    return float(min(_STRENGTHS, key=loss))


def distinct_rows(bins: Codes) -> tuple[Codes, Ints]:
    """The different rows of bins, and the place of each row among them."""
    places, count = np.zeros(len(bins), np.int64), 1
    for column in bins.T:
        size = int(column.max(initial=0)) + 1
        if count * size > 4 * len(bins):
            places, count = _renumbered(places, count)
        places, count = places * size + column, count * size
    places, count = _renumbered(places, count)
    examples = np.empty(count, np.int64)
    examples[places] = np.arange(len(bins))
    return bins[examples], places


def _renumbered(keys: Ints, count: int) -> tuple[Ints, int]:
    """Keys below `count`, numbered without gaps, and how many there are."""
    if count > 32 * len(keys):
        distinct, places = np.unique(keys, return_inverse=True)
        return places, len(distinct)
    occurs = np.zeros(count, bool)
    occurs[keys] = True
    return np.cumsum(occurs)[keys] - 1, int(occurs.sum())
