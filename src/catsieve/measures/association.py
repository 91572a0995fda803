"""Every measure of one table of cells by classes. Entropies are in bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import Cells, States, Tables
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.design_effects import under_design
from catsieve.measures.gains.gain import Gains, level_gains
from catsieve.measures.losses import beyond_chance, bits, class_misses, thetas, total_loss


@dataclass(frozen=True, eq=False, repr=False)
class Measures:
    """The measures of `counts`, each worked out when it is first read."""

    counts: Cells
    classes: list[Any]
    class_weights: ClassWeights
    weighted: bool
    units: UnitSums | None = field(default=None, kw_only=True)

    @property
    def cells(self) -> int:
        """The number of combinations of the predictors that occur."""
        return len(self.counts)

    @property
    def joint_cells(self) -> int:
        """The number of combinations of the predictors and the target that occur."""
        return len(self.counts.states)

    @property
    def freedom(self) -> float:
        """The degrees of freedom of a variance under the design."""
        return self.units.freedom if self.units else math.inf

    @cached_property
    def shares(self) -> Floats:
        """Each class's share of the rows."""
        return within_cell(self._root)

    @cached_property
    def alphas(self) -> Floats:
        """The weight of each class's theta in tau."""
        return class_alphas(self.class_weights, self.classes, self.shares)

    @cached_property
    def matrix(self) -> Floats:
        """Gamma: at [s, t], the chance that a row of class s is guessed to be of class t.

        The guess is drawn from the class shares of the row's cell.
        """
        from scipy.sparse import csr_array

        counts = self.counts
        layout = counts.states.klass, counts.states.starts
        weight, guess = (
            csr_array((values, *layout), (len(counts), counts.classes))
            for values in (counts.weight, within_cell(counts))
        )
        return np.asarray((weight.T @ guess).toarray() / self._root.weight[:, None], np.float64)

    @cached_property
    def miss_rates(self) -> Floats:
        """For each class, the share of its rows that are guessed to be of another."""
        return np.divide(*class_misses(self.counts, self.counts.weight))

    @property
    def false_alarm_rates(self) -> Floats:
        """For each class, the share of the other rows that are guessed to be of it."""
        return self.miss_rates * self.shares / (1 - self.shares)

    @cached_property
    def vector(self) -> Floats:
        """Theta: for each class, the share of the errors in guessing it that the cells remove."""
        return np.maximum(thetas(*class_misses(self.counts, self.counts.weight)), 0)

    @cached_property
    def tau(self) -> float:
        """The mean of theta under the class weights."""
        return float(np.average(self.vector, weights=self.alphas))

    @property
    def tau_adjusted(self) -> float:
        """Tau less what chance would give. It averages 0 on noise, so it can be negative."""
        chance = self._gains.chance / self._baseline.initial
        return float(beyond_chance(np.array([self.tau]), chance)[0])

    @property
    def omega(self) -> float:
        """The accuracy of a guess drawn from the cell's class shares."""
        return float(1 - self.shares @ self.miss_rates)

    @property
    def phi(self) -> float:
        """The accuracy of guessing the cell's commonest class."""
        return 1 - total_loss("lambda", self.counts) / self._total

    @property
    def lambda_(self) -> float:
        """The share of the errors in guessing the commonest class that the cells remove."""
        return max(1 - total_loss("lambda", self.counts) / total_loss("lambda", self._root), 0.0)

    @property
    def ep(self) -> float:
        """The chance that two rows drawn independently have the same class."""
        return float(self.shares @ self.shares)

    @property
    def predictor_ep(self) -> float:
        """The chance that two rows drawn independently lie in the same cell."""
        return float(self._cell_shares @ self._cell_shares)

    @cached_property
    def entropy(self) -> float:
        """The entropy of the target."""
        return total_loss("entropy", self._root) / self._total

    @cached_property
    def predictor_entropy(self) -> float:
        """The entropy of the cells."""
        return float(bits(self._cell_shares, 1).sum())

    @cached_property
    def conditional_entropy(self) -> float:
        """The entropy of the target within cells."""
        return total_loss("entropy", self.counts) / self._total

    @property
    def joint_entropy(self) -> float:
        """The entropy of the cells and the target together."""
        return self.predictor_entropy + self.conditional_entropy

    @property
    def mutual_information(self) -> float:
        """The entropy of the target that the cells remove."""
        return max(self.entropy - self.conditional_entropy, 0.0)

    @property
    def theil_u(self) -> float:
        """The share of the target's entropy that the cells remove."""
        return self.mutual_information / self.entropy

    @property
    def rho(self) -> float:
        """Mutual information over the geometric mean of the two entropies. NaN for one cell."""
        if self.cells == 1:
            return math.nan
        return min(self.mutual_information / math.sqrt(self.entropy * self.predictor_entropy), 1.0)

    @property
    def eta(self) -> float:
        """The root of the cells' share of the joint entropy: 1 if they determine the target."""
        return math.sqrt(self.predictor_entropy / self.joint_entropy)

    @property
    def cramers_v(self) -> float:
        """The root of chi-squared as a share of its largest value. NaN for one cell."""
        if self.cells == 1:
            return math.nan
        mean_square = float((1 - self.shares) @ self.vector)
        return math.sqrt(min(mean_square / (min(self.cells, len(self.classes)) - 1), 1.0))

    @cached_property
    def _root(self) -> Cells:
        return coarsen(self.counts, [])[0]

    @property
    def _total(self) -> float:
        return float(self._root.weight.sum())

    @cached_property
    def _cell_shares(self) -> Floats:
        totals = self.counts.by_cell(self.counts.weight)
        shares: Floats = totals / totals.sum()
        return shares

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline.of(self._root, class_scales(self.alphas, self.shares), self.weighted)

    @cached_property
    def _gains(self) -> Gains:
        """The cells, scored as the levels of one column that splits the root."""
        table = cells_as_levels(self.counts)
        gains = level_gains(self._baseline, table, np.array([self.cells]))
        return under_design(gains, self._baseline, table, self.units)


def cells_as_levels(cells: Cells, total: Floats | None = None) -> Tables:
    """The table of one column that splits the root into these cells."""
    return Tables(
        columns=np.zeros(1, np.int64),
        offsets=np.array([0, len(cells.states)]),
        state=cells.states.klass.astype(np.uint32),
        level=cells.states.cell.astype(np.uint32),
        weight=cells.weight.copy(),  # loaded counts may be read-only, which compiles again
        square=cells.square.copy(),
        total=total,
    )


def within_cell(cells: Cells) -> Floats:
    """Each state's share of its cell."""
    return cells.weight / cells.by_cell(cells.weight)[cells.states.cell]


def coarsen(cells: Cells, places: Sequence[int]) -> tuple[Cells, Ints]:
    """The cells that only some of the keys make, and the state there of each present state."""
    keys, slots, state = cells.keys[:1, :0], np.arange(cells.classes), cells.states.klass
    if places:
        keys, merged = np.unique(cells.keys[:, places], axis=0, return_inverse=True)
        slots = merged.ravel()[cells.states.cell] * cells.classes + cells.states.klass
        slots, state = np.unique(slots, return_inverse=True)
    coarse = replace(
        cells,
        keys=keys,
        states=States(*np.divmod(slots, cells.classes)),
        weight=np.bincount(state, cells.weight, len(slots)).astype(np.float64),
        square=np.bincount(state, cells.square, len(slots)).astype(np.float64),
    )
    return coarse, state
