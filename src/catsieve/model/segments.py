"""Segments as plain data: a tree of questions about bins, and what its leaves held."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, Ints
from catsieve.coding.schema import Design
from catsieve.model.bins import Bins, LeakKind
from catsieve.model.scoring import Yardstick


@dataclass(frozen=True)
class Question:
    """Rows with one of `bins` in the column at place `feature` go to `yes`, and all others to `no`.

    Each of those is a further question, or a segment's place.
    """

    feature: int
    bins: tuple[int, ...]
    yes: Question | int
    no: Question | int


Tree = Question | int
# For each column that a segment's questions ask about, in their order, the bins that it allows.
Box = dict[int, Flags]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Fitted segments, from the highest rate or mean down.

    Attributes:
        bins: The columns that the tree asks about.
        focus: The places of the classes whose rate is shown. A quantity has none.
        is_focused: Whether the search was for those classes alone.
        rows: Each segment's number of rows.
        shares: Its weighted share of all rows.
        means: Its class shares or its mean, as they should be on new rows.
        intervals: The ends of a 95% interval for its rate or mean.
    """

    bins: Bins
    tree: Tree
    focus: list[int]
    is_focused: bool
    rows: Ints
    shares: Floats
    means: Floats
    intervals: Floats
    design: Design

    @property
    def rates(self) -> Floats:
        """Each segment's share of the classes in focus, or its mean."""
        rates: Floats = self.means[:, self.focus or [0]].sum(1)
        return rates

    @property
    def overall(self) -> Floats:
        """The class shares, or the mean, of all segments together."""
        overall: Floats = np.average(self.means, 0, self.shares)
        return overall

    @property
    def class_shares(self) -> Floats:
        """Each class's share of the fitted rows, which shrunk means miss a little; or the mean."""
        if not (self.bins.classes and self.bins.columns):
            return self.overall
        totals: Floats = next(iter(self.bins.columns.values())).counts.sum(0)
        return totals / float(totals.sum())

    @property
    def yardstick(self) -> Yardstick:
        """How errors count in tau. A search for some classes is judged on their joint share."""
        if self.is_focused:
            return Yardstick(np.array([2.0]), joined=self.focus)
        return Yardstick(np.ones(self.means.shape[1]), self.bins.kind == "ordered")

    @property
    def matrix(self) -> Floats:
        """At [s, t], the mean probability of class t on rows of class s, if the means are right."""
        joint: Floats = self.means.T * self.shares @ self.means
        totals = joint.sum(1, keepdims=True)
        return joint / np.where(totals > 0, totals, np.nan)

    @property
    def boxes(self) -> list[list[Box]]:
        """Each segment's leaves, with their conditions merged by column. One may have several."""
        found: list[list[Box]] = [[] for _ in self.rows]
        for place, box in self._leaves():
            found[place].append(box)
        return found

    @property
    def leaf_shares(self) -> Floats:
        """Each leaf's share of the rows, with those after a yes before those after a no.

        Only a segment's share is kept. Several leaves divide it as independent columns would.
        """
        counts = [one.counts.sum(1) for one in self.bins.columns.values()]
        places, boxes = zip(*self._leaves(), strict=True)
        sizes = np.array(
            [prod(np.average(box[at], weights=counts[at]) for at in box) for box in boxes]
        ).clip(1e-100)
        shares: Floats = (self.shares / np.bincount(places, sizes)).take(places) * sizes
        return shares

    def _leaves(self) -> Iterator[tuple[int, Box]]:
        return _boxes(self.tree, [one.rule.size + 2 for one in self.bins.columns.values()], {})


@dataclass(frozen=True)
class HeldOutSegments:
    """Tau on held-out rows. They were random ones, or else the `later` ones in a column."""

    tau: float
    standard_error: float
    later: Hashable | None = None


@dataclass(frozen=True, eq=False)
class CheckedSegments:
    """Segments with their figures on held-out rows, and the columns that give the target away."""

    segmentation: Segmentation
    held_out: HeldOutSegments
    leaks: dict[Hashable, LeakKind]


def locate(tree: Tree, bins: Codes) -> Ints:
    """The segment's place for each row of bins."""
    places = np.empty(len(bins), np.int64)
    waiting = [(tree, np.arange(len(bins)))]
    while waiting:
        node, rows = waiting.pop()
        if isinstance(node, Question):
            codes = bins[:, node.feature].take(rows)
            is_yes = np.isin(np.arange(int(codes.max(initial=0)) + 1), node.bins).take(codes)
            waiting += [(node.yes, rows.compress(is_yes)), (node.no, rows.compress(~is_yes))]
        else:
            places[rows] = node
    return places


def _boxes(tree: Tree, sizes: list[int], box: Box) -> Iterator[tuple[int, Box]]:
    if not isinstance(tree, Question):
        yield tree, box
        return
    is_yes = np.isin(np.arange(sizes[tree.feature]), tree.bins)
    for branch, side in (tree.yes, is_yes), (tree.no, ~is_yes):
        yield from _boxes(branch, sizes, box | {tree.feature: side & box.get(tree.feature, True)})
