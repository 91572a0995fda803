"""A multinomial logit that is a sum of small tables, fitted to cells by Newton's method."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from catsieve import tuning
from catsieve.arrays import Codes, Floats, Ints
from catsieve.binning.levels import Binning
from catsieve.counting.counts import Cells, View
from catsieve.fitting import kernels
from catsieve.fitting.tables import Sample, Shape, Table
from catsieve.measures.evidence import Evidence, weigh

_FLAT_PRIOR = 1e8
_MOST_STEPS = 12
_LEAST_LOG_ODDS = -200


@dataclass(frozen=True, eq=False)
class Residuals:
    """What a fit leaves in each cell: each class's rows less those expected, then its curvature.

    The classes' odds are tied to each other. The factor `tie` on each curvature allows for that.
    `spent` is the degrees of freedom that each column's own tables have used.
    """

    sample: Sample
    values: Floats
    tie: float
    spent: Mapping[int, float]

    def margin(self, views: Sequence[View]) -> Floats:
        """The values in each slot."""
        return self.sample.sums(views, self.values)

    def freedom(self, binnings: Sequence[Binning]) -> float:
        """The share of a table's slots that the intercept and single columns leave to it."""
        spent = sum(min(self.spent.get(one.levels.column, 0), one.size - 1) for one in binnings)
        slots = prod(one.size for one in binnings)
        return max(1 - (1 + spent * (len(binnings) > 1)) / slots, 0.25)

    def weigh(self, margin: Floats, freedom: float, spread: Floats | None = None) -> Evidence:
        """The evidence in a margin of these residuals."""
        return weigh(margin, freedom / self.tie, spread)


