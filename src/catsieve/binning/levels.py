"""One column's counts, and the way from a choice of bins to a view and a rule."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve.arrays import Codes, Floats, Ints, code_type, halves
from catsieve.binning.rounding import roundest_cut
from catsieve.binning.rules import Cuts, Groups, Rule
from catsieve.coding.columns.codes import Coding, Nominal, Ordered
from catsieve.coding.target import label_order
from catsieve.counting.counts import Tables, View, run_starts
from catsieve.inputs.units import from_number

# Merging takes cubic time, so more levels than this are first gathered into boxes.
MOST_LEVELS_TO_MERGE = 128


@dataclass(frozen=True, eq=False)
class Levels:
    """The codes of a column that are free to share bins: those that occur, in order.

    Missing and `special` values are not among them, since each keeps a bin to itself. The
    coding's words are the last of the special values. Those of labels are the codes that are no
    part of their scale.
    """

    column: int
    coding: Coding
    codes: Ints
    by_code: Floats
    special: tuple[float, ...] = ()

    @classmethod
    def of(cls, table: Tables, coding: Coding, special: tuple[float, ...] = ()) -> Levels:
        """The levels in one column's table."""
        weight = np.bincount(table.level, table.weight, coding.size).astype(np.float64)
        free = weight[: coding.size - coding.has_missing] > 0
        if isinstance(coding, Ordered) and (special or coding.words):
            special = (*special, *coding.low[: len(coding.words)].tolist())
        elif isinstance(coding, Nominal):
            special = tuple(range(coding.ranked, len(coding.levels))) if coding.ranked else ()
        if special:
            free &= ~np.isin(_values(coding), special)
        codes = np.flatnonzero(free)
        if isinstance(coding, Nominal) and not coding.ranked and len(codes) <= MOST_LEVELS_TO_MERGE:
            # Codes follow the rows' order, which must not decide between levels that tie exactly.
            codes = np.array(sorted(codes, key=lambda code: label_order(coding.levels[code])), int)
        return cls(int(table.columns[0]), coding, codes, weight, special)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def weight(self) -> Floats:
        """That of each level. `by_code` has that of every code."""
        return self.by_code[self.codes]

    @cached_property
    def total(self) -> float:
        """The weight of all the rows."""
        return float(self.by_code.sum())

    def halves(self, margin: Floats) -> tuple[Floats, Floats]:
        """Each level's sums and its curvatures, from `margin[code, context, field]`."""
        sums, curvatures = halves(margin[self.codes])
        return sums.reshape(len(sums), -1), curvatures.reshape(len(sums), -1)

    def lookup(self, bins: Ints) -> Codes:
        """The bin of every code, given that of each level, numbered as a rule numbers them.

        A matrix of bins gives a lookup for each of its rows.
        """
        free = bins.max(-1, initial=-1, keepdims=True) + 1
        size = free + len(self.special)
        lookup = np.empty((*bins.shape[:-1], self.coding.size), code_type(int(size.max()) + 2))
        lookup[...] = size + 1
        lookup[..., self.codes] = bins
        for number, value in enumerate(self.special):
            lookup[..., np.flatnonzero(_values(self.coding) == value)] = free + number
        if self.coding.has_missing:
            lookup[..., -1:] = size
        return lookup


@dataclass(frozen=True, eq=False)
class Binning:
    """A bin for each level: runs of neighbours if `is_cut`, and any groups otherwise."""

    levels: Levels
    bins: Ints
    is_cut: bool

    @cached_property
    def size(self) -> int:
        """The number of bins that hold rows."""
        has_missing = self.levels.coding.has_missing
        return int(self.bins.max(initial=-1)) + 1 + len(self.levels.special) + has_missing

    @cached_property
    def view(self) -> View:
        """The view that counts rows by these bins."""
        levels, bins = self.levels, self.bins
        lookup = levels.lookup(bins)
        if self.is_cut and len(bins):  # a fold may lack some values
            values = np.flatnonzero(~np.isin(_values(levels.coding), levels.special))
            lookup[values] = bins[np.minimum(levels.codes.searchsorted(values), len(bins) - 1)]
        return View(levels.column, int(lookup.max()) + 1, lookup)

    def fitted(self) -> tuple[Rule, View]:
        """The rule, and the view that bins every code as the rule would, seen or not."""
        coding = self.levels.coding
        if self.is_cut and isinstance(coding, Ordered):
            starts = run_starts(self.bins)[1:]
            below, above = self.levels.codes[starts - 1], self.levels.codes[starts]
            gaps = zip(coding.high[below].tolist(), coding.low[above].tolist(), strict=True)
            edges = tuple(roundest_cut(low, high, coding.unit) for low, high in gaps)
            special = self.levels.special
            cuts = Cuts(
                edges, coding.unit, special[: len(special) - len(coding.words)], coding.words
            )
            return cuts, view_of(cuts, self.levels.column, coding)
        codes, apart = self.levels.codes, []
        if isinstance(coding, Nominal):
            labels = coding.levels[codes].tolist()
            apart = [[coding.levels[int(code)]] for code in self.levels.special]
        else:
            labels = [from_number(value, coding.unit) for value in coding.low[codes].tolist()]
        members: dict[int, list[object]] = {}
        for at in sorted(
            range(len(labels)), key=None if coding.ranked else lambda at: label_order(labels[at])
        ):
            members.setdefault(int(self.bins[at]), []).append(labels[at])
        groups = Groups(tuple(map(tuple, [*members.values(), *apart])))
        lookup = self.levels.lookup(np.argsort(list(members))[self.bins])
        return groups, View(self.levels.column, groups.size + 2, lookup)


def _values(coding: Coding) -> Floats:
    return coding.low if isinstance(coding, Ordered) else np.arange(len(coding.levels), dtype=float)


def view_of(cuts: Cuts, column: int, coding: Ordered) -> View:
    """The view that bins a column's codes by cuts that fall between them."""
    values = np.append(coding.high, [np.nan] * coding.has_missing)
    return View(column, cuts.size + 2, cuts.bins_of(values))
