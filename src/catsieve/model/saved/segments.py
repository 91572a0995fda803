"""The record of segments, which goes with a binning of the columns that they ask about."""

from __future__ import annotations

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from catsieve.limits import MOST_COUNTED_ROWS
from catsieve.model import segments as model
from catsieve.model.bins import Bins, LeakKind
from catsieve.model.saved import converting, records
from catsieve.model.saved.records import (
    Amount,
    Figure,
    Label,
    Position,
    Record,
    Share,
    Whole,
    require,
)


class Question(Record):
    feature: Position
    bins: list[Position] = Field(min_length=1)
    yes: Question | Position
    no: Question | Position


class Segment(Record):
    rows: Annotated[int, Field(ge=0, le=MOST_COUNTED_ROWS)]
    share: Annotated[Share, Whole]
    means: list[Amount]
    low: Figure
    high: Figure


class Leak(Record):
    column: Label
    kind: LeakKind


class Segments(Record):
    tree: Question | Position
    segments: list[Segment] = Field(min_length=1)
    focus: list[Position]
    is_focused: bool
    design: records.Design
    held_out: Annotated[list[Figure], Field(min_length=2, max_length=2)] | None = None
    later: Label = None
    leaks: list[Leak] = Field(default=[])

    @classmethod
    def of(cls, found: model.Segmentation) -> Self:
        figures = found.rows, found.shares, found.means, *found.intervals.T
        return cls(
            tree=_saved_tree(found.tree),
            segments=[
                Segment(**dict(zip(Segment.model_fields, row, strict=True)))
                for row in zip(*(one.tolist() for one in figures), strict=True)
            ],
            focus=found.focus,
            is_focused=found.is_focused,
            design=converting.saved_design(found.design),
        )

    @classmethod
    def of_checked(cls, checked: model.CheckedSegments) -> Self:
        held_out, saved = checked.held_out, cls.of(checked.segmentation)
        saved.held_out = [float(held_out.tau), float(held_out.standard_error)]
        saved.later = held_out.later
        saved.leaks = [Leak(column=name, kind=kind) for name, kind in checked.leaks.items()]
        return saved

    def check(self, binning: records.Binning) -> None:
        """Refuse segments that do not match a binning, or that leave a row without one."""
        leaves, waiting = [], [self.tree]
        for node in waiting:
            if isinstance(node, Question):
                sizes = binning.sizes[node.feature : node.feature + 1]
                require(max(node.bins) < sum(sizes) - 1, "a question does not match the bins")
                waiting += [node.yes, node.no]
            else:
                leaves.append(node)
        fits = set(leaves) == set(range(len(self.segments)))
        fits &= sum(leaves.count(place) > 1 for place in set(leaves)) < 2
        require(fits, "the questions do not lead to the segments")
        fits = all(len(one.means) == binning.width for one in self.segments)
        fits &= bool(self.focus) == bool(binning.classes)
        require(fits and max(self.focus, default=0) < binning.width, "a segment has other classes")
        add_up = not binning.classes or all(records.are_shares(one.means) for one in self.segments)
        require(add_up, "a segment's class shares do not add up")
        shares = [one.share for one in self.segments]
        require(records.are_shares(shares), "the segments' shares of the rows do not add up")
        require(any(one.rows for one in self.segments), "the segments hold no rows")

    def restored(self, bins: Bins) -> model.Segmentation:
        rows, shares, means, *ends = (
            np.array([getattr(one, name) for one in self.segments]) for name in Segment.model_fields
        )
        return model.Segmentation(
            bins=bins,
            tree=_tree(self.tree),
            focus=self.focus,
            is_focused=self.is_focused,
            rows=rows,
            shares=shares,
            means=means,
            intervals=np.column_stack(ends),
            design=converting.restored_design(self.design),
        )

    def restored_checked(self, bins: Bins) -> model.CheckedSegments:
        assert self.held_out
        held_out = model.HeldOutSegments(self.held_out[0], self.held_out[1], self.later)
        leaks = {one.column: one.kind for one in self.leaks}
        return model.CheckedSegments(self.restored(bins), held_out, leaks)


class BinnedSegments(Record):
    """A profile's segments, which have bins of their own."""

    binning: records.Binning
    segments: Segments

    @classmethod
    def of(cls, found: model.Segmentation) -> Self:
        return cls(binning=converting.saved_bins(found.bins), segments=Segments.of(found))

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.segments.check(self.binning)
        return self

    def restored(self) -> model.Segmentation:
        return self.segments.restored(converting.restored_bins(self.binning))


def _saved_tree(tree: model.Tree) -> Question | int:
    if not isinstance(tree, model.Question):
        return tree
    yes, no = map(_saved_tree, (tree.yes, tree.no))
    return Question(feature=tree.feature, bins=list(tree.bins), yes=yes, no=no)


def _tree(saved: Question | int) -> model.Tree:
    if not isinstance(saved, Question):
        return saved
    return model.Question(saved.feature, tuple(saved.bins), _tree(saved.yes), _tree(saved.no))
