"""A quantity on the scale on which it is searched and fitted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from math import inf, sqrt
from typing import Any

from catsieve.counting.counter import Counter
from catsieve.counting.piece import Piece
from catsieve.model.predictor import Predictor


@dataclass(frozen=True)
class Scale:
    """Values are held within `bounds`, and then counted in `unit`s from `origin`, their mean.

    Classes have no bounds. `is_held` if some value lies beyond them.
    """

    origin: float = 0.0
    unit: float = 1.0
    bounds: tuple[float, float] | None = None
    is_held: bool = False

    @classmethod
    def of(cls, counter: Counter) -> Scale:
        """A few values may lie as far beyond all the others as those span, but no further."""
        if (extent := counter.schema.extent) is None:
            return cls()
        span = extent.high - extent.low if extent.high > extent.low else inf
        bounds = max(extent.lowest, extent.low - span), min(extent.highest, extent.high + span)
        middle, half = bounds[0] / 2 + bounds[1] / 2, (bounds[1] / 2 - bounds[0] / 2) or 1.0
        rough = cls(middle, half, bounds).applied(counter)
        rows, total, square = rough.moments(rough.root)[0].sum(1)
        unit = half * sqrt(max(square / rows - (total / rows) ** 2, 0)) or 1.0
        return cls(
            middle + half * rough.mean, unit, bounds, bounds != (extent.lowest, extent.highest)
        )

    def applied(self, counter: Counter, hold: bool = True) -> Counter:
        """A counter whose values are on this scale."""
        if self.bounds is None:
            return counter
        return counter.changed(partial(self._values, self.bounds if hold else (-inf, inf)))

    def undone(self, predictor: Predictor) -> Predictor:
        """A predictor on this scale as one of the target itself."""
        return replace(predictor, bounds=self.bounds).rounded(self.unit, self.origin)

    def _values(self, bounds: tuple[float, float], piece: Piece, _: int) -> dict[str, Any]:
        assert piece.values is not None
        values = piece.values.clip(*bounds)
        values -= self.origin
        values /= self.unit
        return {"values": values}
