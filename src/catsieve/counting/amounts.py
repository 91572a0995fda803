"""Whether a target's whole numbers are amounts or codes.

Rows with neighbouring amounts are alike in the other columns. Rows with neighbouring codes differ
as much as any others.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.columns.codes import (
    MOST_INTEGER_CODES,
    Nominal,
    Ordered,
    even_bins,
    intervals_of,
)
from catsieve.coding.columns.roles import is_named_as_code
from catsieve.coding.outcome import codes_note, quantity_note
from catsieve.coding.schema import Schema
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Tables
from catsieve.counting.piece import Piece

_MOST_COLUMNS = 256
_MOST_LEVELS, _RUNS = 64, 6
_STANDARD_ERRORS = 3


def amounts_or_codes(quantity: Counter, classes: Nominal) -> Counter:
    """The counter as it is, or with each value as a class. A note says which."""
    schema, [name] = quantity.schema, quantity.schema.target
    note = codes_note(name, classes)
    as_classes = replace(
        schema, classes=classes.labels(), kind="scale", extent=None, notes=[*schema.notes, note]
    )
    coded = quantity.changed(partial(_classes, classes.levels.astype(np.float64)), as_classes)
    evidence = _evidence_of_amounts(coded)
    if abs(evidence) > _STANDARD_ERRORS:
        is_amount, reason = evidence > 0, "rows with neighbouring values are alike"
    else:
        is_amount = classes.size > MOST_INTEGER_CODES and not is_named_as_code(name)
        reason = "it has so many values"
    if not is_amount:
        return coded
    notes = [*schema.notes, quantity_note(name, reason)]
    return quantity.described_by(replace(schema, notes=notes))


def _classes(values: Floats, piece: Piece, _: int) -> dict[str, Any]:
    assert piece.values is not None
    classes = intervals_of(piece.values, values[:-1], len(values), len(values))
    return {"classes": classes.astype(np.uint32), "values": None}


def _evidence_of_amounts(counter: Counter) -> float:
    """By how many standard errors neighbours differ less than half as much as any two values."""
    schema = counter.schema
    is_ordered = np.array([isinstance(one, Ordered) for one in schema.codings], bool)
    columns = np.flatnonzero(is_ordered | (schema.sizes <= _MOST_LEVELS))[:_MOST_COLUMNS]
    if not len(columns):
        return 0.0
    root = counter.root
    score = partial(_contrasts, schema, root.weight**2 / root.square)
    contrast, variance = np.sum(counter.scan(root, columns, score), axis=0)
    return float(contrast / np.sqrt(variance)) if variance else 0.0


def _contrasts(schema: Schema, rows: Floats, tables: Tables) -> Floats:
    """Half of any two values' distance less that of neighbours, and its variance by chance."""
    pairs = 1 / np.add.outer(1 / rows, 1 / rows)  # the precision of two values' difference
    np.fill_diagonal(pairs, 0)
    neighbours = np.diag(pairs, 1)
    sums = np.zeros(2)
    for table in tables.each():
        coding = schema.codings[table.columns[0]]
        counts = np.zeros((coding.size, len(rows)))
        counts[table.level, table.state] = table.weight
        if isinstance(coding, Ordered):
            runs = even_bins(counts.sum(1), _RUNS)
            counts = np.add.reduceat(counts, np.flatnonzero(np.diff(runs, prepend=-1)))
        counts = counts[counts.any(1)]
        # On this scale, chance adds `freedom / precision` to a squared distance.
        points = counts / counts.sum(0) / np.sqrt(counts.sum(1, keepdims=True) / counts.sum())
        freedom, lengths = len(counts) - 1, (points**2).sum(0)
        near = neighbours @ (np.diff(points) ** 2).sum(0) - freedom * len(neighbours)
        far = 2 * pairs.sum(0) @ lengths - 2 * ((points @ pairs) * points).sum()
        far -= freedom * len(rows) * len(neighbours)
        sums[0] += far / pairs.sum() / 2 - near / neighbours.sum()
        sums[1] += 3 * freedom * len(neighbours) / neighbours.sum() ** 2
    return sums
