"""Every way to split some rows in two, scored at once.

A *lane* is a column's codes in some order, and a split takes its first few. A column with an order
has a lane with its missing values and words in front, and one with them behind. Labels have a
*free* lane, in which the target orders them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve import tuning
from catsieve.arrays import Flags, Floats, Ints
from catsieve.coding.columns.codes import Coding, Ordered
from catsieve.coding.schema import Schema

_TINY = 1e-300
_TURNS = 3


@dataclass(frozen=True, eq=False)
class Sweep:
    """For each place in the lanes, its code and the gain of the split that ends there.

    Attributes:
        best: The place of each lane's largest gain.
        splits: How many of each lane's splits leave enough rows on both sides.
        sides: How many parts a free lane's levels make, once the rare ones are pooled.
        left: The table's fields, summed over the first side of each lane's best split.
    """

    codes: Ints
    gains: Floats
    best: Ints
    splits: Floats
    sides: Floats
    left: Floats


class Lanes:
    """The lanes of some columns, whose codes are numbered one column after another."""

    def __init__(self, schema: Schema, columns: Ints) -> None:
        sizes = schema.sizes[columns]
        firsts = sizes.cumsum() - sizes
        lanes = [
            (is_free, int(column), int(first), order)
            for column, first in zip(columns, firsts, strict=True)
            for is_free, order in _orders(schema.codings[column])
        ]
        lanes.sort(key=lambda lane: not lane[0])
        self.is_free = np.array([lane[0] for lane in lanes], bool)
        self.columns, self.firsts = (np.array([lane[at] for lane in lanes]) for at in (1, 2))
        self.sizes = schema.sizes[self.columns]
        self.starts = self.sizes.cumsum() - self.sizes
        self._codes = np.concatenate([first + order for _, _, first, order in lanes])
        self.of_places = np.repeat(np.arange(len(lanes)), self.sizes)

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def rivals(self) -> Floats:
        """For each lane, how many its column has."""
        return np.asarray(np.bincount(self.columns)[self.columns], np.float64)

    @cached_property
    def breaks_order(self) -> Flags:
        """Which lanes group the codes of a column that could also be cut."""
        return np.asarray(self.is_free & (self.rivals > 1), bool)

    def span(self, lane: int) -> slice:
        """A lane's places."""
        return slice(int(self.starts[lane]), int(self.starts[lane] + self.sizes[lane]))

    def running(self, entries: Floats, whole: Floats) -> Floats:
        """The sums so far within each lane, in the place of the entries."""
        entries[self.starts[1:]] -= whole  # so that each lane starts afresh
        return entries.cumsum(0, out=entries)

    def sweep(self, table: Floats, whole: Floats, vectors: Floats, fewest: float) -> Sweep:
        """Score a table of codes by fields, of which the first two are rows and weight.

        `vectors` turns the fields into the sums of the target's vector.
        """
        codes, lane, starts = self._codes.copy(), self.of_places, self.starts
        centred = vectors.copy()
        centred[1] -= whole @ vectors / whole[1]
        ends, sides = np.ones(len(codes), bool), np.zeros(len(self))
        if count := int(self.is_free.sum()):
            free = slice(0, int(self.sizes[:count].sum()))
            keys = self._keys(table[codes[free]], centred, lane[free], starts[:count])
            order = np.lexsort((keys, lane[free]))
            codes[free], keys = codes[free][order], keys[order]
            ends[: len(keys) - 1] = keys[1:] != keys[:-1]
            is_own = table[codes[free], 0] >= tuning.FEWEST_ROWS
            has_rare = np.add.reduceat(table[codes[free], 0] * ~is_own, starts[:count]) > 0
            sides[:count] = np.add.reduceat(is_own * 1.0, starts[:count]) + has_rare
        entries = table[codes]
        is_filled = entries[:, 0] > 0
        left = self.running(entries, whole)
        sums, weight = left @ centred, left[:, 1]
        ends &= np.abs(left[:, 0] - whole[0] / 2) <= whole[0] / 2 - fewest
        spread = weight * (whole[1] - weight) / whole[1]
        ends &= spread > 1e-9 * whole[1]
        gains = np.einsum("ij,ij->i", sums, sums) * ends / np.maximum(spread, _TINY)
        is_best = gains >= np.maximum.reduceat(gains, starts)[lane] * (1 - 1e-9)
        best = np.minimum.reduceat(np.where(is_best, np.arange(len(codes)), len(codes)), starts)
        splits = np.add.reduceat((ends & is_filled) * 1.0, starts)
        return Sweep(codes, gains, best, splits, sides, left[best])

    @staticmethod
    def _keys(entries: Floats, centred: Floats, lane: Ints, starts: Ints) -> Floats:
        """Each level's mean, along the direction in which its column's levels differ most.

        Rare levels share a key, since their own means are mostly chance.
        """
        is_rare: Flags = entries[:, 0] < tuning.FEWEST_ROWS
        pooled = np.add.reduceat(entries * is_rare[:, None], starts)
        sums = entries @ centred
        entries = np.where(is_rare[:, None], pooled[lane], entries)
        means = entries @ centred / np.maximum(entries[:, 1:2], _TINY)
        spreads = np.add.reduceat(sums * means, starts).astype(np.float32)
        keys = means[np.arange(len(lane)), spreads.argmax(1)[lane]]
        for _ in range(_TURNS if centred.shape[1] > 1 else 0):
            directions = np.add.reduceat(sums * keys[:, None], starts)
            directions /= np.maximum(np.abs(directions).max(1, keepdims=True), _TINY)
            keys = np.einsum("ij,ij->i", means, directions[lane])
        return np.asarray(keys.round(9), np.float64)


def _orders(coding: Coding) -> Iterator[tuple[bool, Ints]]:
    codes, scale = np.arange(coding.size), np.array(coding.in_order, np.int64)
    may_group = not isinstance(coding, Ordered) or (coding.is_whole and not coding.words)
    if not len(scale) or (coding.may_be_codes and may_group and len(scale) > 2):
        yield True, codes
    if len(scale):
        apart = np.setdiff1d(codes, scale)
        yield False, np.append(scale, apart)
        if len(apart):
            yield False, np.append(apart, scale)
