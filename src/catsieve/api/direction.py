"""How a rate or a mean moves over some groups of rows, in a sentence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catsieve.api.phrases import amount_writer
from catsieve.arrays import Array, Flags, Floats
from catsieve.report.formatting import percent, thin

# A headline does not rest on a smaller share of the rows.
_LEAST_QUOTED = 0.02
_TREND = 0.7
# Fewer codes than this would often be in order by chance.
_FEWEST_CODES = 4
_LONGEST_REPEATED = 24


@dataclass(frozen=True)
class Course:
    """A rate or a mean in each group that the column `called` makes.

    Attributes:
        sizes: The groups' weights, and `bases` their rows if those are known.
        in_order: Which groups lie along a scale.
        may_be_codes: Whether that order may mean nothing, so that a trend must be flawless.
        label: A group's own words, and `condition` those for the column being in it.
    """

    called: str
    values: Floats
    is_rate: bool
    sizes: Floats
    bases: Array | None
    in_order: Flags
    may_be_codes: bool
    label: Callable[[int], str]
    condition: Callable[[int], str]

    def sentence(self, subject: str) -> str | None:
        """From what to what it runs over the well-filled groups, if two differ."""
        sizes, values = self.sizes, self.values
        is_filled = ~thin(self.bases, len(sizes)) & (sizes >= _LEAST_QUOTED * sizes.sum())
        places = np.flatnonzero(is_filled & np.isfinite(values))
        if len(places) < 2:
            return None
        amount = amount_writer(values[places])

        def text(at: int) -> str:
            rows = np.inf if self.bases is None else self.bases[at]
            return percent(values[at], rows) if self.is_rate else amount(values[at])

        if len(scale := places[self.in_order[places]]) > 1:
            first, last = scale[[0, -1]].tolist()
            rise, whole = values[last] - values[first], np.ptp(values[places])
            # A trend is claimed if its ends are all but the extremes, and it seldom turns back.
            steps = np.diff(values[scale])
            is_trend = abs(rise) >= _TREND * max(whole, np.abs(steps).sum())
            if self.may_be_codes:
                is_trend &= len(scale) >= _FEWEST_CODES and (steps * rise > 0).all()
            if is_trend and text(first) != text(last):
                return (
                    f"{subject} {'rises' if rise > 0 else 'falls'} with {self.called}, from "
                    f"{text(first)} ({self.label(first)}) to {text(last)} ({self.label(last)})."
                )
        low, high = places[[values[places].argmin(), values[places].argmax()]].tolist()
        if text(low) == text(high):
            return None
        if len(self.called) > _LONGEST_REPEATED:
            return (
                f"{subject} differs by {self.called}, from "
                f"{text(low)} ({self.label(low)}) to {text(high)} ({self.label(high)})."
            )
        return (
            f"{subject} runs from {text(low)} where {self.condition(low)} "
            f"to {text(high)} where {self.condition(high)}."
        )
