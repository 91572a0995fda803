"""A set of columns that can all go, because each is explained by columns that stay."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from catsieve.arrays import Ints
from catsieve.coding.columns.codes import MOST_INTEGER_CODES
from catsieve.counting.counts import Tables
from catsieve.counting.local import LocalCounter
from catsieve.reduction.counting.twins import twin_columns
from catsieve.reduction.redundancy.columns import Column
from catsieve.reduction.redundancy.scoring import Score, Scorer
from catsieve.reduction.redundancy.screen import Screen

MOST_STAND_INS = 3

# A column just short of being explained makes every larger set promising too. So of each size
# only the likeliest are scored: all that this many visits to rows allow, and at least a few.
_ROWS_SCORED, _FEWEST_SCORED = 2**21, 4

_Set = tuple[int, ...]


@dataclass(frozen=True)
class Redundant:
    """The groups of twins, and each column to drop with its stand-ins and their score.

    Every set of up to `exhaustive` columns was tried.
    """

    twins: list[list[int]]
    drop: dict[int, tuple[list[int], Score]]
    exhaustive: int


def find_redundant(counter: LocalCounter, min_tau: float, seed: int) -> Redundant:
    """Twins first, of which only the first goes on; then the columns that others explain."""
    columns = _columns(counter)
    twins = _twins(counter, columns)
    first_twin = {other: first for first, *others in twins for other in others}
    tried = [one for one in columns if one.number not in first_twin and one.coding.size > 1]
    drop, exhaustive = {}, MOST_STAND_INS
    if len(tried) > 1:
        search = _Search(counter, tried, min_tau, seed)
        drop, exhaustive = search.drop(), search.exhaustive
    for other, first in first_twin.items():
        drop[other] = drop.get(first, ([first], Score(1.0, is_exact=True)))
    return Redundant(twins, dict(sorted(drop.items())), exhaustive)


def _columns(counter: LocalCounter) -> list[Column]:
    schema = counter.schema

    def describe(tables: Tables) -> list[Column]:
        columns = []
        for table in tables.each():
            number = int(table.columns[0])
            coding = schema.codings[number]
            weights = np.bincount(table.level, table.weight, coding.size).astype(np.float64)
            columns.append(Column(number, schema.names[number], coding, weights, schema.rows.used))
        return columns

    batches = counter.scan(counter.root, np.arange(len(schema.names)), describe)
    return [column for batch in batches for column in batch]


def _twins(counter: LocalCounter, columns: list[Column]) -> list[list[int]]:
    piece, twins = counter.piece, []
    for group in twin_columns(piece):
        first = columns[group[0]]
        rows = np.bincount(piece.columns.arrays[first.number], piece.counts)
        # Columns in which only one value repeats match by coincidence, or by a shared skip.
        repeated = np.count_nonzero(rows[: len(rows) - first.has_gaps] > 1)
        if repeated > 1 and len(exact := [one for one in group if columns[one].is_exact]) > 1:
            twins.append(exact)
    return twins


class _Search:
    """Columns are numbered by their place in `columns`. A set is scored only if it could matter."""

    def __init__(
        self, counter: LocalCounter, columns: list[Column], min_tau: float, seed: int
    ) -> None:
        self._columns, self._scorer = columns, Scorer(counter, len(columns), min_tau)
        self._score = cache(self._score_anew)
        self._options: dict[int, list[Ints]] = defaultdict(list)
        self._most_scored = max(_ROWS_SCORED // len(counter.piece), _FEWEST_SCORED)
        screen = Screen(counter.piece, columns, min_tau, seed, counter.threads)
        for size in range(1, MOST_STAND_INS + 1):
            for column, sets in screen.candidates(size).items():
                self._options[column].append(sets)
                for one in sets[: self._most_scored, 0].tolist() if size == 1 else ():
                    if self._score(column, (one,)):
                        screen.rule_out(one, column)
        self.exhaustive = sum(map(screen.tries_all, range(1, MOST_STAND_INS + 1)))

    def drop(self) -> dict[int, tuple[list[int], Score]]:
        """Drop each column in turn, unless that would leave it or an earlier one unexplained."""
        best = {column: self._best(column, set()) for column in sorted(self._options)}
        explained = {column: one for column, one in best.items() if one}
        dropped: dict[int, _Set] = {}
        for column in sorted(explained, key=lambda one: self._priority(one, explained[one])):
            gone = {*dropped, column}
            affected = [column, *(other for other, one in dropped.items() if column in one)]
            mended = {other: self._best(other, gone) for other in affected}
            if all(mended.values()):
                dropped |= mended
        numbers = [column.number for column in self._columns]
        return {
            numbers[column]: ([numbers[one] for one in stand_ins], score)
            for column, stand_ins in dropped.items()
            if (score := self._score(column, stand_ins))
        }

    def _priority(self, column: int, stand_ins: _Set) -> tuple[int, int, int]:
        """A recode goes before its source, and derived columns tend to come late in a table."""
        levels = min(self._columns[column].levels, MOST_INTEGER_CODES + 1)
        return len(stand_ins), levels if len(stand_ins) == 1 else 0, -column

    def _best(self, column: int, gone: set[int]) -> _Set:
        """The fewest stand-ins that are left, and of those the best; or none."""
        for options in self._options[column]:
            left = options[~np.isin(options, list(gone)).any(axis=1)]
            sets = map(tuple, left[: self._most_scored].tolist())
            scores = {one: score for one in sets if (score := self._score(column, one))}
            if scores:
                return min(scores, key=lambda one: (-round(scores[one].tau, 9), one))
        return ()

    def _score_anew(self, column: int, stand_ins: _Set) -> Score | None:
        return self._scorer.score(self._columns[column], [self._columns[at] for at in stand_ins])
