"""Patterns and cells of a table that is held in this process."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.coding.schema import bytes_in
from catsieve.counting.counts import run_starts
from catsieve.counting.local import LocalCounter
from catsieve.counting.piece import Piece
from catsieve.reduction.counting import kernels
from catsieve.reduction.counting.bit_fields import WORD_BITS, BitFields
from catsieve.reduction.counting.outcomes import number_mixes
from catsieve.reduction.counting.seam import Formula, Impurity, Patterns, UnsettledCells
from catsieve.reduction.counting.twins import twin_columns
from catsieve.runtime.threads import parallel_map
from catsieve.runtime.workers import Answer

# Tasks do not depend on the thread count, so that sums of weights round alike with any.
_ROWS_IN_A_TASK, _ROWS_IN_A_SPLIT = 2**13, 2**17
_ROWS_WORTH_THREADS = 2**10
# Larger cells, split by more bits, may need a hash table that does not fit in cache.
_ROWS_WORTH_SORTING, _BITS_WORTH_SORTING = 2**14, 20


class LocalPatterns(Patterns):
    """Keeps one row for each class of each pattern, sorted by pattern and then by class.

    They are the rows `examples` of `piece`. Pattern p has `starts[p]` up to `starts[p + 1]`.
    Each stands for so many `rows` of the table, which have these `weights` together.
    """

    def __init__(self, counter: LocalCounter) -> None:
        self.piece = piece = counter.piece
        self.threads = counter.threads
        self.fields = BitFields(counter.schema.sizes)
        words = self.fields.pack(piece.columns.arrays, len(piece))
        self.examples, self.weights, self.rows, self.starts = _distinct_rows(piece, words)
        self.words = np.empty((len(words), len(self.examples)), np.uint64)
        for first in range(0, len(self.examples), _ROWS_IN_A_TASK):  # `take` widens its indices
            some = slice(first, first + _ROWS_IN_A_TASK)
            self.words[:, some] = words.take(self.examples[some], axis=1)
        del words
        self.classes, self.count = piece.classes[self.examples], len(self.starts) - 1
        # Patterns of several rows come last, so in most tables few follow the first mixed one.
        self._first_mixed = bisect_left(
            range(self.count), True, key=lambda at: self.starts[at + 1] > at + 1
        )
        self.mixed = int(np.count_nonzero(np.diff(self.starts[self._first_mixed :]) > 1))
        self.outcomes = (
            self._outcomes() if counter.schema.target else np.arange(self.count, dtype=np.uint32)
        )
        self._floors: dict[Impurity, Floats] = {}

    def _outcomes(self) -> Codes:
        """A pure pattern's outcome is its class, and each mix has a number after the classes."""
        if not self.mixed:
            return self.classes
        starts, outcomes = self.starts[self._first_mixed :], self.classes.copy()
        rest, sizes = slice(starts[0], None), np.diff(starts)
        whole = self.piece.weights is None and bool(self.weights.max() < 2**53)
        classes = self.classes[rest].astype(np.int64)
        mixes = number_mixes(starts - starts[0], classes, self.weights[rest], whole=whole)
        is_mixed = np.repeat(sizes > 1, sizes)
        outcomes[rest] = np.where(is_mixed, np.repeat(mixes, sizes) + outcomes.max() + 1, classes)
        return outcomes

    @property
    def root(self) -> UnsettledCells:
        return LocalCells(self, *self._root)

    @cached_property
    def _root(self) -> tuple[Codes, Ints]:
        if self.outcomes.min() == self.outcomes.max():
            return np.zeros(0, np.uint32), np.zeros(1, np.int64)
        by_class = np.empty(len(self.classes), np.uint32)
        kernels.sort_by_class(self.classes, np.zeros(self.classes.max() + 2, np.int64), by_class)
        return by_class, np.array([0, len(by_class)])

    def impurity(self, impurity: Impurity) -> float:
        return float(self.floors(impurity).sum())

    def __sizeof__(self) -> int:
        own = self.words, self.examples, self.classes, self.weights, self.starts, self.outcomes
        return self.piece.__sizeof__() + bytes_in(*own)

    def each(
        self, step: Callable[[Any], Answer], whole: Sequence[int] | None = None
    ) -> list[Answer]:
        return [step(self)]

    def codes(self, column: int, rows: Ints | slice = slice(None)) -> Codes:
        """A column's codes."""
        return self.fields.unpack(self.words, column, rows)

    def shared_cells(self, columns: Sequence[int], once: bool) -> tuple[Ints, Ints]:
        """The rows here whose cell stands for several of the table's, and their cells' numbers.

        With `once`, each row here counts as one.
        """
        rows, starts = _equal_rows(self.words, self.fields.masks(columns))
        is_repeated = np.zeros(len(self.rows), bool) if once else self.rows > 1
        is_repeated[rows] = False
        lone = np.flatnonzero(is_repeated)
        sizes = np.append(np.diff(starts), np.ones(len(lone), np.int64))
        return np.append(rows, lone), np.repeat(np.arange(len(sizes)), sizes)

    def twins(self) -> list[list[int]]:
        return twin_columns(self.piece)

    def floors(self, impurity: Impurity) -> Floats:
        """Each pattern's impurity, at its first row, for the last rows. The others have none."""
        if impurity not in self._floors:
            is_of_classes = impurity.formula in (Formula.GINI, Formula.CLASS_ENTROPY)
            starts = self.starts[self._first_mixed if is_of_classes else 0 :]
            floors = np.zeros(starts[-1] - starts[0])
            floors[starts[:-1] - starts[0]] = impurities(
                impurity, self.classes, self.weights, starts
            )
            self._floors[impurity] = floors
        return self._floors[impurity]


