"""What a reduct is worth: the rules that its cells make, and whether they beat chance."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.coding.codes import MOST_INTEGER_CODES, Nominal
from catsieve.counting.counts import run_starts
from catsieve.reduction.counting.local import LocalPatterns
from catsieve.reduction.evidence import are_copies, is_convincing, rule_evidence
from catsieve.reduction.table import ReductTable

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
class Worth:
    """`coverage` is the share of rows that another row's rule decides; `accuracy`, how rightly."""

    beats_chance: bool
    coverage: float
    accuracy: float
    rules: list[CellRule]
    has_copies: bool


def appraise(table: ReductTable, columns: list[int]) -> Worth:
    """Judge the cells that some columns make."""
    schema, patterns = table.schema, table.patterns
    once = patterns.count < schema.rows.used and _has_copies(table, columns)
    # Without a target, what the reduct has to explain is the other columns.
    others = sorted(set(range(len(schema.names))) - set(columns))
    explained: list[int | None] = [None] if schema.target else [*others]
    wanted = explained if schema.target else [*explained, *columns]
    margins = dict(zip(wanted, _margins(table, wanted, once), strict=True))
    rows = float(margins[wanted[0]].sum()) if wanted else 1.0
    shares = {column: margin / rows for column, margin in margins.items()}
    judge = partial(_judge, columns, explained, shares, rows, once, _Namer(table, columns))
    parts = patterns.each(judge, whole=columns)

    cells, chance_repeats, covered, right = np.sum([part.sums for part in parts], axis=0)
    evidence = np.sum([part.evidence for part in parts], axis=0)
    cuts = sum(len(table.cuts[column].edges) for column in columns if column in table.cuts)
    search = len(columns), len(schema.names), cuts * math.log(rows)
    has_rules = is_convincing(evidence, *search)
    is_small_key = is_convincing(_shortfall(rows - cells, chance_repeats), *search)
    rules = _Namer(table, columns).first([rule for part in parts for rule in part.rules])
    return Worth(
        beats_chance=bool(columns and (has_rules or is_small_key)),
        coverage=min(float(covered / table.class_totals.sum()), 1.0),
        accuracy=min(float(right / covered), 1.0) if covered else math.nan,
        rules=rules,
        has_copies=once,
    )


def _has_copies(table: ReductTable, columns: list[int]) -> bool:
    # If one column names every pattern, its own repeats cannot be the yardstick.
    if not table.schema.target and table.patterns.count in table.schema.sizes[columns]:
        return table.patterns.count > MOST_INTEGER_CODES

    def equal_pairs(part: LocalPatterns) -> float:
        rows = np.add.reduceat(part.rows, part.starts[:-1])
        return float((rows * (rows - 1)).sum() / 2)

    pairs = sum(table.patterns.each(equal_pairs))
    return are_copies(pairs, table.patterns.count, _margins(table, columns, once=False))


def _margins(table: ReductTable, columns: Sequence[int | None], once: bool) -> list[Floats]:
    """The rows at each level of each column, where None is the target."""
    schema = table.schema
    sizes = [len(schema.classes) if one is None else int(schema.sizes[one]) for one in columns]

    def count(part: LocalPatterns) -> list[Array]:
        rows = None if once else part.rows
        pairs = zip(columns, sizes, strict=True)
        return [np.bincount(_codes(part, column), rows, size) for column, size in pairs]

    parts = table.patterns.each(count)
    return [np.sum(counts, axis=0, dtype=np.float64) for counts in zip(*parts, strict=True)]


def _codes(part: LocalPatterns, column: int | None, entries: Ints | slice = slice(None)) -> Codes:
    return part.classes[entries] if column is None else part.codes(column, entries)


def _shortfall(repeats: float, expected: float) -> Floats:
    """Chernoff's bound, as evidence, on the chance of so few rows that repeat an earlier cell."""
    if repeats >= expected:
        return np.zeros(1)
    return np.array([expected - repeats + repeats * math.log(max(repeats, 1) / expected)])


@dataclass(frozen=True)
class _Part:
    """`sums` has the cells, the repeats expected of chance, and the weight covered and right."""

    sums: tuple[float, float, float, float]
    evidence: Floats
    rules: list[CellRule]


