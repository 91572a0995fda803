"""The coefficients of some tables as one vector, and their products with the cells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from catsieve.arrays import Floats, runs
from catsieve.counting.piece import Columns
from catsieve.fitting.hessian import DenseBlock
from catsieve.fitting.sample import Sample
from catsieve.fitting.tables import Shape, Table

# Tables are shared out by their number, never by the threads', so that sums round alike with any.
_TABLES_A_PART, _MOST_PARTS = 12, 4


def sum_of(sample: Sample, tables: Sequence[Table]) -> Floats:
    """Each cell's sum of some tables' effects."""
    effects = np.vstack([table.effects(sample.target.scores) for table in tables])
    return sample.columns([table.shape for table in tables]).look_up(effects)


class Layout:
    """The design matrix of some tables, which is never built."""

    def __init__(self, sample: Sample, tables: Sequence[Table]) -> None:
        self._sample, self._tables = sample, tables
        self._scores = np.ones(1) if sample.target.scores is None else sample.target.scores
        shapes = [table.shape for table in tables]
        self._slots = runs([shape.size for shape in shapes])
        self._places = runs([table.coefficients.size for table in tables])
        self._totals = np.concatenate([sample.totals_in(shape) for shape in shapes])
        self._diagonal = self.flat(table.information + table.precision for table in tables)
        count = min(len(tables) // _TABLES_A_PART // 2 * 2, _MOST_PARTS) or 1
        self._parts = [
            (sample.columns(shapes[a:b]), slice(self._slots[a].start, self._slots[b - 1].stop))
            for a, b in (
                (len(tables) * at // count, len(tables) * (at + 1) // count) for at in range(count)
            )
        ]

    @staticmethod
    def flat(arrays: Iterable[Floats]) -> Floats:
        """An array for each table, as one vector."""
        return np.concatenate(list(arrays), axis=None)

    def by_shape(self, vector: Floats) -> dict[Shape, Floats]:
        """Each table's part of a vector, without a copy."""
        return {
            table.shape: vector[place].reshape(table.coefficients.shape)
            for table, place in zip(self._tables, self._places, strict=True)
        }

    def eta(self, coefficients: Floats) -> Floats:
        """Each cell's sum of the effects that some coefficients give."""
        effects = np.concatenate(
            [
                shape.by_slot(own) * self._scores if shape.is_trend else shape.by_slot(own)
                for shape, own in self.by_shape(coefficients).items()
            ]
        )
        sums = self._sample.map(lambda part: part[0].look_up(effects[part[1]]), self._parts)
        return reduce(lambda whole, one: np.add(whole, one, out=whole), sums)

    def residuals(self, means: Floats) -> Floats:
        """Each coefficient's sum of the residuals about some means."""
        weight = self._sample.weight[:, 0]

        def expected(part: tuple[Columns, slice]) -> Floats:
            return part[0].sums(np.arange(len(part[0].sizes)), means, mass=weight)

        by_slot, sums = self._totals - np.concatenate(self._sample.map(expected, self._parts)), []
        for table, slots in zip(self._tables, self._slots, strict=True):
            own = table.shape.by_component(by_slot[slots])
            sums.append(own @ self._scores if table.shape.is_trend else own)
        return self.flat(sums)

    def solve(self, gradient: Floats, blocks: Iterable[DenseBlock]) -> Floats:
        """Newton's step, if the Hessian were these blocks and, outside them, its diagonal."""
        step = gradient / self._diagonal
        gradients, steps = self.by_shape(gradient), self.by_shape(step)
        for block in blocks:
            for shape, own in block.solve(gradients).items():
                steps[shape][:] = own
        return step
