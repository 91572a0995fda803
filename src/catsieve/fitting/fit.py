"""A sum of small tables, fitted to cells by Newton's method."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.counting.counts import View
from catsieve.fitting import kernels
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.samples import Sample, sample_of
from catsieve.fitting.tables import Lens, Shape, Table
from catsieve.measures.evidence import weigh

_FLAT_PRIOR = 1e8
_MOST_STEPS = 12
# Tables that are fitted in turn settle sooner if each steps a little too far.
_OVERSHOOT = 0.3


class Fit:
    """Some tables, and the means that they give each cell. The first is the intercept."""

    def __init__(self, sample: Sample, tables: Iterable[Table], means: Floats) -> None:
        self.sample, self.tables, self.means = sample, list(tables), means

    @classmethod
    def of(cls, sample: Sample, tables: Sequence[Table] = ()) -> Fit:
        """These tables on some cells, or else only an intercept."""
        if not tables:
            tables = [
                Table.empty(Shape((), sample.lenses[0], np.ones(1)), _FLAT_PRIOR, sample.width)
            ]
            tables[0].effects[:] = tables[0].weights[:] = sample.intercept()
        fit = cls(sample, tables, np.tile(sample.means(tables[0].effects), (len(sample.rows), 1)))
        for table in tables[1:]:
            fit._shift(table.shape, table.effects)
        return fit

    def telling_apart(self, columns: Iterable[int]) -> Fit:
        """The fit on cells that can take tables of these columns too."""
        sample, before = self.sample, self.sample.cells
        if (cells := sample.counter.telling_apart(columns, before)) is before:
            return self
        means = self.means.take(cells.within(before), axis=0)
        return Fit(sample_of(sample.counter, cells), self.tables, means)

    def copy(self) -> Fit:
        """One that may be changed."""
        return Fit(self.sample, self.tables, self.means.copy())

    def without(self, column: int) -> Fit:
        """A copy without a column's tables. The others have not yet made up for them."""
        kept = [table for table in self.tables if column not in table.shape.columns]
        other = Fit(self.sample, kept, self.means.copy())
        for table in self.tables:
            if column in table.shape.columns:
                other._shift(table.shape, -table.effects)
        return other

    def holding(self, view: View, effects: Floats) -> Fit:
        """A copy in which a column's tables have given way to these effects, which stay put."""
        other, sample = self.without(view.column), self.sample
        shape = Shape((view,), sample.lenses[0], np.ones(view.size))
        table = Table.empty(shape, float((effects**2).mean()), sample.width)
        other.tables.append(replace(table, effects=effects, is_held=True))
        other._shift(shape, effects)
        return other

    @cached_property
    def residuals(self) -> list[Residuals]:
        """Through each lens that is of use."""
        return [Residuals(self.sample, self.means, one, self.tables[:]) for one in self._lenses]

    @property
    def _lenses(self) -> list[Lens]:
        """An order that was only guessed is dropped if the first table does not follow it."""
        sample = self.sample
        if (
            len(sample.lenses) == 1
            or len(self.tables) == 1
            or sample.counter.schema.kind != "scale"
        ):
            return sample.lenses
        effects, shares, scores = self.tables[1].effects, sample.overall, sample.lenses[1].scores
        assert scores is not None
        effects = effects - effects.mean(0)
        along = ((effects @ (shares * scores)) ** 2).sum()
        whole = ((effects - (effects @ shares)[:, None]) ** 2 @ shares).sum()
        return sample.lenses if along >= tuning.ORDER_SHARE * whole else sample.lenses[:1]

    @cached_property
    def loss(self) -> float:
        """Minus the log-likelihood."""
        return self.sample.loss(self.means)

    @property
    def initial_loss(self) -> float:
        """The loss without columns, in the units of present gains."""
        return self.sample.losses(self.loss)[0]

    @property
    def share_left(self) -> float:
        """The part of the initial loss that the tables leave."""
        initial, left = self.sample.losses(self.loss)
        return left / initial if initial > 0 else 1.0

    @property
    def stake(self) -> float:
        """The yardstick for a gain: the loss that has been removed, or that left if it is less."""
        initial, left = self.sample.losses(self.loss)
        return max(min(initial - left, left), initial / 50)

    @property
    def is_exact(self) -> bool:
        """Whether so little loss is left that the columns determine the target."""
        return self.share_left < 1 / 500

    def cost(self, known: int = 1) -> float:
        """Minus the log marginal likelihood, taking the first so many tables as given."""
        # A tempered table has a narrower prior, and pays as if for that many times the parameters.
        cost = self.loss + sum(table.penalty for table in self.tables[1:])
        for table in self.tables[known:]:
            shape, doubt = table.shape, np.log1p(table.certainty).sum()
            cost += shape.noise * doubt / 2 + shape.log_ways * shape.lens.temper
        return cost

    def evidence(self, column: int) -> float:
        """The evidence for a column's tables, if the others stay as they are."""
        return sum(
            weigh(table.margin, table.shape.noise, table.shape.spread).nats
            for table in self.tables
            if column in table.shape.columns
        )

    def add(self, shape: Shape, variance: float) -> None:
        """Add a table, and take the first step of fitting it."""
        self.tables.append(Table.empty(shape, variance, self.sample.width))
        self._step(len(self.tables) - 1)

    def loosen(self, columns: frozenset[int]) -> None:
        """Widen the priors of these columns' tables, where their effects have outgrown them.

        A prior is first set from the residuals of a fit without the table, which understate a
        strong effect. Another table would otherwise be added for the rest.
        """
        places = [at for at, table in enumerate(self.tables) if table.shape.columns == columns]
        tolerance = self._tolerance
        for at in places:
            for _ in range(_MOST_STEPS):
                old, shape = self.tables[at], self.tables[at].shape
                best = weigh(old.margin, shape.noise, shape.spread).variance
                self.tables[at] = replace(old, variance=max(old.variance, best))
                if self._step(at, tolerance / len(self.tables) / 2) < tolerance:
                    break

    def settle(self, sweeps: int, resting: int = 0, tolerance: float | None = None) -> None:
        """Fit each table in turn while it still moves. Interactions before `resting` stay put."""
        tolerance = tolerance or self._tolerance
        places = [(at, table) for at, table in enumerate(self.tables) if not table.is_held]
        moving = [at for at, table in places if at >= resting or len(table.shape.views) < 2]
        for _ in range(sweeps):
            gains = [self._step(at, tolerance / len(self.tables) / 2, _OVERSHOOT) for at in moving]
            if sum(gains) < tolerance:
                break
            least = sum(gains) / len(self.tables) / 2
            moving = [at for at, gain in zip(moving, gains, strict=True) if gain > least or not at]

    @property
    def _tolerance(self) -> float:
        return max(0.1, 2 * tuning.DETAIL_SHARE * self.stake)

    def _step(self, at: int, least: float = 0.0, overshoot: float = 0.0) -> float:
        """The gain of one step for a table. One that gains too little is not worth a pass."""
        table = self.tables[at]
        shape, lens, weights = table.shape, table.shape.lens, table.weights.copy()
        margin = self.sample.margin(shape, self.means)
        step, reach = np.empty((len(margin), lens.width)), (lens.length + overshoot, lens.longest)
        if shape.basis is None:
            gain = kernels.step_levels(margin, table.prior, *reach, weights, step)
        else:
            curves, own = (shape.basis, len(shape.views) == 1), np.empty_like(table.margin)
            gain = kernels.step_curves(margin, *curves, table.prior, *reach, weights, step, own)
            margin = own
        if gain < least:
            self.tables[at] = Table(shape, table.variance, table.effects, table.weights, margin)
            return gain
        step = step if lens.scores is None else step * lens.scores
        self.tables[at] = Table(shape, table.variance, table.effects + step, weights, margin)
        self._shift(shape, step)
        return gain

    def _shift(self, shape: Shape, effects: Floats) -> None:
        self.sample.shift(self.means, self.sample.grid.slots(shape), effects)
        for name in ("residuals", "loss"):
            vars(self).pop(name, None)