class LocalCells(UnsettledCells):
    """Cell c has the rows `rows[starts[c] : starts[c + 1]]` of its patterns, sorted by class."""

    def __init__(self, patterns: LocalPatterns, rows: Codes, starts: Ints) -> None:
        self._patterns, self._rows, self._starts = patterns, rows, starts

    @property
    def count(self) -> int:
        return len(self._starts) - 1

    def refine(self, columns: Sequence[int]) -> UnsettledCells:
        if not len(columns) or not self.count:
            return self
        patterns, masks = self._patterns, self._patterns.fields.masks(columns)

        def split(starts: Ints) -> tuple[Codes, Ints]:
            rows = self._rows[starts[0] : starts[-1]]
            return _split(patterns.words, masks, patterns.outcomes, rows, starts - starts[0])

        if len(self._rows) <= _ROWS_IN_A_SPLIT:
            return LocalCells(patterns, *split(self._starts))
        parts = parallel_map(split, self._runs(_ROWS_IN_A_SPLIT), patterns.threads)
        first = 0
        for rows, starts in parts:
            starts += first
            first += len(rows)
        borders = np.concatenate([*(starts[:-1] for _, starts in parts), [first]])
        return LocalCells(patterns, np.concatenate([rows for rows, _ in parts]), borders)

    def excess(self, impurity: Impurity) -> float:
        patterns, rows = self._patterns, self._rows
        cells = impurities(impurity, patterns.classes, patterns.weights, self._starts, rows)
        floors = patterns.floors(impurity)
        first = len(patterns.classes) - len(floors)
        return float(cells.sum() - floors[rows[rows >= first] - first].sum())

    def gains(self, columns: Ints, impurity: Impurity) -> tuple[Floats, Ints]:
        patterns, fields = self._patterns, self._patterns.fields
        runs = self._runs(_ROWS_IN_A_TASK)
        shape = len(runs), len(fields.slots), WORD_BITS
        gains, added = np.zeros(shape), np.zeros(shape, np.int64)
        terms = int(impurity.formula), impurity.scales, patterns.classes, patterns.weights

        def count(task: tuple[tuple[int, int], int]) -> None:
            (word, mask), run = task
            kernels.split_gains(
                *terms,
                self._rows,
                runs[run],
                patterns.words[word],
                np.uint64(mask),
                fields.layout[word],
                fields.slots[word],
                gains[run, word],
                added[run, word],
            )

        tasks = list(product(fields.masks(columns.tolist()), range(len(runs))))
        parallel_map(count, tasks, patterns.threads if len(self._rows) > _ROWS_WORTH_THREADS else 1)
        places = fields.word[columns], fields.shift[columns]
        return gains.sum(axis=0)[places], added.sum(axis=0)[places]

    def _runs(self, rows: int) -> list[Ints]:
        """The `starts` of runs of whole cells, of about so many rows."""
        firsts = np.searchsorted(self._starts, np.arange(0, len(self._rows), rows))
        borders = dict.fromkeys([*firsts.tolist(), self.count])
        return [self._starts[first : last + 1] for first, last in pairwise(borders)]


