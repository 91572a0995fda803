"""A column whose bins the user has given."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Floats, objects
from catsieve.binning.axes import Axis, Choice
from catsieve.binning.levels import Binning, Levels
from catsieve.binning.rules import Rule
from catsieve.coding.columns.codes import Coding, Nominal
from catsieve.counting.counts import View
from catsieve.inputs.raw import Indexed


def view_by_rule(rule: Rule, name: Hashable, column: int, coding: Coding) -> View:
    """The view that bins each code as a rule bins its value. No code may span one of its cuts."""
    codes, gaps = np.arange(coding.size, dtype=np.uint32), int(coding.has_missing)
    if isinstance(coding, Nominal):
        values = Indexed(codes, objects(coding.labels()))
    elif words := coding.words:
        values = Indexed(
            codes, objects([*words, *coding.high[len(words) :].tolist(), *[None] * gaps])
        )
    else:
        values = Indexed(codes, np.append(coding.high, [np.nan] * gaps), coding.unit)
    return View(column, rule.size + 2, rule.assign(name, values))


@dataclass(frozen=True, eq=False)
class _GivenBinning(Binning):
    rule: Rule
    given: View

    @cached_property
    def size(self) -> int:
        return len(np.unique(self.given.bin_of_each_code()))

    @cached_property
    def view(self) -> View:
        return self.given

    def fitted(self) -> tuple[Rule, View]:
        return self.rule, self.given


class GivenAxis(Axis):
    """An axis with only one choice of bins."""

    def __init__(self, levels: Levels, rule: Rule, view: View, acts_alone: bool) -> None:
        super().__init__(levels, is_scale=True, acts_alone=acts_alone)
        self.is_ordered, self.rule = False, rule
        self.apart = _GivenBinning(levels, view.bin_of_each_code()[levels.codes], False, rule, view)

    def even(self, most: int) -> Binning:
        return self.apart

    def groups(self, margin: Floats, freedom: float) -> Iterator[Choice]:
        return iter(())

    def simplest(self, effects: Floats, curvatures: Floats, price: float, is_cut: bool) -> Binning:
        return self.apart
