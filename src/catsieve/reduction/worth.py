"""What a reduct is worth: whether its cells do better than those of shuffled columns would."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.coding.columns.codes import MOST_INTEGER_CODES
from catsieve.counting.counts import run_starts
from catsieve.reduction.counting.local import LocalPatterns
from catsieve.reduction.evidence import are_copies, is_convincing, rule_evidence
from catsieve.reduction.rules import CellRule, ClassCounts, RulePicker
from catsieve.reduction.table import ReductTable

_ROWS_OF_A_TRUE_LEVEL = 10


@dataclass(frozen=True)
class Worth:
    """`coverage` is the share of rows that another row's rule decides; `accuracy`, how rightly."""

    beats_chance: bool
    has_copies: bool
    coverage: float | None = None
    accuracy: float | None = None
    rules: list[CellRule] = field(default_factory=list)


def appraise(table: ReductTable, columns: list[int]) -> Worth:
    """Judge the cells that some columns make. If rows are copies, each counts only `once`."""
    once = table.patterns.count < table.schema.rows.used and _has_copies(table, columns)
    return (_as_rules if table.schema.target else _as_a_key)(table, columns, once)


def _as_rules(table: ReductTable, columns: list[int], once: bool) -> Worth:
    total, classes = float(table.class_totals.sum()), len(table.schema.classes)
    picker = RulePicker(table.schema, columns, total)
    class_rows = np.sum(
        table.patterns.each(lambda part: np.bincount(part.classes, _rows(part, once), classes)), 0
    )

    def judge(part: LocalPatterns) -> tuple[Floats, float, float, list[CellRule]]:
        entries, cell = part.shared_cells(columns, once)
        counted, leaders = _rows(part, once)[entries], entries[run_starts(cell)]
        amounts = counted, part.rows[entries], part.weights[entries]
        counts = ClassCounts(*_sum_by(cell, part.classes[entries], *amounts))
        sizes = np.add.reduceat(counts.counted, counts.starts)
        return (
            rule_evidence(sizes, counts.klass, counts.counted, class_rows / class_rows.sum()),
            float(counts.weight.sum()),
            counts.rightly_decided(),
            picker.of_cells(counts, lambda at, cells: part.codes(columns[at], leaders[cells])),
        )

    evidence, covered, right, rules = zip(*table.patterns.each(judge, whole=columns), strict=True)
    cuts = sum(len(table.cuts[column].edges) for column in columns if column in table.cuts)
    choices = len(columns), len(table.schema.names), cuts * math.log(class_rows.sum())
    return Worth(
        beats_chance=bool(columns) and is_convincing(np.sum(evidence, axis=0), *choices),
        has_copies=once,
        coverage=min(sum(covered) / total, 1.0),
        accuracy=min(sum(right) / sum(covered), 1.0) if any(covered) else None,
        rules=picker.among([rule for some in rules for rule in some]),
    )


def _as_a_key(table: ReductTable, columns: list[int], once: bool) -> Worth:
    """The columns must explain the others, or tell apart more rows than they would if shuffled."""
    if not columns:
        return Worth(beats_chance=False, has_copies=once)
    every = range(len(table.schema.names))
    margins = _margins(table, every, once)
    rows = float(margins[0].sum())

    def judge(part: LocalPatterns) -> tuple[Floats, float, float]:
        entries, cell = part.shared_cells(columns, once)
        counted = _rows(part, once)
        sizes = np.add.reduceat(counted[entries], run_starts(cell))
        evidence = np.zeros(1)
        for other in sorted(set(every) - set(columns)):
            _, level, level_rows = _sum_by(cell, part.codes(other, entries), counted[entries])
            evidence = evidence + rule_evidence(sizes, level, level_rows, margins[other] / rows)
        # Shuffled, a row would share its cell with a Poisson number of others, of this mean.
        mates = np.full(len(counted), rows - 1)
        for column in columns:
            mates *= ((margins[column] - 1) / (rows - 1))[part.codes(column)]
        mates = mates.clip(1e-9)
        return evidence, (sizes - 1).sum(), (counted * (1 + np.expm1(-mates) / mates)).sum()

    evidence, repeats, expected = zip(*table.patterns.each(judge, whole=columns), strict=True)
    tests = np.sum(evidence, axis=0), _shortfall(sum(repeats), sum(expected))
    return Worth(any(is_convincing(one, len(columns), len(every)) for one in tests), once)


def _shortfall(repeats: float, expected: float) -> Floats:
    """Chernoff's bound, as evidence, on the chance of so few rows that repeat an earlier cell."""
    if repeats >= expected:
        return np.zeros(1)
    return np.array([expected - repeats + repeats * math.log(max(repeats, 1) / expected)])


def _has_copies(table: ReductTable, columns: list[int]) -> bool:
    # If one column names every pattern, its own repeats cannot be the yardstick. With a target it
    # may yet be a true cause, such as a region, but then each value has many rows.
    schema, count = table.schema, table.patterns.count
    if count > MOST_INTEGER_CODES and count in schema.sizes[columns]:
        return not schema.target or schema.rows.used < _ROWS_OF_A_TRUE_LEVEL * count

    def equal_pairs(part: LocalPatterns) -> float:
        rows = np.add.reduceat(part.rows, part.starts[:-1])
        return float((rows * (rows - 1)).sum() / 2)

    pairs = sum(table.patterns.each(equal_pairs))
    return are_copies(pairs, table.patterns.count, _margins(table, columns, once=False))


def _rows(part: LocalPatterns, once: bool) -> Floats:
    return np.ones(len(part.rows)) if once else part.rows


def _margins(table: ReductTable, columns: Sequence[int], once: bool) -> list[Floats]:
    """The rows at each level of each column."""
    sizes = table.schema.sizes.tolist()

    def count(part: LocalPatterns) -> list[Array]:
        rows = _rows(part, once)
        return [np.bincount(part.codes(column), rows, sizes[column]) for column in columns]

    return [np.sum(counts, axis=0) for counts in zip(*table.patterns.each(count), strict=True)]


def _sum_by(cell: Ints, level: Codes, *values: Floats) -> tuple[Array, ...]:
    """The cell and level of each pair that occurs, in order, and then each value's sum there."""
    levels = int(level.max(initial=0)) + 1
    slots = cell * levels + level
    if slots.max(initial=0) < 8 * len(slots):  # then filling a table beats sorting
        keys = occurring = np.flatnonzero(np.bincount(slots))
    else:
        keys, slots = np.unique(slots, return_inverse=True)
        occurring = np.arange(len(keys))
    sums = (np.bincount(slots, one)[occurring].astype(np.float64) for one in values)
    return *np.divmod(keys, levels), *sums
