"""Moving the rows of a cluster's table so that each cell lies whole on one worker."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from catsieve.coding.schema import Schema
from catsieve.counting.distributed import DistributedCounter
from catsieve.counting.local import LocalCounter
from catsieve.counting.piece import Columns, Piece
from catsieve.reduction.partitions.local import LocalAtoms
from catsieve.reduction.partitions.seam import Impurity, Partition

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Shard:
    """The atoms of some whole cells, or None if no cell fell to it."""

    atoms: LocalAtoms | None

    def sizes(self) -> tuple[int, int, int]:
        """The numbers of rows in `piece`, of atoms, and of mixed atoms."""
        atoms = self.atoms
        return (len(atoms.classes), atoms.count, atoms.mixed) if atoms else (0, 0, 0)

    def piece(self) -> Piece:
        """A row for each class of each atom, in the atoms' order, with its weight as its count."""
        atoms = self.atoms
        assert atoms is not None
        columns = atoms.piece.columns
        arrays = [codes[atoms.kept] for codes in columns.arrays]
        return Piece(Columns(arrays, columns.sizes), atoms.classes, None, atoms.weights, None)

    def impurity(self, impurity: Impurity) -> float:
        """The impurity of the atoms."""
        return self.atoms.impurity(impurity) if self.atoms else 0.0

    def partition(self, columns: Sequence[int]) -> Partition | None:
        """The unsettled cells of the columns by which the rows were shuffled."""
        return self.atoms.root.refine(columns) if self.atoms else None

    def __sizeof__(self) -> int:
        return self.atoms.__sizeof__()


def shuffle_by_cell(counter: DistributedCounter, columns: Sequence[int]) -> list[Any]:
    """The futures of as many shards as the counter has pieces."""
    import dask.dataframe as dd

    cluster, tables = counter.cluster, counter.each(partial(_as_table, columns), counter.first_rows)
    [empty] = cluster.fetch(counter.each(lambda piece: _as_table(columns, piece.rows(0, 0)))[:1])
    shuffled = dd.from_delayed(tables, meta=empty, verify_meta=False).shuffle("cell")
    return cluster.keep(cluster.map(partial(_as_shard, counter.schema), shuffled.to_delayed()))


def _as_table(columns: Sequence[int], piece: Piece, first_row: int = 0) -> Any:
    import pandas as pd

    arrays, cell = piece.columns.arrays, np.zeros(len(piece), np.uint64)
    for column in columns:  # two cells with one hash only share a shard
        cell *= _ODD_MULTIPLIER
        cell += arrays[column]
    table = {str(column): codes for column, codes in enumerate(arrays)}
    table |= {"cell": cell, "class": piece.classes, "row": first_row + np.arange(len(piece))}
    return pd.DataFrame(table if piece.mass is None else {**table, "mass": piece.mass}, copy=False)


def _as_shard(schema: Schema, table: Any) -> Shard:
    if not len(table):
        return Shard(None)
    # A shard that is lost and made again must match the row states that outlived it.
    table = table.sort_values("row", kind="stable")
    arrays = [table[str(column)].to_numpy() for column in range(len(schema.names))]
    mass = table["mass"].to_numpy(copy=True) if "mass" in table else None
    weights, counts = (mass, None) if schema.weighted else (None, mass)
    classes = table["class"].to_numpy(copy=True)
    piece = Piece(Columns(arrays, schema.sizes), classes, weights, counts, None)
    return Shard(LocalAtoms(LocalCounter(schema, piece, threads=1)))