def impurities(
    impurity: Impurity, classes: Array, weights: Floats, starts: Ints, rows: Codes | None = None
) -> Floats:
    """The impurity of each cell, which is a run of `rows` or, by default, of all the entries."""
    out, classes = np.empty(len(starts) - 1), classes.astype(np.uint32, copy=False)
    rows = np.arange(len(weights), dtype=np.uint32) if rows is None else rows
    formula = int(impurity.formula)
    kernels.cell_impurities(formula, impurity.scales, classes, weights, rows, starts, out)
    return out


def _split(
    words: Codes, masks: list[tuple[int, int]], outcomes: Codes, rows: Codes, starts: Ints
) -> tuple[Codes, Ints]:
    """The unsettled cells that are left when cells are split by the masks of some words."""
    width = sum(mask.bit_count() for _, mask in masks)
    if len(rows) >= _ROWS_WORTH_SORTING * (len(starts) - 1) > 0 and width >= _BITS_WORTH_SORTING:
        rows, starts = _split_by_hash(words, masks, rows, starts)
    for word, mask in masks:
        if not len(rows):
            break
        left, borders = np.empty(len(rows) + 1, np.uint32), np.empty(len(rows) // 2 + 1, np.int64)
        bits = np.uint64(mask)
        cells = kernels.split_cells(words[word], bits, outcomes, rows, starts, left, borders)
        rows, starts = left[: borders[cells]], borders[: cells + 1]
    return rows, starts


def _split_by_hash(
    words: Codes, masks: list[tuple[int, int]], rows: Codes, starts: Ints
) -> tuple[Codes, Ints]:
    """A first, rough split of cells that are too large for a hash table in cache, by sorting.

    Rows that are left alone are dropped. A collision only leaves more for the exact split to do.
    """
    keys, place_bits = np.empty(len(rows), np.uint64), np.uint64(len(rows).bit_length())
    by_word = np.array([dict(masks).get(word, 0) for word in range(len(words))], np.uint64)
    kernels.hash_cells(words, by_word, rows, starts, place_bits, keys)
    keys.sort()
    left, borders = np.empty(len(rows), np.uint32), np.empty(len(rows) // 2 + 1, np.int64)
    cells = kernels.shared_keys(keys, place_bits, rows, left, borders)
    return left[: borders[cells]], borders[: cells + 1]


def _distinct_rows(piece: Piece, words: Codes) -> tuple[Codes, Floats, Floats, Ints]:
    """A row for each class of each pattern, its weight and rows, and where each pattern starts."""
    repeats, starts = _equal_rows(words, [(word, 2**WORD_BITS - 1) for word in range(len(words))])
    is_alone = np.ones(len(piece), bool)
    is_alone[repeats] = False
    alone = np.arange(len(piece), dtype=np.uint32)[is_alone]
    # Only the rows that repeat need sorting by class, and summing.
    classes = int(piece.classes.max()) + 1
    keys = np.repeat(np.arange(len(starts) - 1) * classes, np.diff(starts))
    keys += piece.classes[repeats]
    repeats = repeats[np.argsort(keys, kind="stable")]
    keys.sort()
    firsts = run_starts(keys)
    starts = np.append(run_starts(keys[firsts] // classes), len(firsts))
    del keys

    def sums(values: Floats | None) -> Floats:
        if values is None:
            return np.append(
                np.ones(len(alone), np.uint8), np.diff(firsts, append=len(repeats)) * 1.0
            )
        return np.append(values[alone], np.add.reduceat(values[repeats], firsts))

    rows = sums(piece.counts)
    # A weight may have underflowed when it was rescaled, but its row still exists.
    mass = rows if piece.weights is None else sums(piece.mass).clip(np.finfo(float).tiny)
    all_starts = np.arange(len(alone) + len(starts))
    all_starts[len(alone) :] = len(alone) + starts
    return np.append(alone, repeats[firsts]), mass, rows, all_starts


def _equal_rows(words: Codes, masks: list[tuple[int, int]]) -> tuple[Codes, Ints]:
    """The cells of two or more rows that have the same masked bits."""
    rows = np.arange(words.shape[1], dtype=np.uint32)
    if len(rows) < 2:
        return rows[:0], np.zeros(1, np.int64)
    # With an outcome of its own for each row, the cells that stay unsettled are the repeats.
    return _split(words, masks, rows, rows, np.array([0, len(rows)]))
