"""The rules that a reduct's cells make: how rightly they decide, and which cover most rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Array, Floats, Ints
from catsieve.coding.columns.codes import Nominal
from catsieve.coding.schema import Schema
from catsieve.counting.counts import run_starts

MOST_RULES = 10
_ROUNDING = 1e-9


@dataclass(frozen=True)
class CellRule:
    """A cell's codes, its commonest class, its rows and weight, and that class's share of it."""

    codes: list[int]
    klass: int
    rows: int
    weight: float
    accuracy: float


@dataclass(frozen=True)
class ClassCounts:
    """An entry for each class of each cell, sorted by cell. `counted` is `rows` without copies."""

    cell: Ints
    klass: Ints
    counted: Floats
    rows: Floats
    weight: Floats

    @cached_property
    def starts(self) -> Ints:
        """Where each cell's entries begin."""
        return run_starts(self.cell)

    def rightly_decided(self) -> float:
        """The weight of rows whose class leads their cell without them. Ties are shared out."""
        cell, weight = self.cell, self.weight
        is_top = weight == np.maximum.reduceat(weight, self.starts)[cell]
        without = weight - is_top * weight / self.counted
        leads = without >= np.maximum.reduceat(without, self.starts)[cell] * (1 - _ROUNDING)
        credit = (np.bincount(cell, is_top) == 1) / np.bincount(cell, leads)
        return float((weight * is_top * leads * credit[cell]).sum())


class RulePicker:
    """Picks the heaviest rules. Ties go by the levels' names, so not by the order of the rows."""

    def __init__(self, schema: Schema, columns: Sequence[int], total: float) -> None:
        self._codings, self._total = [schema.codings[column] for column in columns], total
        self._class_order = _text_ranks(schema.classes)

    def of_cells(self, counts: ClassCounts, codes: Callable[[int, Ints], Array]) -> list[CellRule]:
        """The first rules. `codes(place, cells)` reads the column at a place in the reduct."""
        borders = np.append(counts.starts, len(counts.cell))
        totals, rules = np.add.reduceat(counts.weight, counts.starts), []
        first = self._heaviest(totals, codes)
        levels = [codes(place, first).tolist() for place in range(len(self._codings))]
        for at, cell in enumerate(first):
            some = slice(*borders[cell : cell + 2])
            classes, shares = counts.klass[some], counts.weight[some] / totals[cell]
            top = np.lexsort((self._class_order[classes], -shares.round(9)))[0]
            figures = int(counts.rows[some].sum()), float(totals[cell]), float(shares[top])
            rules.append(CellRule([one[at] for one in levels], int(classes[top]), *figures))
        return rules

    def among(self, rules: list[CellRule]) -> list[CellRule]:
        """The first of the rules from several parts of a table."""
        codes = np.array([rule.codes for rule in rules], np.int64)
        codes = codes.reshape(len(rules), len(self._codings))
        weights = np.array([rule.weight for rule in rules])
        return [rules[at] for at in self._heaviest(weights, lambda place, some: codes[some, place])]

    def _heaviest(self, weights: Floats, codes: Callable[[int, Ints], Array]) -> Ints:
        scores = -(weights / self._total).round(12)
        some = np.flatnonzero(scores <= np.sort(scores)[:MOST_RULES].max(initial=-np.inf))
        names = []
        for place, coding in enumerate(self._codings):
            assert isinstance(coding, Nominal)
            levels, places = np.unique(codes(place, some), return_inverse=True)
            names.append(_text_ranks([label_of(coding, code) for code in levels])[places])
        return some[np.lexsort((*names[::-1], scores[some]))[:MOST_RULES]]


def label_of(coding: Nominal, code: int) -> object:
    """The value of one code, or None for missing."""
    return coding.levels[code] if code < len(coding.levels) else None


def _text_ranks(labels: Sequence[object]) -> Ints:
    return np.argsort(np.argsort(list(map(str, labels))))
