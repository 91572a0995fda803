"""The cells that tables are fitted to, and the one seam between kinds of target.

A target is a vector: an indicator for each class, or a quantity's value. A sample knows its sums
in each cell, how a sum of tables gives its *means*, and what loss and residuals those leave.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import MutableMapping
from functools import cached_property
from math import inf, log, sqrt
from weakref import WeakKeyDictionary

import numpy as np

from catsieve.arrays import Codes, Floats, halves, sum_rows
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.fitting import kernels
from catsieve.fitting.grid import Grid, zero_copies
from catsieve.fitting.tables import Lens, Shape
from catsieve.model.predictor import softmax
from catsieve.model.scoring import Yardstick
from catsieve.runtime.simd import lanes_for

# Newton's method overshoots where a class is rare, so a step in log-odds is about this at most.
_LONGEST_STEP = 1.5
_LEAST_LOG_ODDS = -200
_LEAST_VARIANCE = 1e-8


def sample_of(counter: Counter, cells: Cells) -> Sample:
    """Some of a counter's cells, whose views are whole columns."""
    return (Amounts if counter.schema.kind == "quantity" else Classes)(counter, cells)


class Sample(ABC):
    """Cells laid out for the kernels. `totals[cell]` is the target's sum over `rows[cell]`.

    Residuals have, for each of a lens's effects, a sum and then a curvature.
    """

    totals: Floats
    lenses: list[Lens]

    def __init__(self, counter: Counter, cells: Cells) -> None:
        self.counter, self.cells, self.rows = counter, cells, cells.by_cell(cells.weight)
        self.all_rows = float(self.rows.sum())
        self.grid = Grid(counter, cells)

    @property
    def width(self) -> int:
        """The length of the target's vector."""
        return int(self.totals.shape[1])

    @cached_property
    def row_counts(self) -> Floats:
        """A column with each cell's number of rows, whatever their weights."""
        return self.cells.by_cell(self.counter.rows(self.cells))[:, None]

    @cached_property
    def overall(self) -> Floats:
        """The target's mean over all the cells."""
        overall: Floats = np.einsum("ij->j", self.totals) / self.all_rows
        return overall

    @property
    def own_means(self) -> Floats:
        """The target's mean in each cell."""
        return self.totals / np.maximum(self.rows, 1e-300)[:, None]

    def margin(self, shape: Shape, means: Floats) -> Floats:
        """The residuals in each slot of a table."""
        return self.grid.sums_in(shape, self.residuals(means, shape.lens))

    def curvatures(self, view: View, means: Floats) -> Floats:
        """Those of the loss at [bin, part of the target's vector]."""
        return halves(self.margin(Shape((view,), self.lenses[0], np.ones(view.size)), means))[1]

    def tau(self, means: Floats, yardstick: Yardstick) -> float:
        """The share of the squared errors of the overall mean that some means remove."""
        plain = self.error(self.overall[None], yardstick)
        return 1 - self.error(means, yardstick) / plain if plain > 0 else 0.0

    @abstractmethod
    def error(self, means: Floats, yardstick: Yardstick) -> float:
        """The squared errors."""

    @abstractmethod
    def intercept(self) -> Floats:
        """The effect that gives the overall mean."""

    @abstractmethod
    def means(self, effects: Floats) -> Floats:
        """What each cell's sum of effects predicts."""

    @abstractmethod
    def shift(self, means: Floats, slots: Codes, effects: Floats) -> None:
        """Move each cell's means by its slot's effects."""

    @abstractmethod
    def loss(self, means: Floats) -> float:
        """Minus the log-likelihood."""

    @abstractmethod
    def losses(self, loss: float) -> tuple[float, float]:
        """The initial loss and that left, in the units in which `loss` now changes."""

    @abstractmethod
    def residuals(self, means: Floats, lens: Lens) -> Floats:
        """What the means leave in each cell."""

    @abstractmethod
    def terms(self, means: Floats, lens: Lens) -> tuple[Floats, float]:
        """The residuals of one row of each state, and the factor on a quantity's own value."""

    @abstractmethod
    def scatter(self, means: Floats, lens: Lens) -> Floats:
        """Each cell's squared residuals of rows, under squared weights and then under plain."""