class Fit:
    """Some tables, and the class shares that they give each cell. The first is the intercept."""

    def __init__(self, sample: Sample, tables: Iterable[Table], shares: Floats) -> None:
        self.sample, self.tables, self.shares = sample, list(tables), shares
        self.tie = sample.classes / (sample.classes - 1)
        self._placed: dict[Shape, tuple[Codes, Floats]] = {}
        self._residuals: Residuals | None = None
        self._loss: float | None = None

    @classmethod
    def of(cls, sample: Sample, tables: Sequence[Table] = ()) -> Fit:
        """These tables on some cells, or else only an intercept."""
        if not tables:
            tables = [Table.empty(Shape((), np.ones(1)), _FLAT_PRIOR, sample.classes)]
            tables[0].effects[:] = np.log(sample.counts.sum(0) / sample.rows.sum() + 1e-12)
        logits = np.zeros(sample.counts.shape)
        for table in tables:
            logits += table.effects.take(sample.slots(table.shape.views), axis=0)
        odds = np.exp(np.maximum(logits - logits.max(1, keepdims=True), _LEAST_LOG_ODDS))
        return cls(sample, tables, odds / odds.sum(1, keepdims=True))

    def on(self, cells: Cells, alike: Ints) -> Fit:
        """A copy on finer or coarser cells, given for each a present cell with the same shares."""
        return Fit(Sample(cells), self.tables, self.shares.take(alike, axis=0))

    def without(self, column: int) -> Fit:
        """A copy without a column's tables. The others have not yet made up for them."""
        kept = [table for table in self.tables if column not in table.shape.columns]
        other = Fit(self.sample, kept, self.shares.copy())
        for table in self.tables:
            if column in table.shape.columns:
                other._shift(table.shape, -table.effects)
        return other

    @property
    def residuals(self) -> Residuals:
        if self._residuals is None:
            sample = self.sample
            values = np.empty((len(sample.rows), 2 * sample.classes))
            kernels.list_residuals(sample.counts, sample.rows, self.shares, self.tie, values)
            spent = defaultdict[int, float](float)
            for table in self.tables:
                if len(table.shape.views) == 1:
                    spent[table.shape.views[0].column] += table.degrees_of_freedom
            self._residuals = Residuals(sample, values, self.tie, spent)
        return self._residuals

    @property
    def loss(self) -> float:
        """Minus the log-likelihood."""
        if self._loss is None:
            cells = self.sample.cells
            shares = self.shares[cells.states.cell, cells.states.klass]
            self._loss = -float((cells.weight * np.log(np.maximum(shares, 1e-300))).sum())
        return self._loss

    @property
    def stake(self) -> float:
        """The yardstick for a gain: the loss that has been removed, or that left if it is less."""
        initial = self.sample.initial_loss
        return max(min(initial - self.loss, self.loss), initial / 50)

    @property
    def is_exact(self) -> bool:
        """Whether so little loss is left that the columns determine the target."""
        return self.loss < self.sample.initial_loss / 500

    def cost(self, known: int = 1) -> float:
        """Minus the log marginal likelihood, taking the first so many tables as given."""
        cost = self.loss + sum(table.penalty for table in self.tables[1:])
        for table in self.tables[known:]:
            doubt = np.log1p(table.margin[:, self.sample.classes :] * table.prior[:, None]).sum()
            cost += table.shape.freedom / self.tie * doubt / 2 + table.shape.log_ways
        return cost

    def evidence(self, column: int) -> float:
        """The evidence for a column's tables, if the others stay as they are."""
        return sum(
            weigh(table.margin, table.shape.freedom / self.tie, table.shape.spread).nats
            for table in self.tables
            if column in table.shape.columns
        )

    def add(self, shape: Shape, variance: float) -> None:
        """Add a table, and take the first step of fitting it."""
        self.tables.append(Table.empty(shape, variance, self.sample.classes))
        self._step(len(self.tables) - 1)

    def loosen(self, columns: frozenset[int]) -> None:
        """Widen the priors of these columns' tables, where their effects have outgrown them.

        A prior is first set from the residuals of a fit without the table, which understate a
        strong effect. Another table would otherwise be added for the rest.
        """
        for at, table in enumerate(self.tables):
            for _ in range(_MOST_STEPS if table.shape.columns == columns else 0):
                old, shape = self.tables[at], table.shape
                best = weigh(old.margin, shape.freedom / self.tie, shape.spread).variance
                self.tables[at] = replace(old, variance=max(old.variance, best))
                if self._step(at) < self._tolerance:
                    break

    def settle(self, sweeps: int, resting: int = 0) -> None:
        """Fit each table in turn while it still moves. Interactions before `resting` stay put."""
        tolerance = self._tolerance
        places = enumerate(self.tables)
        moving = [at for at, table in places if at >= resting or len(table.shape.views) < 2]
        for _ in range(sweeps):
            gains = [self._step(at) for at in moving]
            if sum(gains) < tolerance:
                break
            least = sum(gains) / len(self.tables) / 2
            moving = [at for at, gain in zip(moving, gains, strict=True) if gain > least or not at]

    @property
    def _tolerance(self) -> float:
        return max(0.1, 2 * tuning.DETAIL_SHARE * self.stake)

    def _step(self, at: int) -> float:
        table, classes = self.tables[at], self.sample.classes
        shape, (slots, observed) = table.shape, self._place(table.shape)
        margin, step = np.zeros((len(observed), 2 * classes)), np.empty_like(observed)
        kernels.expect_by_slot(slots, self.sample.rows, self.shares, observed, self.tie, margin)
        # Where only two of many classes are in doubt, a whole step would go twice too far.
        length = self.tie / 2
        if shape.basis is None:
            gain = kernels.step_levels(margin, table.prior, length, table.effects, step)
            effects = weights = table.effects + step
        else:
            weights, own = table.weights.copy(), np.empty_like(table.margin)
            curves = shape.basis, len(shape.views) == 1, table.prior
            gain = kernels.step_curves(margin, *curves, length, weights, step, own)
            effects, margin = table.effects + step, own
        self.tables[at] = Table(shape, table.variance, effects, weights, margin)
        self._shift(shape, step)
        return gain

    def _shift(self, shape: Shape, effects: Floats) -> None:
        kernels.scale_odds(self._place(shape)[0], np.exp(effects), self.shares)
        self._residuals = self._loss = None

    def _place(self, shape: Shape) -> tuple[Codes, Floats]:
        """Each cell's slot, and each slot's rows by class."""
        if shape not in self._placed:
            sample = self.sample
            self._placed[shape] = sample.slots(shape.views), sample.sums(shape.views, sample.counts)
        return self._placed[shape]