def _judge(
    columns: list[int],
    explained: list[int | None],
    shares: dict[int | None, Floats],
    all_rows: float,
    once: bool,
    namer: _Namer,
    part: LocalPatterns,
) -> _Part:
    """Judge whole cells. With `once`, copies of a row count as one."""
    entries, cell = part.shared_cells(columns, once)
    rows = np.ones(len(entries)) if once else part.rows[entries]
    cell_rows, leaders = np.bincount(cell, rows).astype(np.float64), entries[run_starts(cell)]
    cells = len(part.rows) - len(entries) + len(cell_rows)

    evidence = rule_evidence(cell_rows[:0], cell[:0], rows[:0], np.ones(1))
    if explained == [None]:
        values = rows, part.rows[entries], part.weights[entries]
        cell, klass, (rows, real_rows, weight) = _sum_by(cell, part.classes[entries], *values)
        evidence += rule_evidence(cell_rows, klass, rows, shares[None])
        starts = run_starts(cell)
        right = _rightly_decided(cell, starts, rows, weight)
        rules = namer.rules(part, leaders, starts, klass, real_rows, weight)
        return _Part((cells, 0.0, weight.sum(), right), evidence, rules)

    for column in explained:
        _, level, [level_rows] = _sum_by(cell, _codes(part, column, entries), rows)
        evidence += rule_evidence(cell_rows, level, level_rows, shares[column])
    # Shuffled, each row would expect `others` more in its cell.
    counted = np.ones(len(part.rows)) if once else part.rows
    others = np.full(len(counted), all_rows - 1)
    for column in columns:
        others *= ((shares[column] * all_rows - 1) / max(all_rows - 1, 1))[part.codes(column)]
    others = others.clip(_ROUNDING)
    repeats = float((counted * (1 + np.expm1(-others) / others)).sum())
    return _Part((cells, repeats, 0.0, 0.0), evidence, [])


def _sum_by(cell: Ints, level: Codes, *values: Floats) -> tuple[Ints, Ints, list[Floats]]:
    """The cell and level of each pair that occurs, in order, and each value's sum there."""
    levels = int(level.max(initial=0)) + 1
    slots = cell * levels + level
    if slots.max(initial=0) < 8 * len(slots):
        keys = occurring = np.flatnonzero(np.bincount(slots))
    else:
        keys, slots = np.unique(slots, return_inverse=True)
        occurring = np.arange(len(keys))
    sums = [np.bincount(slots, one)[occurring].astype(np.float64) for one in values]
    return keys // levels, keys % levels, sums


def _rightly_decided(cell: Ints, starts: Ints, rows: Floats, weight: Floats) -> float:
    """The weight of rows whose class leads their cell without them. Ties are shared out."""
    is_top = weight == np.maximum.reduceat(weight, starts)[cell]
    without = weight - is_top * weight / rows
    leads = without >= np.maximum.reduceat(without, starts)[cell] * (1 - _ROUNDING)
    is_alone = np.bincount(cell, is_top) == 1
    credit = is_alone / np.bincount(cell, leads)
    return float((weight * is_top * leads * credit[cell]).sum())


class _Namer:
    """Picks the heaviest rules. Ties go by the levels' names, so not by the order of the rows."""

    def __init__(self, table: ReductTable, columns: list[int]) -> None:
        self._columns, self._total = columns, float(table.class_totals.sum())
        self._codings = [table.schema.codings[column] for column in columns]
        self._class_order = np.argsort(np.argsort(list(map(str, table.schema.classes))))

    def rules(
        self,
        part: LocalPatterns,
        leaders: Ints,
        starts: Ints,
        klass: Ints,
        rows: Floats,
        weight: Floats,
    ) -> list[CellRule]:
        """The first rules of some cells, from the rows and weight of each of their classes."""
        totals, ends = np.add.reduceat(weight, starts), np.append(starts[1:], len(weight))
        rules = []
        codes = [partial(part.codes, column) for column in self._columns]
        for at in self._heaviest(totals, lambda place, some: codes[place](leaders[some])):
            some = slice(starts[at], ends[at])
            shares = weight[some] / totals[at]
            top = np.lexsort((self._class_order[klass[some]], -shares.round(9)))[0]
            levels = [int(of(leaders[at : at + 1])[0]) for of in codes]
            figures = int(rows[some].sum()), float(totals[at]), float(shares[top])
            rules.append(CellRule(levels, int(klass[some][top]), *figures))
        return rules

    def first(self, rules: list[CellRule]) -> list[CellRule]:
        """The first of the rules of several parts."""
        codes = np.array([rule.codes for rule in rules], np.int64)
        codes = codes.reshape(len(rules), len(self._columns))
        weights = np.array([rule.weight for rule in rules])
        return [rules[at] for at in self._heaviest(weights, lambda place, some: codes[some, place])]

    def _heaviest(self, weights: Floats, codes: Callable[[int, Ints], Array]) -> list[int]:
        scores = -(weights / self._total).round(12)
        some = np.flatnonzero(scores <= np.sort(scores)[:MOST_RULES].max(initial=-np.inf))
        names = []
        for place, coding in enumerate(self._codings):
            assert isinstance(coding, Nominal)
            levels, places = np.unique(codes(place, some), return_inverse=True)
            texts = [str(coding.levels[one]) if one < len(coding.levels) else "" for one in levels]
            names.append(np.argsort(np.argsort(texts))[places])
        order = np.lexsort((*names[::-1], scores[some]))
        return list(some[order[:MOST_RULES]])
