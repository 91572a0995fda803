"""What the user asked of the columns' bins and effects."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from catsieve.binning.axes import Axis
from catsieve.binning.given import GivenAxis
from catsieve.binning.levels import Levels
from catsieve.binning.rules import Cuts, Rule
from catsieve.coding.columns.codes import Coding
from catsieve.counting.counts import Tables, View
from catsieve.model.points import Scaling


@dataclass(frozen=True)
class Card:
    """What makes a profile a scorecard. If `is_monotone`, a turn needs clear evidence."""

    scaling: Scaling
    max_bins: int
    min_events: int
    is_monotone: bool


@dataclass(frozen=True)
class Shaping:
    """Columns are numbers in the schema.

    Attributes:
        given: The rules that must be kept, each with the view that bins as it does.
        special: Values that keep a bin each.
        directions: 1 if the event, or a quantity, must rise along a column, -1 if it must fall,
            and 0 if it may do either.
        event: The place of that class.
    """

    given: Mapping[int, tuple[Rule, View]] = field(default_factory=dict)
    special: Mapping[int, tuple[float, ...]] = field(default_factory=dict)
    directions: Mapping[int, int] = field(default_factory=dict)
    event: int = 1
    card: Card | None = None

    def restrains(self, column: int) -> bool:
        """Whether the column's effect is changed after it has been fitted freely."""
        return self.card is not None or column in self.directions

    def axis(self, table: Tables, coding: Coding) -> Axis:
        """One column's counts as an axis."""
        column = int(table.columns[0])
        is_directed, special = column in self.directions, self.special.get(column, ())
        if column in self.given:
            rule, view = self.given[column]
            levels = Levels.of(table, coding, rule.special if isinstance(rule, Cuts) else ())
            return GivenAxis(levels, rule, view, acts_alone=is_directed)
        # A scorecard must place amounts that it never saw, which a list of values cannot.
        is_scale = is_directed or bool(special) or bool(self.card and not coding.may_be_codes)
        return Axis(Levels.of(table, coding, special), is_scale=is_scale, acts_alone=is_directed)
