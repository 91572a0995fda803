"""The two kinds of weight, read and checked."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from catsieve.arrays import Flags, Floats
from catsieve.errors import DataError, LimitError
from catsieve.inputs.raw import Raw, as_floats
from catsieve.inputs.text.quantities import as_ordered
from catsieve.limits import MOST_COUNTED_ROWS, WIDEST_WEIGHT_RATIO


@dataclass(frozen=True)
class WeightSums:
    """Sums of sampling weights and their squares, in units of `most` so that none overflows."""

    least: float
    most: float
    total: float
    square: float

    @classmethod
    def of(cls, weights: Floats, counts: Floats | None) -> WeightSums:
        """The sums for rows that are repeated `counts` times."""
        most = weights.max(initial=0)
        shares = weights / most
        mass = shares if counts is None else shares * counts
        return cls(weights.min(initial=np.inf), most, mass.sum(), (mass * shares).sum())

    @classmethod
    def merge(cls, parts: Sequence[WeightSums]) -> WeightSums:
        """The sums for the rows of all the parts."""
        most = max(part.most for part in parts)
        total = sum(part.total * (part.most / most) for part in parts if part.most)
        square = sum(part.square * (part.most / most) ** 2 for part in parts if part.most)
        return cls(min(part.least for part in parts), most, total, square)

    @property
    def vary(self) -> bool:
        """Whether the weights differ. Equal ones are no weights."""
        return self.least < self.most

    def check_range(self) -> None:
        """Refuse weights that are too far apart to compute with."""
        if self.least < self.most / WIDEST_WEIGHT_RATIO:
            raise LimitError(
                f"The weights run from {self.least:g} to {self.most:g}, and the limit for their "
                f"ratio is {WIDEST_WEIGHT_RATIO:g}. Set the negligible ones to 0."
            )

    def scaled(self, weights: Floats) -> Floats:
        """Some of the weights, on the scale where all sum to Kish's effective number of rows."""
        return weights / self.most * (self.total / self.square)


def read_weights(
    name: Hashable, column: Raw, used: Flags, place_of: Callable[[int], str], *, whole: bool
) -> Floats:
    """Sampling weights or, if `whole`, counts. Only the `used` rows need a valid one."""
    ordered = as_ordered(name, column)
    if ordered.unit != "number":
        raise DataError(f"Column {name!r} holds dates or times, which cannot be weights.")
    weights = as_floats(ordered)
    valid = np.isfinite(weights) & (weights >= 0)
    if whole:
        valid &= np.floor(weights) == weights
    valid |= ~used
    if valid.all():
        if whole and (weights / MOST_COUNTED_ROWS).sum(where=used) > 1:
            raise LimitError(
                f"The counts in {name!r} add up to more than {MOST_COUNTED_ROWS:,} rows, which is "
                "the limit. If they are not repeated rows, pass them as weights."
            )
        return weights
    row = int(np.argmin(valid))
    found = "no value" if np.isnan(weights[row]) else f"{weights[row]:g}"
    rule = (
        "Counts must be whole numbers, 0 or more; pass sampling weights as weights instead."
        if whole
        else "Weights must be finite numbers, 0 or more; a weight of 0 leaves the row out."
    )
    raise DataError(f"Column {name!r} has {found} in {place_of(row)}. {rule}")
