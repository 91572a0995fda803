"""How well some stand-ins explain a column, on all the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Codes, Floats, Ints
from catsieve.counting.counts import run_starts
from catsieve.counting.local import LocalCounter
from catsieve.measures.losses import beyond_chance, misses
from catsieve.reduction.evidence import are_copies, is_convincing, rule_evidence
from catsieve.reduction.redundancy.columns import Column, mid_ranks

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_EVIDENCE_BINS = 8  # rows of one cell have near ranks, not equal ones


@dataclass(frozen=True)
class Score:
    """Tau beyond chance, and whether the stand-ins give the column's value on every row."""

    tau: float
    is_exact: bool


class Scorer:
    """Scores sets among so many `columns`, every one of which a search could have chosen."""

    def __init__(self, counter: LocalCounter, columns: int, min_tau: float) -> None:
        self._counter, self._columns, self._min_tau = counter, columns, min_tau

    def score(self, column: Column, stand_ins: Sequence[Column]) -> Score | None:
        """The score on the rows where the column has a value, or None if it is too low or doubtful.

        Where a stand-in has a gap, nothing counts as explained.
        """
        views = [one.as_stand_in(len(stand_ins)) for one in stand_ins]
        given = self._counter.cells(views)
        table = self._counter.count(given, column.as_target)
        limits = [view.size - one.has_gaps for view, one in zip(views, stand_ins, strict=True)]
        answers = column.answers(column.as_target)
        is_answer = table.level < len(answers)
        used = is_answer & np.asarray((given.keys < limits).all(axis=1))[table.state]
        if not used.any():
            return None
        level, weight = table.level[used].astype(np.int64), table.weight[used]
        square, starts = table.square[used], run_starts(table.state[used])
        totals, squares = np.add.reduceat(weight, starts), np.add.reduceat(square, starts)
        tau = _tau(column.is_quantity, answers, level, weight, starts)

        rows = np.maximum((weight**2 / square).round(), 1)
        keys = given.keys[table.state[used][starts]]
        copies = self._copies if self._look_copied(np.add.reduceat(rows, starts), keys) else 1.0
        # On noise, each cell removes about one row's worth of the loss, and so does the mean.
        lone = table.square[is_answer].sum() / answers.sum()
        chance = copies * ((squares / totals).sum() - lone) / max(answers.sum() - lone, lone)
        [adjusted] = beyond_chance(np.array([tau]), np.array([np.clip(chance, 0, 1)]))
        if adjusted < self._min_tau - 1e-9:
            return None
        if _is_a_skip(column, answers, level, weight, table.state[used], 1 - self._min_tau):
            return None
        evidence = _evidence(column, answers, level, np.ceil(rows / copies), starts)
        if not is_convincing(evidence, len(views), self._columns - 1, math.log(self._columns)):
            return None
        is_exact = len(starts) == len(level) == is_answer.sum() and not column.is_quantity
        return Score(min(float(adjusted), 1.0), bool(is_exact))

    def _look_copied(self, rows: Floats, keys: Codes) -> bool:
        margins = [np.bincount(bins, rows).astype(np.float64) for bins in keys.T]
        return are_copies(float(rows @ (rows - 1)) / 2, len(rows), margins)

    @cached_property
    def _copies(self) -> float:
        """How many times a row occurs on average."""
        piece = self._counter.piece
        hashes = np.zeros(len(piece), np.uint64)
        for codes in piece.columns.arrays:
            hashes += codes
            hashes *= _ODD_MULTIPLIER
        hashes.sort()
        return self._counter.schema.rows.used / len(run_starts(hashes))


def _tau(is_quantity: bool, answers: Floats, level: Ints, weight: Floats, starts: Ints) -> float:
    """The share of the column's variance that lies between the cells."""
    totals, shares = np.add.reduceat(weight, starts), answers / answers.sum()
    if is_quantity:
        ranks = mid_ranks(answers) - 0.5
        between = (np.add.reduceat(weight * ranks[level], starts) ** 2 / totals).sum()
        return float(between / (answers @ ranks**2))
    squares = (np.add.reduceat(weight**2, starts) / totals).sum()
    between = squares - 2 * weight @ shares[level] + totals.sum() * (shares @ shares)
    return float(between / misses(answers, answers.sum()).sum())


def _is_a_skip(
    column: Column, answers: Floats, level: Ints, weight: Floats, cell: Codes, room: float
) -> bool:
    """Whether the cells know little but who has the commonest value, as with "not asked" or -1."""
    others, is_other = answers.copy(), level != answers.argmax()
    others[answers.argmax()] = 0
    if np.count_nonzero(others) < 2 or not is_other.any():
        return False
    starts = run_starts(cell[is_other])
    tau = _tau(column.is_quantity, others, level[is_other], weight[is_other], starts)
    rows = max(others.sum(), 2)
    [tau] = beyond_chance(np.array([tau]), np.array([min((len(starts) - 1) / (rows - 1), 1)]))
    spread = misses(others, others.sum()).sum() / others.sum()  # a few stray values are no answers
    return bool(tau < 0.5 and (1 - tau) * spread > room)


def _evidence(column: Column, answers: Floats, level: Ints, rows: Floats, starts: Ints) -> Floats:
    cell_rows, shares = np.add.reduceat(rows, starts), answers / answers.sum()
    if column.is_quantity:
        coarse = (column.ranks * _EVIDENCE_BINS).astype(np.int64)
        level, shares = coarse[level], np.bincount(coarse, shares).astype(np.float64)
        firsts = np.union1d(run_starts(level), starts)
        level, rows = level[firsts], np.add.reduceat(rows, firsts)
    return rule_evidence(cell_rows, level, rows, shares)
