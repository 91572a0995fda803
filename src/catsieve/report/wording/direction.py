"""How a rate or a mean moves over some groups of rows, in a sentence."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Array, Flags, Floats, Ints
from catsieve.report.formatting import percent, thin
from catsieve.report.wording.phrases import amount_writer

# A headline does not rest on a smaller share of the rows, unless they hold this much of the effect.
_LEAST_QUOTED, _TELLING = 0.02, 0.25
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
        are_numbers: Whether the scale runs from less to more. Labels may run either way.
        label: A group's own words, and `condition` those for the column being in it.
    """

    called: str
    values: Floats
    is_rate: bool
    sizes: Floats
    bases: Array | None
    in_order: Flags
    may_be_codes: bool
    are_numbers: bool
    label: Callable[[int], str]
    condition: Callable[[int], str]

    def sentence(self, subject: str) -> str | None:
        """From what to what it runs over the well-filled groups, if two differ."""
        values, places = self.values, self._quotable()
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
                verb, start, end = "rises" if rise > 0 else "falls", *map(self.label, (first, last))
                if self.are_numbers:
                    span = f"from {text(first)} ({start}) to {text(last)} ({end})"
                    return f"{subject} {verb} with {self.called}, {span}."
                span = f"from {text(first)} to {text(last)}"
                return f"{subject} {verb} {span} as {self.called} goes from {start} to {end}."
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

    def _quotable(self) -> Ints:
        """The groups that can be quoted. There are none if the effect lies in the others."""
        places = np.flatnonzero(np.isfinite(self.values) & (self.sizes > 0))
        sizes, values = self.sizes[places], self.values[places]
        effects = sizes * (values - sizes @ values / sizes.sum().clip(1e-300)) ** 2
        is_large = sizes >= _LEAST_QUOTED * self.sizes.sum()
        is_quoted = is_large | (effects > _TELLING * effects.sum())
        is_quoted &= ~thin(self.bases, len(self.sizes))[places]
        is_missed = effects[~is_quoted].max(initial=0) > effects.sum() / 2
        return places.compress(is_quoted & ~is_missed)