class Classes(Sample):
    """A multinomial logit. Classes that may have an order also have a lens for a trend in it."""

    def __init__(self, counter: Counter, cells: Cells) -> None:
        super().__init__(counter, cells)
        self.totals, count = cells.dense(cells.weight), cells.classes
        self._tie = count / (count - 1)
        # Where only two of many classes are in doubt, a whole step would go twice too far.
        self.lenses = [Lens(count, self._tie, self._tie / 2, _LONGEST_STEP)]
        if counter.schema.kind != "classes" and count > 2:
            scores = np.arange(count) - self.overall @ np.arange(count)
            scores /= sqrt(self.overall @ scores**2) or 1
            self.lenses.append(Lens(1, 1, 1, 2 * _LONGEST_STEP / np.ptp(scores), scores))
        self._observed: MutableMapping[Shape, Floats] = WeakKeyDictionary()

    def error(self, means: Floats, yardstick: Yardstick) -> float:
        means, totals = yardstick.vectors(means), yardstick.vectors(self.totals)
        means = np.broadcast_to(means, totals.shape)
        squares = np.einsum("i,ij,ij->j", self.rows, means, means) + np.einsum("ij->j", totals)
        return float((squares - 2 * np.einsum("ij,ij->j", totals, means)) @ yardstick.scales)

    def intercept(self) -> Floats:
        return np.log(self.overall + 1e-12)

    def means(self, effects: Floats) -> Floats:
        return softmax(np.maximum(effects - effects.max(1, keepdims=True), _LEAST_LOG_ODDS))

    def shift(self, means: Floats, slots: Codes, effects: Floats) -> None:
        kernels.scale_odds(slots, np.exp(effects), lanes_for(self.width), means)

    def loss(self, means: Floats) -> float:
        shares = means.ravel().take(self.cells.places)
        shares += 1e-300
        return -float(np.einsum("i,i", self.cells.weight, np.log(shares, out=shares)))

    def losses(self, loss: float) -> tuple[float, float]:
        return self._initial_loss, loss

    @cached_property
    def _initial_loss(self) -> float:
        return -float(self.all_rows * (self.overall @ np.log(np.maximum(self.overall, 1e-300))))

    def residuals(self, means: Floats, lens: Lens) -> Floats:
        out = np.empty((len(self.rows), 2 * lens.width))
        if lens.scores is None:
            kernels.list_residuals(
                self.totals, self.rows, means, lens.tie, lanes_for(self.width), out
            )
        else:
            kernels.list_trends(self.totals, self.rows, means, lens.scores, out)
        return out

    def margin(self, shape: Shape, means: Floats) -> Floats:
        if shape.lens.scores is not None:
            return super().margin(shape, means)
        slots, size, classes = self.grid.slots(shape), shape.size, self.width
        if (observed := self._observed.get(shape)) is None:
            observed = self._observed[shape] = self.grid.sums_in(shape, self.totals)
        copies, margin = zero_copies(len(slots), size, 2 * classes), np.empty((size, 2 * classes))
        kernels.expect_by_slot(slots, self.rows, means, lanes_for(classes), copies)
        kernels.leave_unexpected(copies, observed, shape.lens.tie, margin)
        return margin

    def terms(self, means: Floats, lens: Lens) -> tuple[Floats, float]:
        states = self.cells.states
        if lens.scores is None:
            values = np.empty((len(states), 2 * lens.width))
            kernels.list_terms(
                states.cell, states.klass, means, lens.tie, lanes_for(self.width), values
            )
        else:
            middles = means @ lens.scores
            values = np.column_stack([-middles, means @ lens.scores**2 - middles**2])[states.cell]
            values[:, 0] += lens.scores[states.klass]
        return values, 0.0

    def scatter(self, means: Floats, lens: Lens) -> Floats:
        cells, squares = self.cells, self.terms(means, lens)[0][:, : lens.width] ** 2
        both = np.hstack([squares * cells.square[:, None], squares * cells.weight[:, None]])
        return sum_rows(cells.states.cell, both, len(cells))


class Amounts(Sample):
    """Least squares for a quantity whose variance is about 1, with the noise that a fit leaves."""

    def __init__(self, counter: Counter, cells: Cells) -> None:
        super().__init__(counter, cells)
        by_state = counter.moments(cells, centre=0.0)
        self._squared = [cells.by_cell(one) for one in by_state[1]]
        self.totals = cells.by_cell(by_state[0, 1])[:, None]
        self._all_squares = float(by_state[0, 2].sum())
        self.lenses = [Lens(1, 1, 1, inf)]

    def error(self, means: Floats, yardstick: Yardstick | None = None) -> float:
        means = means[:, 0]
        return self._all_squares + float(
            (means * (self.rows * means - 2 * self.totals[:, 0])).sum()
        )

    def noise(self, means: Floats) -> float:
        """The variance of a row about its mean."""
        return max(self.error(means) / self.all_rows, _LEAST_VARIANCE)

    def intercept(self) -> Floats:
        return self.overall

    def means(self, effects: Floats) -> Floats:
        return effects

    def shift(self, means: Floats, slots: Codes, effects: Floats) -> None:
        means += effects.take(slots, axis=0)

    def loss(self, means: Floats) -> float:
        return self.all_rows / 2 * log(self.noise(means))

    def losses(self, loss: float) -> tuple[float, float]:
        left = self.all_rows / 2
        return left * float(np.exp((self._initial_loss - loss) / left)), left

    @cached_property
    def _initial_loss(self) -> float:
        return self.loss(self.overall[None])

    def residuals(self, means: Floats, lens: Lens) -> Floats:
        out = np.empty((len(self.rows), 2))
        kernels.list_misses(self.totals, self.rows, means, 1 / self.noise(means), out)
        return out

    def terms(self, means: Floats, lens: Lens) -> tuple[Floats, float]:
        precision = 1 / self.noise(means)
        return np.hstack([-means, np.ones_like(means)])[
            self.cells.states.cell
        ] * precision, precision

    def scatter(self, means: Floats, lens: Lens) -> Floats:
        """Rows are expected to scatter alike, whatever they show."""
        (rows, total, square), noise, means = self._squared, self.noise(means), means[:, 0]
        seen = np.maximum(square - 2 * means * total + means**2 * rows, 0) / noise
        return np.column_stack([seen, self.rows]) / noise
