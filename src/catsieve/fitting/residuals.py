"""What a fit leaves, from which any further table is judged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

from catsieve.arrays import Floats
from catsieve.binning.levels import Binning
from catsieve.counting.counts import View
from catsieve.fitting.grid import Sums
from catsieve.fitting.samples import Sample
from catsieve.fitting.tables import Lens, Offer, Shape, Table
from catsieve.measures.evidence import Evidence, weigh


@dataclass(frozen=True, eq=False)
class Residuals:
    """A sample's residuals through one lens. They last until the `means` change.

    `tables` are those that gave the means.
    """

    sample: Sample
    means: Floats
    lens: Lens
    tables: Sequence[Table] = ()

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
        return Sums(self.sample.grid, self.values)

    @cached_property
    def row_counts(self) -> Sums:
        """The rows behind the values."""
        return Sums(self.sample.grid, self.sample.row_counts)

    def freedom(self, binnings: Sequence[Binning]) -> float:
        """The share of a table's slots that the intercept and single columns leave to it."""
        spent = sum(map(self._spent, binnings)) if len(binnings) > 1 else 0
        return max(1 - (1 + spent) / prod(one.size for one in binnings), 0.25)

    def _spent(self, binning: Binning) -> float:
        """The degrees of freedom that a column's own tables have used."""
        own = self._own_tables.get(binning.levels.column, ())
        return min(sum(table.degrees_of_freedom for table in own), binning.size - 1)

    @cached_property
    def _own_tables(self) -> dict[int, list[Table]]:
        tables: dict[int, list[Table]] = {}
        for table in self.tables:
            if len(table.shape.views) == 1:
                tables.setdefault(table.shape.views[0].column, []).append(table)
        return tables

    def weigh(self, margin: Floats, freedom: float, spread: Floats | None = None) -> Evidence:
        """The evidence in a margin of these residuals."""
        return weigh(margin, freedom / self.lens.tie, spread)

    def offer(self, shape: Shape, margin: Floats) -> Offer:
        """A shape with the evidence in its components' margin."""
        evidence = self.weigh(margin, shape.freedom, shape.spread)
        return Offer(shape, evidence.variance / self.lens.temper, evidence.nats - shape.log_ways)
