"""Minimal hitting sets of a family that grows during the search.

The walk is Murakami and Uno's MMCS: take a set that is not yet hit, branch on its columns, and
turn back when a chosen column is no longer the only one to hit some set. A branch may also use
the columns of the branches before it. That order is what lets sets arrive late, as in HPIValid:
if a column seems needless, the choice without it lay in an earlier branch, and was tested there.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from catsieve.arrays import Array, Floats
from catsieve.reduction.exact import tree_kernels as kernels


class Tree:
    """The known sets, and a walk that can stop and go on.

    Both directions are kept as bitsets: `members[s]` has the columns of set s, and `holders[c]`
    the sets of column c. The other arrays have a row for each depth of the walk.

    Attributes:
        ceiling: Only choices that cost less are visited. It may be lowered during a walk.
    """

    def __init__(self, costs: Floats) -> None:
        self.ceiling = np.inf
        self._costs = costs
        self._sets = 0
        words = len(costs) // 64 + 1
        self._members = np.zeros((0, words), np.uint64)
        self._holders = np.zeros((len(costs), 0), np.uint64)
        self._chosen, self._spent = np.zeros(1, np.int64), np.zeros(1)
        self._unhit, self._hit_once = np.zeros((2, 1, 0), np.uint64)
        self._allowed, self._waiting = np.zeros((2, 1, words), np.uint64)

    def walk(self, ceiling: float) -> Iterator[list[int] | None]:
        """Each minimal choice of columns that hits all known sets, and None every so often."""
        self.ceiling = ceiling
        self._allowed[0] = ~np.uint64(0)
        depth, is_new = 0, True
        while depth >= 0 and self.ceiling > 0:
            stop, depth = kernels.advance(
                self._members,
                self._holders,
                self._costs,
                float(self.ceiling),
                self._chosen,
                self._spent,
                self._unhit,
                self._hit_once,
                self._allowed,
                self._waiting,
                depth,
                is_new,
            )
            if stop == kernels.FINISHED:
                return
            known = self._sets
            yield self._chosen[:depth].tolist() if stop == kernels.AT_LEAF else None
            is_new = stop == kernels.PAUSED or self._sets > known
            if not is_new:
                depth -= 1

    def add(self, columns: Sequence[int]) -> None:
        """Learn a set that the choice last yielded does not hit. The walk goes on from there."""
        if self._sets == len(self._members):
            self._grow()
        block, bit = self._sets // 64, np.uint64(1 << self._sets % 64)
        is_member = np.zeros(64 * self._members.shape[1], bool)
        is_member[columns] = True
        self._members[self._sets] = np.packbits(is_member, bitorder="little").view("<u8")
        self._holders[columns, block] |= bit
        self._unhit[:, block] |= bit
        self._sets += 1

    def size(self) -> tuple[int, int]:
        """The number of known sets, and of their members."""
        return self._sets, int(np.bitwise_count(self._members).sum())

    def matrix(self) -> Array:
        """The known sets by the columns, as zeros and ones."""
        packed = self._members[: self._sets].astype("<u8").view(np.uint8)
        return np.unpackbits(packed, axis=1, count=len(self._costs), bitorder="little")

    def _grow(self) -> None:
        blocks = self._holders.shape[1] * 5 // 4 + 1
        depths = min(len(self._costs), 64 * blocks) + 1  # each chosen column has a set of its own
        self._members = _enlarged(self._members, 64 * blocks)
        self._holders = _enlarged(self._holders, len(self._costs), blocks)
        self._unhit = _enlarged(self._unhit, depths, blocks)
        self._hit_once = _enlarged(self._hit_once, depths, blocks)
        self._chosen = _enlarged(self._chosen, depths)
        self._spent = _enlarged(self._spent, depths)
        self._allowed = _enlarged(self._allowed, depths)
        self._waiting = _enlarged(self._waiting, depths)


def _enlarged(array: Array, *shape: int) -> Array:
    larger = np.zeros(shape + array.shape[len(shape) :], array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
