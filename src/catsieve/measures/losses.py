"""What is lost in guessing a class from a cell, and the share of it that cells remove.

| Loss           | The guess                          | The share removed |
|----------------|------------------------------------|-------------------|
| `misses`       | drawn from the cell's class shares | tau               |
| `modal_errors` | the cell's commonest class         | lambda            |
| `bits`         | the shares themselves, as a code   | Theil's U         |

Weights have an entry for each class of each cell along their last axis, and `starts` says where
each cell's entries begin.
"""

from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints, sum_rows
from catsieve.counting.counts import Cells

_TINY = np.finfo(np.float64).tiny
# As cells near rows, chance leaves almost no error, and a share of that rests on a few rows.
# Holding the divisor here sends an identifier to 0, and keeps the mean on noise at 0.
_LEAST_ROOM = 0.5


def misses(weight: Floats, total: Any) -> Floats:
    """How much of each class is guessed wrong, in cells of these total weights."""
    wrong: Floats = weight * (1 - weight / np.maximum(total, _TINY))
    return wrong


def bits(weight: Floats, total: Any) -> Floats:
    """The length of each class's code times its weight, in cells of these total weights."""
    terms: Floats = np.maximum(weight / total, _TINY)
    np.log2(terms, out=terms)
    terms *= weight
    return np.subtract(0, terms, out=terms)  # negating would give a certain class -0


def modal_errors(weight: Floats, starts: Ints) -> Floats:
    """The weight outside each cell's commonest class."""
    errors: Floats = np.add.reduceat(weight, starts) - np.maximum.reduceat(weight, starts)
    return errors


def cell_losses(measure: str, weight: Floats, starts: Ints) -> Floats:
    """Each cell's loss under "tau", "lambda" or "entropy"."""
    if measure == "lambda":
        return modal_errors(weight, starts)
    loss = misses if measure == "tau" else bits
    return np.add.reduceat(loss(weight, _cell_totals(weight, starts)), starts)


def total_loss(measure: str, cells: Cells) -> float:
    """The sum of the cells' losses."""
    return float(cell_losses(measure, cells.weight, cells.states.starts[:-1]).sum())


def class_misses(cells: Cells, weight: Floats) -> tuple[Floats, Floats]:
    """Each class's misses and its total, under one or several rows of weights for the states."""
    wrong = misses(weight, _cell_totals(weight, cells.states.starts[:-1]))

    def by_class(values: Floats) -> Floats:
        sums = sum_rows(cells.states.klass, np.atleast_2d(values).T, cells.classes)
        return sums.T.reshape(*values.shape[:-1], cells.classes)

    return by_class(wrong), by_class(weight)


def thetas(wrong: Floats, totals: Floats) -> Floats:
    """For each class, the share of its misses in one cell of all rows that are avoided."""
    return 1 - wrong / misses(totals, totals.sum(axis=-1, keepdims=True))


def table_tau(counts: Floats, is_ordered: bool = False) -> float:
    """Goodman and Kruskal's tau of a matrix of cells by classes, or that of the classes' order."""
    rows = counts.sum(axis=1, keepdims=True)
    counts = counts.cumsum(axis=1) if is_ordered else counts
    whole = misses(counts.sum(axis=0), rows.sum())
    return max(1 - float(misses(counts, rows).sum() / whole.sum()), 0.0)


def beyond_chance(share: Floats, chance: Floats) -> Floats:
    """The share beyond chance, as a share of the room that chance leaves."""
    adjusted: Floats = share - chance
    adjusted /= np.maximum(1 - chance, _LEAST_ROOM)
    return adjusted


def _cell_totals(weight: Floats, starts: Ints) -> Floats:
    lengths = np.diff(starts, append=weight.shape[-1])
    return np.repeat(np.add.reduceat(weight, starts, axis=-1), lengths, axis=-1)
