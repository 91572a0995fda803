"""Which small sets of columns may stand in for which others, judged on samples of the rows.

Every set is tried, because the columns of a sum or a parity show nothing until all are there.
Most columns share one sample. One that is mostly blank, or mostly one value, would show too little
in it, and gets a sample of its own.
"""

import math
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from catsieve.arrays import Array, Codes, Flags, Floats, Ints
from catsieve.counting.counts import run_starts
from catsieve.counting.piece import Piece
from catsieve.reduction.redundancy import kernels
from catsieve.reduction.redundancy.columns import Column
from catsieve.runtime.threads import parallel_map

NEAREST_RELATIVES = 12

_MOST_SAMPLED = 2**14
_DRAWS_A_ROW = 4  # a small table's sample then has 98% of its rows
# A column gets its own sample if less than this share of rows has a value other than its commonest.
_RARE = 0.05
_COMMON_TO_RARE, _FEWEST_RARE = 8, 32
# A sample may understate a tau: a little because large cells pair first, and more by chance.
_BIAS, _MARGIN = 0.02, 0.13
# Passes of a set over a sample, for one size of set: a few seconds. Past it, only each column's
# nearest relatives are combined. One pass serves about `_COLUMNS_A_PASS` columns.
_MOST_PASSES, _COLUMNS_A_PASS = 2**21, 32
_SETS_A_TASK, _MOST_SETS_FOR_PATIENCE = 2**11, 2**13


class Screen:
    """Samples of some columns, which are numbered here by their place among those."""

    def __init__(
        self, piece: Piece, columns: Sequence[Column], min_tau: float, seed: int, threads: int
    ) -> None:
        self._count, self._threads = len(columns), threads
        random, room = np.random.default_rng(seed), 1 - min_tau + _BIAS
        usual = [at for at, column in enumerate(columns) if column.uncommon_share >= _RARE]
        rows = _draw(piece, None, _MOST_SAMPLED, random)
        self._samples = [_Sample(piece, columns, usual, rows, room)] if usual else []
        for at in sorted(set(range(len(columns))) - set(usual)):
            rows = _enriched(piece, columns[at], random)
            # A rare value that is out of place weighs up to twice as much here as in the table.
            self._samples.append(_Sample(piece, columns, [at], rows, 2 * room))

    def tries_all(self, size: int) -> bool:
        """Whether every set of so many columns can be tried."""
        passes = sum(math.ceil(len(one.targets) / _COLUMNS_A_PASS) for one in self._samples)
        fits = math.comb(self._count, size) * passes <= _MOST_PASSES
        return fits or size == 1 or self._count <= NEAREST_RELATIVES

    def rule_out(self, stand_in: int, column: int) -> None:
        """Try no more sets with this stand-in for this column: it is enough alone."""
        for sample in self._samples:
            sample.may_explain[stand_in, sample.targets == column] = False

    def candidates(self, size: int) -> dict[int, Ints]:
        """For each column, the sets of this size that may stand in for it, likeliest first."""
        every = _subsets(self._count, size) if self.tries_all(size) else None
        found: dict[int, Ints] = {}
        for sample in self._samples:
            sets = sample.sets_of_relatives(size) if every is None else every
            found |= sample.hopeful(sets, self._threads)
        return found


