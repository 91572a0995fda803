"""What a fit leaves, from which any further table is judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

from catsieve.arrays import Floats
from catsieve.binning.levels import Binning
from catsieve.counting.counts import View
from catsieve.fitting.samples import Sample
from catsieve.fitting.sums import Sums
from catsieve.fitting.tables import Lens, Offer, Shape
from catsieve.measures.evidence import Evidence, weigh


@dataclass(frozen=True, eq=False)
class Residuals:
    """A sample's residuals through one lens. They last until the `means` change.

    `spent` is the degrees of freedom that each column's own tables have used.
    """

    sample: Sample
    means: Floats
    lens: Lens
    spent: Mapping[int, float]

    @cached_property
    def values(self) -> Floats:
        """Each cell's sums and curvatures."""
        values = self.sample.residuals(self.means, self.lens)
        if self.lens.temper != 1:
            values /= self.lens.temper
        return values

    @cached_property
    def scatter(self) -> Floats:
        return self.sample.scatter(self.means, self.lens)

    def tempered(self, effect: float) -> Residuals:
        """The residuals if so many rows tell only as much as one."""
        return replace(self, lens=replace(self.lens, temper=effect))

    def margin(self, views: Sequence[View]) -> Floats:
        """The values in each slot."""
        return self._sums.by(views)

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self.sample.sums, self.sample.counter.view, self.values)

    def freedom(self, binnings: Sequence[Binning]) -> float:
        """The share of a table's slots that the intercept and single columns leave to it."""
        spent = sum(min(self.spent.get(one.levels.column, 0), one.size - 1) for one in binnings)
        slots = prod(one.size for one in binnings)
        return max(1 - (1 + spent * (len(binnings) > 1)) / slots, 0.25)

    def weigh(self, margin: Floats, freedom: float, spread: Floats | None = None) -> Evidence:
        """The evidence in a margin of these residuals."""
        return weigh(margin, freedom / self.lens.tie, spread)

    def offer(self, shape: Shape, margin: Floats) -> Offer:
        """A shape with the evidence in its components' margin."""
        evidence = self.weigh(margin, shape.freedom, shape.spread)
        return Offer(shape, evidence.variance / self.lens.temper, evidence.nats - shape.log_ways)
