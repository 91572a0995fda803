"""Each column in its two roles: as something to explain, and as a stand-in for others."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Floats, code_type
from catsieve.coding.columns.codes import MOST_INTEGER_CODES, Coding, Ordered, even_bins
from catsieve.coding.columns.roles import NAMED_AS_KEY
from catsieve.counting.counts import View

# Bins of a number that is explained. They blur its ranks by 1 part in 4,096 of their variance.
_RANK_BINS = 64
# The most bins of a number that stands in alone, in a pair and in a triple: 4,096 cells each.
_MOST_BINS = {1: 4096, 2: 64, 3: 16}
_ROWS_A_CELL = 4


def mid_ranks(weights: Floats) -> Floats:
    """The middle of each weight's stretch of the total, as a share of it."""
    ranks: Floats = (weights.cumsum() - weights / 2) / weights.sum()
    return ranks


@dataclass(frozen=True, eq=False)
class Column:
    """A column with the weight at each of its codes, in a table of so many `rows`."""

    number: int
    name: Hashable
    coding: Coding
    weights: Floats
    rows: int

    @property
    def levels(self) -> int:
        """The number of codes, missing aside."""
        return self.coding.size - self.coding.has_missing

    @property
    def is_quantity(self) -> bool:
        """Whether it is explained by its ranks, and not value by value."""
        return isinstance(self.coding, Ordered) and self.levels > MOST_INTEGER_CODES

    @property
    def is_exact(self) -> bool:
        """Whether each value has a code of its own."""
        coding = self.coding
        return not isinstance(coding, Ordered) or bool((coding.low == coding.high).all())

    @property
    def has_gaps(self) -> bool:
        """Whether its last code, or bin, means no answer. In a tick box, a blank is an answer."""
        return self.coding.has_missing and self.levels > 1

    @property
    def is_identifier(self) -> bool:
        """Whether it numbers the rows, or names units of several rows, like people in a panel."""
        coding = self.coding
        is_count = (
            isinstance(coding, Ordered) and self.levels == self.rows == np.ptp(coding.high) + 1
        )
        return self.levels > MOST_INTEGER_CODES and bool(
            is_count or NAMED_AS_KEY.search(str(self.name))
        )

    @property
    def uncommon_share(self) -> float:
        """The share of rows that have a value, other than the commonest."""
        answers = self.answers(self.as_target)
        return float((answers.sum() - answers.max()) / self.weights.sum())

    @cached_property
    def as_target(self) -> View:
        """The bins to explain."""
        return self._in_bins(_RANK_BINS)

    def as_stand_in(self, size: int) -> View:
        """The bins that it has in a set of so many columns."""
        return self._stand_ins[size]

    @cached_property
    def _stand_ins(self) -> dict[int, View]:
        cells = self.rows * self.uncommon_share / _ROWS_A_CELL
        return {
            size: self._in_bins(max(min(int(cells ** (1 / size)), most), 2))
            for size, most in _MOST_BINS.items()
        }

    def answers(self, view: View) -> Floats:
        """The weight in each bin of a view, without that for gaps."""
        weights = self.weights if view.lookup is None else np.bincount(view.lookup, self.weights)
        return weights[: view.size - self.has_gaps].astype(np.float64)

    @cached_property
    def ranks(self) -> Floats:
        """The middle rank of each bin to explain, between 0 and 1."""
        return mid_ranks(self.answers(self.as_target))

    def _in_bins(self, most: int) -> View:
        if not self.is_quantity or self.levels <= most:
            return View(self.number, self.coding.size)
        lookup = even_bins(self.weights[: self.levels], most)
        lookup = np.append(lookup, np.full(int(self.has_gaps), lookup[-1] + 1))
        size = int(lookup[-1]) + 1
        return View(self.number, size, lookup.astype(code_type(size)))
