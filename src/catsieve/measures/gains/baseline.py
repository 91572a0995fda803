"""The present cells, as the baseline that a candidate column has to improve on.

A row's *residual* is its one-hot class less its cell's class shares, with each class scaled by
its weight in tau. The *error* is the weighted sum of squared residuals, and tau is the share of
the error that the cells remove. Ordered classes and quantities have `Vectors` in place of one-hot
classes.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from catsieve.arrays import Floats, Ints
from catsieve.counting.counts import Cells, Tables
from catsieve.measures.gains.vectors import Residuals, Vectors
from catsieve.measures.losses import misses


class Layout(NamedTuple):
    """What kernels need to know of each state and each cell."""

    cell: Ints
    klass: Ints
    scale: Floats
    share: Floats
    noise: Floats  # the squared residual that a row is expected to have
    starts: Ints
    total: Floats
    thinness: Floats  # 1 over the effective rows
    agreement: Floats  # the sum of scaled squared shares
    concentration: Floats  # 1 over the number of directions in which residuals vary
    lumpiness: Floats  # the variance of a squared residual, beyond a Gaussian one's
    spread_term: Floats  # the cell's two factors in the variance under permutation
    kurtosis_term: Floats
    classes: int
    weighted: bool


@dataclass(frozen=True, eq=False)
class Baseline:
    """Cells with their error now, and the error `initial` that one cell of all rows has."""

    cells: Cells
    scales: Floats
    layout: Layout
    error: float
    initial: float
    vectors: Vectors | None = None
    residuals: Residuals | None = None

    @cached_property
    def offsets(self) -> Floats:
        """Each state's residual, to which a row adds its own value times `slope`."""
        if self.residuals:
            return self.residuals.offsets
        layout = self.layout
        offsets = -self.cells.dense(layout.share)[layout.cell]
        offsets[np.arange(len(offsets)), layout.klass] += 1
        return offsets * np.sqrt(self.scales)

    @property
    def slope(self) -> float:
        return self.residuals.slope if self.residuals else 0.0

    @cached_property
    def variances(self) -> Floats:
        """The variance of the residuals, at [cell, field]."""
        if self.residuals:
            return self.residuals.variances
        shares = self.cells.dense(self.layout.share)
        return shares * (1 - shares) * self.scales

    def sums(self, table: Tables) -> Floats:
        """The weighted sum of the residuals in each of a table's entries."""
        sums: Floats = self.offsets[table.state] * table.weight[:, None]
        return sums if table.total is None else sums + self.slope * table.total[:, None]

    @property
    def tau(self) -> float:
        """The share of the initial error that the cells remove."""
        return max(1 - self.error / self.initial, 0.0)

    @cached_property
    def balancing(self) -> tuple[Floats, Baseline]:
        """A factor on each state's weights that evens out the classes' weights, and the result.

        Weights that follow the class bias the gain of thin parts. Rescaling a class changes no
        odds ratio, so a test on the rescaled table has the same null hypothesis, without the bias.
        """
        cells = self.cells
        factor = _ratio(cells.by_class(cells.weight), cells.by_class(cells.square), 0)
        factor = factor[cells.states.klass]
        even = replace(cells, weight=cells.weight * factor, square=cells.square * factor**2)
        return factor, Baseline.of(even, self.scales, True, self.vectors)

    @classmethod
    def of(
        cls, cells: Cells, scales: Floats, weighted: bool, vectors: Vectors | None = None
    ) -> Baseline:
        """The baseline under `scales` for the classes; `weighted` if rows have sampling weights."""
        cell, klass = cells.states.cell, cells.states.klass
        rows, squares = cells.by_cell(cells.weight), cells.by_cell(cells.square)
        scale, share = scales[klass], cells.weight / rows[cell]
        agreement = cells.by_cell(scale * share**2)
        part, residuals = (
            cells.square / squares[cell],
            vectors.residuals(cells) if vectors else None,
        )
        if residuals:
            length, square_length = residuals.length, residuals.square_length
            mean_square_product = residuals.square_product
            initial, error = residuals.initial, float(rows @ residuals.variances.sum(1))
        else:
            # Classes s and t have residuals whose product is lean[s] + lean[t] + scale[s] [s = t].
            lean = agreement[cell] / 2 - scale * share
            length = np.maximum(scale + 2 * lean, 0)
            square_length = length**2
            mean_square_product = (
                2 * cells.by_cell(part * lean**2)
                + 2 * cells.by_cell(part * lean) ** 2
                + cells.by_cell(part**2 * scale * (scale + 4 * lean))
            )
            by_class = cells.by_class(cells.weight)
            initial = float(scales @ misses(by_class, by_class.sum()))
            error = float((scale * misses(cells.weight, rows[cell])).sum())
        mean_length = cells.by_cell(part * length)
        mean_square_length = cells.by_cell(part * square_length)
        spread_term, kurtosis_term = _permutation_terms(
            rows, mean_length, mean_square_product, mean_square_length
        )
        layout = Layout(
            cell=cell,
            klass=klass,
            scale=scale,
            share=share,
            # Unweighted rows are exchangeable, so they share one. Weighted rows keep their own.
            noise=length if weighted else _ratio(mean_length, 1 - 1 / rows)[cell],
            starts=cells.states.starts,
            total=rows,
            thinness=squares / rows**2,
            agreement=agreement,
            concentration=np.clip(_ratio(mean_square_product, mean_length**2), 0, 1),
            lumpiness=np.maximum(mean_square_length - mean_length**2 - 2 * mean_square_product, 0),
            spread_term=spread_term,
            kurtosis_term=kurtosis_term,
            classes=cells.classes,
            weighted=weighted,
        )
        return cls(cells, scales, layout, error, initial, vectors, residuals)


def _permutation_terms(
    n: Floats, mean_length: Floats, mean_square_product: Floats, mean_square_length: Floats
) -> tuple[Floats, Floats]:
    """The residuals' side of the variance of a trace statistic under permutation.

    The formula is from Kazi-Aoual, Hitier, Sabatier and Lebreton (1995).
    """
    trace_squared, square_trace = (n * mean_length) ** 2, n**2 * mean_square_product
    spread = 2 * ((n - 1) * square_trace - trace_squared)
    kurtosis = n**2 * (n + 1) * mean_square_length - (n - 1) * (trace_squared + 2 * square_trace)
    return (
        _ratio(spread, (n - 1) ** 2 * (n + 1) * (n - 2)),
        _ratio(kurtosis, (n + 1) * n * (n - 1) * (n - 2) * (n - 3)),
    )


def _ratio(top: Floats, bottom: Floats, tiny: float = 1e-12) -> Floats:
    """0 where the cell is too small to have the quantity."""
    quotient: Floats = np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > tiny)
    return quotient
