"""A quick look at every candidate, so that the guard is asked about the best first."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from catsieve.arrays import Floats, Ints, runs
from catsieve.binning.axes import Axis
from catsieve.counting.counter import Counter
from catsieve.counting.piece import Piece
from catsieve.fitting.fit import Fit
from catsieve.fitting.sample import Sample
from catsieve.fitting.targets import Target
from catsieve.measures.evidence import weigh_each
from catsieve.runtime.kernels import kernel
from catsieve.shaping.constraints import Shaping

_WAVES = 6


@dataclass(frozen=True)
class Look:
    """For some columns: the error that a table of each should remove, and its evidence.

    Both take rows as independent, and the columns as unrelated to those of the fit.
    """

    columns: Ints
    worth: Floats
    nats: Floats


class Screen:
    """The candidates of a search: the columns that vary and are not barred."""

    def __init__(
        self, counter: Counter, target: Target, shaping: Shaping, barred: Sequence[int] = ()
    ) -> None:
        self.counter, self.target, self.shaping = counter, target, shaping
        self.columns = np.setdiff1d(np.flatnonzero(counter.schema.sizes > 1), barred).astype(int)
        self._ranked = np.array([coding.ranked for coding in counter.schema.codings], np.int64)
        self._whole = counter
        self._axes: dict[int, Axis] = {}

    def on(self, counter: Counter) -> Screen:
        """The same candidates on other rows, binned as on these."""
        other = Screen(counter, self.target, self.shaping)
        other.columns, other._axes, other._whole = self.columns, self._axes, self._whole
        return other

    @cached_property
    def start(self) -> Fit:
        """The fit without columns."""
        return Fit.start(Sample(self.counter, self.target))

    @cached_property
    def alone(self) -> Look:
        """A look at each candidate on its own."""
        return self._look(self.start, self.columns)

    def axes(self, columns: Sequence[int]) -> list[Axis]:
        """Some columns as axes."""
        counter = self._whole
        new = np.array([column for column in columns if column not in self._axes], np.int64)
        for batch in counter.scan(counter.root, new, lambda tables: tables) if len(new) else ():
            for table in batch.each():
                column = int(table.columns[0])
                self._axes[column] = self.shaping.axis(table, counter.schema.codings[column])
        return [self._axes[column] for column in columns]

    def look(self, fit: Fit, columns: Ints) -> Look:
        """What each of some candidates would add to a fit."""
        if fit is not self.start:
            return self._look(fit, columns)
        places = np.searchsorted(self.columns, columns)
        return Look(columns, self.alone.worth[places], self.alone.nats[places])

    def _look(self, fit: Fit, columns: Ints) -> Look:
        if not len(columns):
            return Look(columns, np.empty(0), np.empty(0))
        rates = self.target.error_rates(fit.sample.weight, fit.means) * fit.dispersion
        by_state = [residuals.by_state() for residuals in fit.residuals]
        fields = [
            np.hstack([sums, variances / residuals.free_share])
            for residuals, (sums, variances) in zip(fit.residuals, by_state, strict=True)
        ]
        by_code = self.counter.sums(fit.sample.cells, columns, np.hstack(fields))
        if self.target.has_dispersion:
            own = np.concatenate([self._totals[at] for at in columns.tolist()])
            by_code[:, 0] += own / fit.dispersion
        worths, nats = [], []
        for residuals, place in zip(
            fit.residuals, runs([one.shape[1] for one in fields]), strict=True
        ):
            found = self._evidence(
                np.ascontiguousarray(by_code[:, place]), columns, residuals.free_share
            )
            worths.append(
                found[:, 2:] @ (rates.mean(keepdims=True) if residuals.is_trend else rates)
            )
            nats.append(found[:, 0])
        return Look(columns, np.max(worths, 0), np.max(nats, 0))

    def _evidence(self, by_code: Floats, columns: Ints, share: float) -> Floats:
        """`weigh_each` for the better of each column's codes apart and waves along them."""
        sizes, ranked = self.counter.schema.sizes[columns], self._ranked[columns]
        starts = np.append(0, sizes.cumsum())
        found = weigh_each(by_code, starts, (1 - 1 / sizes) * share)
        if len(ordered := np.flatnonzero(ranked > 2)):
            waves = np.zeros((len(ordered), _WAVES + 1, by_code.shape[1]))
            _project(by_code, starts[ordered], ranked[ordered], sizes[ordered], waves)
            paces = np.tile(np.append(np.arange(1.0, _WAVES + 1), 1), len(ordered))
            starts, shares = (
                np.arange(len(ordered) + 1) * (_WAVES + 1),
                np.full(len(ordered), share),
            )
            smooth = weigh_each(waves.reshape(len(paces), -1), starts, shares, paces**-2)
            is_better = smooth[:, 0] > found[ordered, 0]
            found[ordered[is_better]] = smooth[is_better]
        return found

    @cached_property
    def _totals(self) -> dict[int, Floats]:
        """A quantity's sum for each code of each column."""
        root, sizes = self.counter.root, self.counter.schema.sizes
        counter = self.counter.changed(_weighed_by_value)
        totals = counter.sums(root, self.columns, np.ones((root.classes, 1)))[:, 0]
        return dict(
            zip(self.columns.tolist(), np.split(totals, sizes[self.columns].cumsum()), strict=False)
        )


def _weighed_by_value(piece: Piece, _: int) -> dict[str, Any]:
    return {"weights": piece.values, "counts": piece.mass}


@kernel
def _project(margins: Floats, starts: Ints, values: Ints, sizes: Ints, out: Floats) -> None:
    """The margins of waves along each column's values, and then that of its missing values."""
    classes = margins.shape[1] // 2
    for column in range(len(starts)):
        margin, total, below = margins[starts[column] :], 1e-300, 0.0
        for code in range(values[column]):
            for klass in range(classes):
                total += margin[code, classes + klass]
        for code in range(values[column]):
            share = 0.0
            for klass in range(classes):
                share += margin[code, classes + klass] / total
            first = np.cos(np.pi * (below + share / 2))
            before, wave, below = 1.0, first, below + share
            for pace in range(min(_WAVES, values[column] - 1)):
                for klass in range(classes):
                    out[column, pace, klass] += wave * margin[code, klass]
                    out[column, pace, classes + klass] += wave**2 * margin[code, classes + klass]
                before, wave = wave, 2 * first * wave - before
        for code in range(values[column], sizes[column]):
            for field in range(2 * classes):
                out[column, _WAVES, field] += margin[code, field]
