"""A sum of small tables that minimises a penalised loss.

    objective = loss / dispersion + sum of coefficient**2 / (2 * its prior variance)

It is minimised by conjugate gradients (Polak and Ribière), preconditioned by the Hessian's blocks.
Each step has Newton's length, and is halved until it goes downhill. Between descents, the prior
variances and the dispersion move towards their marginal likelihood (MacKay, 1992).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats
from catsieve.counting.counts import View
from catsieve.fitting.hessian import DenseBlock
from catsieve.fitting.layout import Layout, sum_of
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.sample import Sample
from catsieve.fitting.tables import Offer, Shape, Table

_FLAT_PRIOR, _NOTHING = 1e8, 1e-8
_MOST_UPDATES, _MOST_STEPS, _MOST_HALVINGS = 12, 200, 40


@dataclass(frozen=True, eq=False)
class Fit:
    """Some tables, their sum `eta` in each cell, and the means and the loss that it gives.

    `blocks` has the Hessian as it was last counted: of the tables by field, and of the trends.
    """

    sample: Sample
    tables: tuple[Table, ...]
    eta: Floats
    means: Floats
    loss: float
    dispersion: float = 1.0
    blocks: dict[bool, DenseBlock] = field(default_factory=dict)

    @classmethod
    def start(cls, sample: Sample) -> Fit:
        """The fit of an intercept."""
        target, one = sample.target, np.ones(1)
        intercept = target.intercept()[None]
        tables = [Table(Shape((), one), _FLAT_PRIOR, intercept, np.ones_like(intercept))]
        if target.scores is not None:  # the trends' block needs one too
            shape = Shape((), one, is_trend=True, freedom=0.0)
            tables.append(Table(shape, _FLAT_PRIOR, np.zeros((1, 1)), np.ones((1, 1))))
        return cls.of(sample, tables).reweighed()

    @classmethod
    def of(cls, sample: Sample, tables: Sequence[Table], dispersion: float = 1.0) -> Fit:
        """These tables as they are, on any cells."""
        eta = sum_of(sample, tables)
        means, loss = sample.target.evaluate(sample.moments, eta)
        return cls(sample, tuple(tables), eta, means, loss, dispersion)

    def telling_apart(self, columns: Iterable[int]) -> Fit:
        """The same fit on cells that can take tables of these columns too."""
        if (sample := self.sample.telling_apart(columns)) is self.sample:
            return self
        parents = sample.cells.within(self.sample.cells)
        eta, means = self.eta.take(parents, axis=0), self.means.take(parents, axis=0)
        return replace(self, sample=sample, eta=eta, means=means)

    def adding(self, offer: Offer) -> Fit:
        """The fit with one more table, which is still 0."""
        shape = offer.shape
        curvatures = self.residuals[shape.is_trend].curvatures
        information = shape.information(self.sample.sums_in(shape, curvatures))
        variance = max(offer.variance, tuning.NARROWEST_PRIOR)
        table = Table(shape, variance, np.zeros_like(information), information)
        table = replace(table, freedom=_freedom(table, 1 / (information + table.precision)))
        return replace(self, tables=(*self.tables, table))

    def without(self, column: int) -> Fit:
        """The fit without a column's tables. The others have not yet made up for them."""
        gone = [table for table in self.tables if column in table.shape.columns]
        kept = [table for table in self.tables if table not in gone]
        return self._at(kept, self.eta - sum_of(self.sample, gone)) if gone else self

    def holding(self, view: View, effects: Floats) -> Fit:
        """The fit in which a column's tables have given way to these effects, which stay put."""
        other, shape = self.without(view.column), Shape((view,), np.ones(view.size))
        table = Table(shape, _FLAT_PRIOR, effects, np.zeros_like(effects), is_held=True)
        return other._at([*other.tables, table], other.eta + effects[self.sample.bins(view)])

    def settled(self) -> Fit:
        """The minimum of the objective, under priors and a dispersion that suit it."""
        fit = self.descended()
        for _ in range(_MOST_UPDATES):
            before = fit.reweighed()
            fit = before.descended()
            if before.objective - fit.objective < 10 * fit.tolerance:
                break
        return fit.recounted()

    def descended(self, only: Collection[Shape] | None = None, steps: int = _MOST_STEPS) -> Fit:
        """The minimum under the present priors, over all the tables or `only` some."""
        tables = [one for one in self.tables if not one.is_held and (not only or one.shape in only)]
        layout, sample = Layout(self.sample, tables), self.sample
        target, tolerance = sample.target, self.tolerance
        coefficients = layout.flat([table.coefficients for table in tables])
        precision = layout.flat([one.precision + 0 * one.coefficients for one in tables])
        eta, means, loss = self.eta, self.means, self.loss
        direction = last_gradient = np.zeros_like(coefficients)
        last_decrement = np.inf
        for step in range(steps):
            gradient = layout.residuals(means) / self.dispersion - precision * coefficients
            newton = layout.solve(gradient, () if only else self.blocks.values())
            # One step is always taken: a column like those of the fit would magnify what is left.
            if (decrement := float(gradient @ newton)) <= (2 * tolerance if step else _NOTHING):
                break
            momentum = max(decrement - float(last_gradient @ newton), 0) / last_decrement
            direction, last_gradient, last_decrement = (
                newton + momentum * direction,
                gradient,
                decrement,
            )
            change = layout.eta(direction)
            curvature = target.curvature_along(sample.weight, means, change) / self.dispersion
            length = gradient @ direction / (curvature + precision @ direction**2)
            objective = loss / self.dispersion + precision @ coefficients**2 / 2
            for _ in range(_MOST_HALVINGS):
                moved, new_eta = coefficients + length * direction, length * change
                new_eta += eta
                with np.errstate(all="ignore"):  # a step that overflows is not downhill
                    new_means, new_loss = target.evaluate(sample.moments, new_eta)
                if -np.inf < new_loss / self.dispersion + precision @ moved**2 / 2 < objective:
                    break
                length /= 2
            else:
                break
            coefficients, eta, means, loss = moved, new_eta, new_means, new_loss
        found = layout.by_shape(coefficients)
        tables = [
            replace(one, coefficients=found[one.shape]) if one.shape in found else one
            for one in self.tables
        ]
        return replace(self, tables=tuple(tables), eta=eta, means=means, loss=loss)

    def recounted(self) -> Fit:
        """The fit with the Hessian of its present means."""
        blocks = {
            way.is_trend: DenseBlock.count(self.sample, self._free(way), way.curvatures)
            for way in self.residuals
        }
        fit = replace(self, blocks=blocks)
        vars(fit).update(residuals=self.residuals)  # these it would only repeat
        return fit

    def reweighed(self) -> Fit:
        """The fit with its Hessian counted anew, and one update of its priors and dispersion."""
        sample, new = self.sample, dict[Shape, Table]()
        dispersion = sample.target.dispersion(self.loss, sample.all_rows - self.freedom)
        fit = replace(self, dispersion=dispersion).recounted()
        for way in fit.residuals:
            tables, block = self._free(way), fit.blocks[way.is_trend]
            columns = sample.columns([table.shape for table in tables])
            sums = columns.sums(np.arange(len(tables)), way.curvatures)
            for table, own in zip(tables, np.split(sums, columns.sizes.cumsum()), strict=False):
                new[table.shape] = _updated(table, table.shape.information(own), block)
        return replace(fit, tables=tuple(new.get(table.shape, table) for table in self.tables))

    @cached_property
    def residuals(self) -> list[Residuals]:
        """By field and then, if the classes may have an order, along it."""
        return Residuals.of(self.sample, self.means, self.dispersion, self.freedom)

    @property
    def intercept(self) -> Floats:
        scores = self.sample.target.scores
        return sum(
            (one.effects(scores)[0] for one in self.tables if not one.shape.views), np.zeros(1)
        )

    @property
    def objective(self) -> float:
        return self.loss / self.dispersion + sum(table.penalty for table in self.tables)

    @property
    def freedom(self) -> float:
        """The effective degrees of freedom."""
        return sum(table.freedom for table in self.tables)

    @property
    def tolerance(self) -> float:
        """How far above its minimum the objective may be left, by Newton's decrement."""
        return tuning.TOLERANCE * max(self.freedom, 1)

    @property
    def cost(self) -> float:
        """Minus the log marginal likelihood, by Laplace's method on the Hessian's diagonal."""
        cost = self.objective + self.sample.all_rows * log(self.dispersion) / 2
        return cost + sum(_complexity(table) for table in self.tables if table.shape.views)

    @property
    def share_left(self) -> float:
        """The part of the initial loss that the tables leave."""
        return self.loss / initial if (initial := self.sample.plain[1]) > 0 else 1.0

    @property
    def stake(self) -> float:
        """The yardstick for a gain: the loss that has been removed, or that left if it is less."""
        initial = self.sample.plain[1]
        return max(min(initial - self.loss, self.loss), initial / 50) / self.dispersion

    def cost_of_dropping(self, column: int) -> float:
        """About how far the objective would rise without a column, once the others had adjusted."""
        own, cost = [table for table in self.tables if column in table.shape.columns], 0.0
        for block in self.blocks.values():
            if dense := [table for table in own if table.shape in block.places]:
                cost += block.cost_of_dropping(dense)
                own = [table for table in own if table not in dense]
        return cost + sum(float((one.information * one.coefficients**2).sum()) / 2 for one in own)

    def _free(self, way: Residuals) -> list[Table]:
        """The tables by field, or else the trends, that are not held."""
        return [t for t in self.tables if t.shape.is_trend == way.is_trend and not t.is_held]

    def _at(self, tables: Sequence[Table], eta: Floats) -> Fit:
        means, loss = self.sample.target.evaluate(self.sample.moments, eta)
        return replace(self, tables=tuple(tables), eta=eta, means=means, loss=loss)


def _complexity(table: Table) -> float:
    """What a table's free coefficients and the search for its shape cost, in nats."""
    shape = table.shape
    log_determinant = float(np.log1p(table.information / table.precision).sum())
    return (shape.freedom * log_determinant / 2 + shape.log_ways) * shape.design_effect


def _freedom(table: Table, variances: Floats) -> float:
    """The degrees of freedom, given each coefficient's posterior variance."""
    return table.shape.freedom * max(float((1 - table.precision * variances).sum()), 0)


def _updated(table: Table, information: Floats, block: DenseBlock) -> Table:
    """The table after MacKay's update: its coefficients' mean square for each degree of freedom."""
    shape = table.shape
    is_dense = shape in block.places
    variances = block.variances(shape) if is_dense else 1 / (information + table.precision)
    freedom, variance = _freedom(table, variances), table.variance
    if shape.views:
        # A diagonal overstates the degrees of freedom, so it can only show a prior is too narrow.
        least = tuning.NARROWEST_PRIOR if is_dense else variance
        variance *= 2 * table.penalty / (freedom * shape.design_effect + 1e-12)
        variance = min(max(variance, least), tuning.WIDEST_PRIOR)
    return Table(shape, variance, table.coefficients, information, freedom)
