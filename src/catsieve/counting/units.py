"""The units of a sampling design, and sums over each of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Array, Codes, Floats, Ints
from catsieve.counting import kernels
from catsieve.counting.counts import run_starts
from catsieve.counting.piece import Piece

MOST_UNITS = 2**12
_GROUP_BITS = 32


@dataclass(frozen=True, eq=False)
class Units:
    """The groups that rows fall in, as sorted keys: a stratum's hash, and then the group's.

    Very many groups are pooled at random, by dropping the last `shift` bits of their keys. Sums of
    independent groups are independent, so a variance from them is still unbiased.
    """

    keys: Array
    shift: int = 0

    @classmethod
    def of(cls, piece: Piece, classes: Codes, absent: int) -> Units:
        """The units of a piece's rows, but for those whose class is `absent`."""
        keys = np.sort(_keys(piece)[classes != absent])  # `np.unique` hashes, which is far slower
        return cls(keys[run_starts(keys)]).pooled(MOST_UNITS)

    @classmethod
    def merge(cls, parts: Sequence[Units]) -> Units:
        """The units of all the parts' rows, which do not depend on how the rows were parted."""
        shift = max(part.shift for part in parts)
        keys = np.concatenate([part.keys >> (shift - part.shift) for part in parts])
        return cls(np.unique(keys), shift).pooled(MOST_UNITS)

    def __len__(self) -> int:
        return len(self.keys)

    def pooled(self, most: int) -> Units:
        """At most so many units."""
        keys, shift = self.keys, self.shift
        while len(keys) > most:
            keys, shift = keys >> 1, shift + 1
            keys = keys[np.append(True, keys[1:] != keys[:-1])]
        return Units(keys, shift)

    @cached_property
    def strata(self) -> Ints:
        """The number of each unit's stratum."""
        strata = self.keys >> max(_GROUP_BITS - self.shift, 0)
        return np.unique(strata, return_inverse=True)[1]

    def are_pooled_in(self, count: int) -> bool:
        """Whether sums over so many units are over pools of groups."""
        return bool(self.shift) or count < len(self)

    def within(self, pooled: Units) -> Ints:
        """The place of each unit among fewer."""
        return np.searchsorted(pooled.keys, self.keys >> (pooled.shift - self.shift))

    def of_rows(self, piece: Piece) -> Codes:
        """Each row's unit. That of an absent row means nothing."""
        places = np.empty(len(piece), np.uint32)
        kernels.place_keys(self.keys, _keys(piece) >> self.shift, places)
        return places


@dataclass(frozen=True, eq=False)
class Terms:
    """What each state's rows add to a table of `size` slots, times their weights.

    A row adds `values[state]` to slot `slots[state]`. For a quantity it also adds its own value,
    times `slope`, to the first field.
    """

    slots: Codes
    size: int
    values: Floats
    slope: float = 0.0


def sum_by_unit(units: Units, pooled: Units, terms: Terms, piece: Piece, states: Codes) -> Floats:
    """The sums at [unit, slot, field] for the `pooled` units."""
    if (known := piece.memo.get("units")) is None or not np.array_equal(known[0], units.keys):
        known = piece.memo["units"] = units.keys, units.of_rows(piece)
    out = np.zeros((len(pooled), terms.size, terms.values.shape[1]))
    mass = np.ones(0) if piece.mass is None else piece.mass
    own = piece.values if terms.slope and piece.values is not None else np.ones(0)
    values = np.ascontiguousarray(terms.values)
    rows = known[1], states, mass, own
    kernels.sum_by_unit(*rows, units.within(pooled), terms.slots, values, terms.slope, out)
    return out


def _keys(piece: Piece) -> Array:
    keys = np.zeros(len(piece), np.uint64) if piece.groups is None else piece.groups
    if piece.strata is None:
        return keys.astype(np.uint64)
    return piece.strata.astype(np.uint64) << _GROUP_BITS | keys
