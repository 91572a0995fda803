"""Growing a tree, with a look ahead: of several splits, the one whose finished tree is best."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import first_best
from catsieve.counting.counter import Counter
from catsieve.model.scoring import Yardstick
from catsieve.segmenting.nodes import Grove, Node, Split, margin_of_error

_MOST_TRIES = 12
# Larger tables try fewer splits. Work is counted in codes read, and a level costs as many.
_WORK, _WORK_A_LEVEL = 2**30, 100
# A split must be worth this share of those before it, or it only lengthens the rules.
_LEAST_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Fork:
    """A split, and what became of the rows that have its codes and of the others."""

    split: Split
    yes: Fork | None
    no: Fork | None


@dataclass(frozen=True, eq=False)
class _Growth:
    leaves: tuple[Node, ...]
    made: dict[Node, Split]
    worth: float = 0.0

    def moves(self, most: int) -> list[tuple[Node, Split]]:
        """The best splits of any leaves."""
        moves = [(leaf, split) for leaf in self.leaves for split in leaf.splits(most)]
        moves.sort(key=lambda move: -np.float32(move[1].worth))
        return [move for move in moves[:most] if move[1].worth > _LEAST_SHARE * self.worth]

    def after(self, leaf: Node, split: Split, is_last: bool) -> _Growth:
        """The tree with one more split. Counting the sides of the last would be wasted."""
        others = [one for one in self.leaves if one is not leaf]
        leaves = () if is_last else (*others, *leaf.children(split))
        return _Growth(leaves, self.made | {leaf: split}, self.worth + split.worth)

    def finished(self, splits: int) -> _Growth:
        """The tree of at most so many splits, if each further one is the best at the time."""
        growth = self
        while moves := growth.moves(1):
            growth = growth.after(*moves[0], len(growth.made) + 1 == splits)
        return growth

    def fork(self, node: Node) -> Fork | None:
        if (split := self.made.get(node)) is None:
            return None
        return Fork(split, *map(self.fork, node.children(split)))


def grow(
    counter: Counter, yardstick: Yardstick, most_leaves: int, only: Sequence[int] | None
) -> Fork | None:
    """The best tree that was found, or None if no split passes the guard."""
    schema, splits = counter.schema, most_leaves - 1
    columns = np.flatnonzero(schema.sizes > 1)
    columns = columns if only is None else columns[np.isin(columns, only)]
    if not len(columns) or not splits:
        return None
    root = Grove(counter, yardstick, columns).node(())
    work = schema.rows.used * len(columns) + _WORK_A_LEVEL * root.table.size
    tries = int(np.clip(_WORK // (work * most_leaves), 1, _MOST_TRIES if only is None else 1))
    growth = _Growth((root,), {})
    while moves := growth.moves(tries):
        options = [growth.after(*move, len(growth.made) + 1 == splits) for move in moves]
        worths = np.array([option.finished(splits).worth for option in options])
        worths[0] += margin_of_error(moves[0][0], len(moves))
        growth = options[first_best(worths / worths.max())]
    return growth.fork(root)
