"""From splits of codes to rules for new values, and a tree of questions about their bins."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, Ints
from catsieve.binning.levels import Binning, Levels
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.columns.codes import Coding, Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.model.predictor import distinct_rows
from catsieve.model.segments import Question, Tree, locate
from catsieve.segmenting.growing import Fork
from catsieve.segmenting.nodes import Split


@dataclass(frozen=True, eq=False)
class Ruled:
    """A tree with each of its columns' rule, and the view that bins as the rule does."""

    fork: Fork | bool
    rules: list[Rule]
    views: list[View]

    @classmethod
    def of(cls, counter: Counter, fork: Fork | bool) -> Ruled:
        by_column: dict[int, list[Split]] = {}
        for split in _splits(fork):
            by_column.setdefault(split.column, []).append(split)
        fitted = [
            _binning(column, counter.schema.codings[column], splits).fitted()
            for column, splits in by_column.items()
        ]
        return cls(fork, [rule for rule, _ in fitted], [view for _, view in fitted])

    @property
    def size(self) -> int:
        """The number of leaves."""
        return len(self.segments)

    @property
    def segments(self) -> Ints:
        """The segment of each leaf. Those among the rest share the last."""
        is_rest: Flags = np.array(list(_ends(self.fork)))
        return np.asarray(np.where(is_rest, (~is_rest).sum(), (~is_rest).cumsum() - 1), np.int64)

    @property
    def has_rest(self) -> bool:
        """Whether the last segment is all other rows."""
        return any(_ends(self.fork))

    def leaves(self, bins: Codes) -> Ints:
        """The leaf of each row of the views' bins. Leaves are numbered depth first."""
        return locate(self.tree(np.ones(self.size), list(range(self.size))), bins)

    def expected(
        self, weights: Floats, totals: Floats, moments: Callable[[Floats], tuple[Floats, Floats]]
    ) -> Floats:
        """Each leaf's means on some scale, less the luck in the splits above it.

        `moments` turns averages of `totals` into such means, and a row's variances about them. A
        leaf gives up as much of the luck as its own noise can have brought.
        """
        means, variances = moments(totals / weights[:, None])

        def visit(fork: Fork | bool, first: int) -> int:
            if isinstance(fork, bool):
                return first + 1
            middle = visit(fork.yes, first)
            yes, no = slice(first, middle), slice(middle, visit(fork.no, middle))
            sizes = np.array([[weights[yes].sum()], [weights[no].sum()]])
            sides, spreads = moments(np.stack([totals[yes].sum(0), totals[no].sum(0)]) / sizes)
            luck = (1 - fork.trust) * (sides[0] - sides[1]) / (spreads / sizes).sum(0).clip(1e-300)
            means[yes] -= luck * variances[yes] / sizes[0]
            means[no] += luck * variances[no] / sizes[1]
            return int(no.stop)

        visit(self.fork, 0)
        return means

    def tree(self, weights: Floats, places: list[int]) -> Tree:
        """The questions, with each leaf at its place. New values go the way of most rows."""
        features = {view.column: at for at, view in enumerate(self.views)}
        leaves = iter(zip(places, weights.tolist(), strict=True))

        def visit(fork: Fork | bool) -> tuple[Tree, float]:
            if isinstance(fork, bool):
                return next(leaves)
            feature, codes = features[fork.split.column], fork.split.codes
            (yes, heavy), (no, other) = visit(fork.yes), visit(fork.no)
            rule, bins = self.rules[feature], self.views[feature].bin_of_each_code()
            sides = np.full(rule.size + 2, heavy > other)
            sides[bins] = codes
            if isinstance(rule, Cuts):
                # SQL finds neither NULL nor NaN below a cut, so a question asks for the low side.
                sides[-1] = sides[len(rule.edges)]
            if sides[-1]:
                sides, yes, no = ~sides, no, yes
            return Question(feature, tuple(np.flatnonzero(sides).tolist()), yes, no), heavy + other

        return visit(self.fork)[0]


def _splits(fork: Fork | bool) -> Iterator[Split]:
    if isinstance(fork, Fork):
        yield fork.split
        yield from _splits(fork.yes)
        yield from _splits(fork.no)


def _ends(fork: Fork | bool) -> Iterator[bool]:
    yield from [fork] if isinstance(fork, bool) else chain(_ends(fork.yes), _ends(fork.no))


def _binning(column: int, coding: Coding, splits: list[Split]) -> Binning:
    """The fewest bins that no split divides."""
    is_cut = isinstance(coding, Ordered) and all(split.is_cut for split in splits)
    words = coding.in_order.start
    special = tuple(coding.low[:words].tolist()) if isinstance(coding, Ordered) else ()
    codes = np.arange(words, coding.size - coding.has_missing)
    sides = np.column_stack([split.codes[codes] for split in splits])
    if is_cut:
        bins = np.append(0, (sides[1:] != sides[:-1]).any(1).cumsum())
    else:
        bins = distinct_rows(sides.astype(np.uint8))[1]
    levels = Levels(column, coding, codes, np.ones(coding.size), special)
    return Binning(levels, bins, is_cut)
