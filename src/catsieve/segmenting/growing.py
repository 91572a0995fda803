"""Growing a tree, with a look ahead: of several splits, the one whose finished tree is best."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from catsieve import budgets, tuning
from catsieve.arrays import Floats, best_first, first_best
from catsieve.segmenting.luck import trust
from catsieve.segmenting.nodes import Grove, Node, Split, margin_of_error
from catsieve.shaping.screening import Screen

# Keeping and scoring one count costs as much as reading so many codes.
_WORK_A_LEVEL = 100


@dataclass(frozen=True, eq=False)
class Fork:
    """A split, and what became of the rows that have its codes and of the others.

    A side that is not split again is True if it is among the rest, and else False. `trust` is the
    share of the difference between the sides that new rows should show.
    """

    split: Split
    yes: Fork | bool
    no: Fork | bool
    trust: float


@dataclass(frozen=True, eq=False)
class _Growth:
    leaves: tuple[Node, ...]
    made: dict[Node, Split]
    worth: float = 0.0

    def moves(self, most: int, are_guarded: bool = True) -> list[tuple[Node, Split]]:
        """The best splits of any leaves."""
        moves = [(leaf, split) for leaf in self.leaves for split in leaf.splits(most, are_guarded)]
        moves.sort(key=lambda move: -np.float32(move[1].worth))
        return [
            move for move in moves[:most] if move[1].worth > tuning.LEAST_SPLIT_SHARE * self.worth
        ]

    def after(self, leaf: Node, split: Split, is_last: bool) -> _Growth:
        """The tree with one more split. Counting the sides of the last would be wasted."""
        others = [one for one in self.leaves if one is not leaf]
        leaves = () if is_last else (*others, *leaf.children(split))
        return _Growth(leaves, self.made | {leaf: split}, self.worth + split.worth)

    def finished(self, splits: int) -> _Growth:
        """The tree of at most so many splits, if each further one is the best at the time.

        It is only a look ahead, so its splits need not pass the guard.
        """
        growth = self
        while moves := growth.moves(1, are_guarded=False):
            growth = growth.after(*moves[0], len(growth.made) + 1 == splits)
        return growth

    def fork(self, node: Node, rest: Collection[Node]) -> Fork | bool:
        if (split := self.made.get(node)) is None:
            return node in rest
        yes, no = (self.fork(child, rest) for child in node.children(split))
        return (yes is True and no is True) or Fork(split, yes, no, trust(node, split))

    def with_rest(self, most_leaves: int, aim: Floats | None) -> tuple[_Growth, list[Node]]:
        """The tree with up to half as many leaves again, and the alike ones that count as one."""
        growth, best, bar = self, (self, list[Node]()), self.worth * (1 + tuning.REST_SHARE)
        while len(growth.leaves) < most_leaves * 3 // 2 and (moves := growth.moves(1)):
            growth = growth.after(*moves[0], is_last=False)
            loss, rest = _most_alike(growth.leaves, len(growth.leaves) - most_leaves + 1, aim)
            if growth.worth - loss > bar:
                best, bar = (growth, rest), (growth.worth - loss) * (1 + tuning.REST_SHARE / 2)
        return best


def grow(
    screen: Screen,
    most_leaves: int,
    looks_ahead: bool,
    aim: Floats | None,
) -> Fork | bool:
    """The best tree that was found, or False if no split passes the guard.

    `aim` picks the fields whose mean will be shown, if that is known before the search.
    """
    schema, splits, columns = screen.counter.schema, most_leaves - 1, screen.columns
    if not len(columns):
        return False
    if len(columns) > budgets.SHORTLIST and schema.sizes[columns].sum() > budgets.NODE_CODES:
        columns = columns[best_first(screen.alone.worth)]
        count = np.count_nonzero(schema.sizes[columns].cumsum() <= budgets.NODE_CODES)
        columns = np.sort(columns[: max(count, budgets.SHORTLIST)])
    root = Grove(screen, columns).node(())
    work = schema.rows.used * len(columns) + _WORK_A_LEVEL * root.table.size
    tries = min(budgets.LOOK_AHEAD_WORK // (work * most_leaves), budgets.TRIES)
    tries = max(int(tries), 1) if looks_ahead else 1
    growth = _Growth((root,), {})
    while len(growth.made) < splits and (moves := growth.moves(tries)):
        options = [growth.after(*move, len(growth.made) + 1 == splits) for move in moves]
        worths = np.array([option.finished(splits).worth for option in options])
        worths[0] += margin_of_error(moves[0][0], len(moves))
        growth = growth.after(*moves[first_best(worths / worths.max())], is_last=False)
    growth, rest = growth.with_rest(most_leaves, aim)
    return growth.fork(root, rest)


def _most_alike(leaves: Sequence[Node], count: int, aim: Floats | None) -> tuple[float, list[Node]]:
    """The least errors that pooling so many leaves adds, around any one of them; and the leaves.

    The pool has no rule of its own, so it must be below average: readers ask who is above it.
    """
    wholes = np.array([leaf.whole for leaf in leaves])
    weights = wholes[:, 1]
    means, pools = wholes @ leaves[0].grove.vectors / weights[:, None], [(inf, list[Node]())]
    leads = None if aim is None else wholes @ aim - weights * (wholes @ aim).sum() / weights.sum()
    for at, mean in enumerate(means):
        costs = ((means - mean) ** 2).sum(1) / (1 / weights + 1 / weights[at])
        pool = best_first(-costs)[:count]
        if leads is None or leads[pool].sum() < 0:
            centre = np.average(means[pool], 0, weights[pool])
            loss = float(weights[pool] @ ((means[pool] - centre) ** 2).sum(1))
            pools.append((loss, [leaves[one] for one in pool]))
    return min(pools, key=lambda one: float(np.float32(one[0])))
