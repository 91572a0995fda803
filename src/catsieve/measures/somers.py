"""Somers' D: whether the target tends to rise with an ordered predictor, or to fall."""

from catsieve.arrays import Flags, Floats
from catsieve.counting.counts import Cells


def somers_d(cells: Cells, is_ranked: Flags) -> tuple[float, Floats]:
    """D of the classes given the cells, where `is_ranked[cell, class]`; and each state's influence.

    Of the pairs of rows in different cells, it is the share in which the later cell has the later
    class, less the share in which it has the earlier one.
    """
    table = cells.dense(cells.weight) * is_ranked
    agreement = _before_less_after(_before_less_after(table).T).T
    others = table.sum() - table.sum(1, keepdims=True)
    pairs = (table * others).sum()
    value = float((table * agreement).sum() / pairs)
    influence = 2 * (agreement - value * others) / pairs * is_ranked
    return value, influence[cells.states.cell, cells.states.klass]


def _before_less_after(table: Floats) -> Floats:
    balance: Floats = 2 * table.cumsum(0) - table - table.sum(0)
    return balance
