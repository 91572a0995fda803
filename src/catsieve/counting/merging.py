"""Adding up the counts of pieces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import States, Tables, View, collect
from catsieve.counting.pairs.tiles import PairTables


def add_tables(parts: Sequence[Tables], states: States, sizes: Ints) -> Tables:
    """The sum of tables for the same columns. `sizes` has every column's number of codes."""
    first = parts[0]
    if all(_same_entries(first, part) for part in parts[1:]):  # as large pieces mostly have
        weight = square = sum((part.weight for part in parts[1:]), first.weight)
        if not all(np.array_equal(part.square, part.weight) for part in parts):
            square = sum((part.square for part in parts[1:]), first.square)
        return replace(first, weight=weight, square=square)
    tables = [
        collect(View(column, sizes[column]), states, *_entries(alike))
        for column, *alike in zip(first.columns, *(part.each() for part in parts), strict=True)
    ]
    offsets = np.cumsum([0, *(len(table.state) for table in tables)])
    return Tables(first.columns, offsets, *_entries(tables))


def add_pair_tables(parts: Sequence[PairTables]) -> PairTables:
    """The sum of tables for the same two blocks."""
    size = parts[0].second.size
    keys = [part.first_level.astype(np.int64) * size + part.second_level for part in parts]
    entries = np.unique(np.concatenate(keys))

    def total(counts: Sequence[Floats]) -> Floats:
        sums = np.zeros((len(entries), counts[0].shape[1]))
        for some, values in zip(keys, counts, strict=True):
            sums[np.searchsorted(entries, some)] += values
        return sums

    squares = [part.square for part in parts if part.square is not None]
    return replace(
        parts[0],
        first_level=(entries // size).astype(np.uint32),
        second_level=(entries % size).astype(np.uint32),
        weight=total([part.weight for part in parts]),
        square=total(squares) if squares else None,
    )


def _same_entries(one: Tables, other: Tables) -> bool:
    fields = ("offsets", "state", "level")
    return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in fields)


def _entries(tables: Sequence[Tables]) -> list[np.ndarray]:
    fields = ("state", "level", "weight", "square")
    return [np.concatenate([getattr(table, name) for table in tables]) for name in fields]