class _Sample:
    """Some rows, on which to explain the columns `targets` but for the share `room`."""

    def __init__(
        self, piece: Piece, columns: Sequence[Column], targets: list[int], rows: Ints, room: float
    ) -> None:
        self.targets, self._columns, self._room = np.array(targets), columns, room
        self._codes = [piece.columns.arrays[column.number][rows] for column in columns]
        self._values, self._stakes = np.empty((2, len(rows), len(targets)), np.float32)
        for place, at in enumerate(targets):
            self._values[:, place], self._stakes[:, place] = _values(columns[at], self._codes[at])
        # A gap explains nothing, so a stand-in must be there on nearly all of a column's rows.
        is_there = (self._bins(1) != kernels.ABSENT).astype(np.float32)
        both = is_there @ is_there[targets].T
        self.may_explain: Flags = both >= (1 - room - _MARGIN) * is_there[targets].sum(axis=1)
        self.may_explain[targets, range(len(targets))] = False
        self.may_explain[[column.is_identifier for column in columns]] = False

    def hopeful(self, sets: Ints, threads: int) -> dict[int, Ints]:
        """For each target, those of the sets that may stand in for it, likeliest first."""
        bins, is_patient = self._bins(sets.shape[1]), len(sets) <= _MOST_SETS_FOR_PATIENCE

        def screen(first: int) -> tuple[Ints, Ints, Array]:
            taus = self._taus(sets[first : first + _SETS_A_TASK], bins, self._room, is_patient)
            places, targets = np.nonzero(taus >= 1 - self._room - _MARGIN)
            return first + places, targets, taus[places, targets]

        found = parallel_map(screen, range(0, max(len(sets), 1), _SETS_A_TASK), threads)
        places, targets, taus = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((-taus, targets))
        starts = run_starts(targets[order])
        columns = self.targets[targets[order][starts]].tolist()
        return dict(zip(columns, np.split(sets[places[order]], starts[1:]), strict=False))

    def sets_of_relatives(self, size: int) -> Ints:
        """For each target, the sets among the columns that say most of it alone."""
        alone = self._taus(_subsets(len(self._columns), 1), self._bins(2), np.inf, True)
        nearest = np.argsort(-alone, axis=0, kind="stable")[:NEAREST_RELATIVES].T
        sets = nearest[:, _subsets(NEAREST_RELATIVES, size)].reshape(-1, size)
        return np.unique(np.sort(sets), axis=0)

    def _taus(self, sets: Ints, bins: Codes, room: float, is_patient: bool) -> Array:
        taus = np.full((len(sets), len(self.targets)), -np.inf, np.float32)
        targets = self._values, self._stakes, self.may_explain
        kernels.try_sets(sets, bins, *targets, room, is_patient, taus)
        return taus

    def _bins(self, size: int) -> Codes:
        """Each column's bins, as a stand-in in a set of this size."""
        bins = np.empty((len(self._columns), len(self._values)), np.uint32)
        for row, column, codes in zip(bins, self._columns, self._codes, strict=True):
            view = column.as_stand_in(size)
            row[:] = codes if view.lookup is None else view.lookup[codes]
            if column.has_gaps:
                row[row == view.size - 1] = kernels.ABSENT
        return bins


def _subsets(count: int, size: int) -> Ints:
    members = chain.from_iterable(combinations(range(count), size))
    return np.fromiter(members, np.int64).reshape(-1, size)


def _enriched(piece: Piece, column: Column, random: np.random.Generator) -> Ints:
    """Rows with the column's rarer values, and a few times as many with its commonest."""
    bins = piece.bins(column.as_target)
    answers = column.answers(column.as_target)
    is_common = bins == answers.argmax()
    rare = _draw(
        piece,
        np.flatnonzero(~is_common & (bins < len(answers))),
        _MOST_SAMPLED // _COMMON_TO_RARE,
        random,
    )
    most = _COMMON_TO_RARE * max(len(rare), _FEWEST_RARE)
    common = _draw(piece, np.flatnonzero(is_common), most, random)
    return random.permutation(np.concatenate([rare, common]))


def _draw(piece: Piece, among: Ints | None, most: int, random: np.random.Generator) -> Ints:
    """Rows drawn by weight, in random order. One comes twice only if it counts as several."""
    some = slice(None) if among is None else among
    counts = None if piece.counts is None else piece.counts[some]
    rows = len(piece.classes[some]) if counts is None else int(counts.sum())
    points = random.random(min(_DRAWS_A_ROW * rows, most))
    if piece.mass is None or not rows:
        row = units = (points * rows).astype(np.int64)
    else:
        mass = piece.mass[some]
        ends = mass.cumsum()
        row = units = np.searchsorted(ends, points * ends[-1])
        if counts is not None:
            within = (ends[row] - points * ends[-1]) / mass[row]
            units = (counts.cumsum()[row] - np.floor(within * counts[row])).astype(np.int64)
    row = row[np.sort(np.unique(units, return_index=True)[1])]
    return row if among is None else among[row]


def _values(column: Column, codes: Codes) -> tuple[Floats, Floats]:
    """Each row's label or rank, and its mean loss against another row. A gap has NaN for both."""
    view = column.as_target
    bins = codes if view.lookup is None else view.lookup[codes]
    rows = np.bincount(bins, minlength=view.size)[: view.size - column.has_gaps]
    shares = rows / max(rows.sum(), 1)
    if column.is_quantity:
        values = column.ranks
        squares = (values - shares @ values) ** 2
        stakes = squares + shares @ squares
    else:
        values, stakes = np.arange(len(shares), dtype=np.float64), 1 - shares
    return np.append(values, np.nan)[bins], np.append(stakes, np.nan)[bins]
