"""A quick look at every candidate, so that only the promising ones are fitted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from catsieve import tuning
from catsieve.arrays import Floats, Ints
from catsieve.binning.axes import Axis
from catsieve.coding.columns.codes import even_bins
from catsieve.counting.counter import Counter, Score
from catsieve.counting.counts import Cells, Tables, View
from catsieve.counting.pairs.reuse import PairCounts
from catsieve.counting.piece import Piece
from catsieve.fitting.residuals import Residuals
from catsieve.fitting.shaping import Shaping
from catsieve.measures.evidence import weigh_each
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import Gains, binned_gains, level_gains
from catsieve.model.scoring import Yardstick
from catsieve.runtime.kernels import kernel

_WAVES = 6


@dataclass(frozen=True)
class Look:
    """For some columns, the error that each should remove from new rows, and a log p-value.

    `interaction` is the part of the first that differs between cells.
    """

    worth: Floats
    interaction: Floats
    log_p: Floats

    def __getitem__(self, places: Ints) -> Look:
        return Look(self.worth[places], self.interaction[places], self.log_p[places])


class Screen:
    """Looks at columns within cells, and against a fit's residuals.

    Attributes:
        columns: The candidates, which are the columns that vary and are not barred.
        scales: The factor on each class's errors in the test within cells.
        start: The baseline of no columns.
        values: For each column, the number of its ordered codes, which is 0 for plain labels.
    """

    def __init__(
        self, counter: Counter, yardstick: Yardstick, shaping: Shaping, barred: Sequence[int] = ()
    ) -> None:
        self.counter, self.yardstick, self.shaping = counter, yardstick, shaping
        self.scales = yardstick.scales * np.ones(counter.root.classes)
        codings = counter.schema.codings
        self.columns = np.setdiff1d(np.flatnonzero(counter.schema.sizes > 1), barred).astype(int)
        self.start = self.baseline_of(counter.root)
        self.values = np.array([coding.ranked for coding in codings], np.int64)
        self._pair_counts: PairCounts | None = None
        self._whole = counter
        self._axes: dict[int, Axis] = {}
        self._runs: dict[int, Ints] = {}

    def on(self, counter: Counter) -> Screen:
        """The same candidates on other rows, binned as on these."""
        other = Screen(counter, self.yardstick, self.shaping)
        other.columns, other._axes, other._whole = self.columns, self._axes, self._whole
        return other

    def axes(self, columns: Sequence[int]) -> list[Axis]:
        """Some columns as axes."""
        counter = self._whole
        new = np.array([column for column in columns if column not in self._axes], np.int64)
        for batch in counter.scan(counter.root, new, lambda tables: tables) if len(new) else ():
            for table in batch.each():
                column = int(table.columns[0])
                self._axes[column] = self.shaping.axis(table, counter.schema.codings[column])
        return [self._axes[column] for column in columns]

    def baseline_of(self, cells: Cells) -> Baseline:
        """Cells as a baseline, under this search's class weights."""
        return Baseline.of(cells, self.scales, self.counter.schema.weighted)

    def refined(self, baseline: Baseline, view: View) -> Baseline:
        """A baseline with one more view."""
        return self.baseline_of(self.counter.refine(baseline.cells, view))

    @cached_property
    def alone(self) -> Look:
        """A look at each of `columns` on its own."""
        return self._within(self.start, self.columns)

    def within(self, baseline: Baseline, columns: Ints) -> Look:
        """What each column says within some cells: as it is or, if a number, in a few bins."""
        if baseline.cells is self.counter.root:
            return self.alone[np.searchsorted(self.columns, columns)]
        return self._within(baseline, columns)

    def beyond(self, residuals: Residuals, columns: Ints) -> tuple[Floats, Floats]:
        """The worth and the rough evidence of a table of each column, added to a fit."""
        sample, means, lens = residuals.sample, residuals.means, residuals.lens
        values, slope = sample.terms(means, lens)
        margins = self.counter.sums(sample.cells, columns, values)
        if slope:
            margins[:, 0] += slope * np.concatenate([self._totals[at] for at in columns.tolist()])
        sizes = self.counter.schema.sizes[columns]
        starts = np.append(0, sizes.cumsum())
        found = weigh_each(margins, starts, (1 - 1 / sizes) / lens.tie)
        if len(ordered := np.flatnonzero(self.values[columns] > 2)):
            waves = np.zeros((len(ordered), _WAVES + 1, margins.shape[1]))
            _project(margins, starts[ordered], self.values[columns[ordered]], sizes[ordered], waves)
            paces = np.tile(np.append(np.arange(1.0, _WAVES + 1), 1), len(ordered))
            starts = np.arange(len(ordered) + 1) * (_WAVES + 1)
            freedom = np.full(len(ordered), 1 / lens.tie)
            smooth = weigh_each(waves.reshape(len(paces), -1), starts, freedom, paces**-2)
            is_better = smooth[:, 0] > found[ordered, 0]
            found[ordered[is_better]] = smooth[is_better]
        if lens.width == 1:
            return found[:, 2], found[:, 0]
        doubt = means * (1 - means)  # by about which a shift in log-odds moves a probability
        typical = sample.rows @ doubt**2 / np.maximum(sample.rows @ doubt, 1e-300)
        return found[:, 2:] @ (self.scales * typical * lens.tie), found[:, 0]

    @cached_property
    def _totals(self) -> dict[int, Floats]:
        """A quantity's sum for each code of each column."""
        root, sizes = self.counter.root, self.counter.schema.sizes
        counter = self.counter.changed(_weighed_by_value)
        totals = counter.sums(root, self.columns, np.ones((root.classes, 1)))[:, 0]
        return dict(
            zip(self.columns.tolist(), np.split(totals, sizes[self.columns].cumsum()), strict=False)
        )

    def cross(self, views: Sequence[View]) -> Floats:
        """The counts of all pairs of some views, which later scans may draw on."""
        counts = self.counter.cross(views)
        if not self.counter.schema.weighted:
            self._pair_counts = PairCounts(views, counts)
        return counts

    def _count(self, cells: Cells, columns: Ints, score: Callable[[Tables], Score]) -> list[Score]:
        known = self._pair_counts and self._pair_counts.tables(cells, columns)
        return [score(known)] if known else self.counter.scan(cells, columns, score)

    def _within(self, baseline: Baseline, columns: Ints) -> Look:
        sizes, is_fine = self.counter.schema.sizes, self.values > 2 * tuning.COARSE_BINS
        runs = {column: self._even_runs(column) for column in columns[is_fine[columns]].tolist()}

        def score(tables: Tables) -> tuple[Gains, Gains]:
            gains = level_gains(baseline, tables, sizes[tables.columns])
            places = np.flatnonzero(is_fine[tables.columns])
            lookups = [runs[column] for column in tables.columns[places].tolist()]
            if not lookups:
                return gains, gains[places]
            return gains, binned_gains(baseline, tables, places, lookups)

        scored = self._count(baseline.cells, columns, score)
        found = _judge(Gains.join([fine for fine, _ in scored]))
        if runs:
            places, coarse = is_fine[columns], _judge(Gains.join([one for _, one in scored]))
            found[:, places] = np.maximum(found[:, places], coarse)
        return Look(found[0], found[1], -found[2])

    def _even_runs(self, column: int) -> Ints:
        """Runs of equally many codes. Pre-bins hold about equal rows, so these do too."""
        if column not in self._runs:
            runs = even_bins(np.ones(self.values[column]), 2 * tuning.COARSE_BINS)
            missing = self.counter.schema.sizes[column] - len(runs)
            self._runs[column] = np.append(runs, runs[-1] + 1 + np.arange(missing))
        return self._runs[column]


def _weighed_by_value(piece: Piece, _: int) -> dict[str, Any]:
    return {"weights": piece.values, "counts": piece.mass}


def _judge(gains: Gains) -> Floats:
    """The rows of a `Look`, with the p-value's sign turned so that more is always better."""
    whole, pooled = gains.cellwise, gains.pooled
    stands_out = (whole.excess > 0) | (pooled.excess > 0)
    log_p = np.zeros(len(stands_out))  # tails are slow, and many columns need none
    log_p[stands_out] = gains[stands_out].log_p()
    # Small tables learn an interaction with less noise than cells do, and it counts as shrunk.
    noise = np.maximum(whole.mean - pooled.mean, 1e-12)
    signal = np.maximum(whole.excess - pooled.excess - np.sqrt(noise * whole.scale), 0)
    interaction = signal**2 / (signal + noise / 2)
    return np.stack([pooled.excess + interaction, interaction, -log_p])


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
