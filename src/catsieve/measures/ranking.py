"""What each column adds to some given cells."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from catsieve.arrays import Flags, Floats, Ints
from catsieve.counting.counts import Cells, States, Tables, View, run_starts
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.counting import GainCounter
from catsieve.measures.gains.gain import Gains, level_gains
from catsieve.measures.information_value import chance_value, information_values
from catsieve.measures.losses import beyond_chance, cell_losses, total_loss

MEASURES = ("tau_adjusted", "tau", "lambda_", "theil_u", "mutual_information", "iv")
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Ranker:
    """Scores columns against cells. `scales` gives the classes' factors in tau, from their shares.

    The last level of a `dropped` column is left out of that column's score, and the cells that
    are not `complete` out of every score.
    """

    source: GainCounter
    cells: Cells
    complete: Flags
    binned: Mapping[int, View]
    dropped: Flags
    scales: Callable[[Floats], Floats]
    measure: str

    def score(self, columns: Ints) -> Floats:
        """Five rows: the measure, tau_adjusted, tau, the p-value and the cells with the column."""
        source, sizes = self.source, self.source.counter.schema.sizes
        apart = self.dropped[columns] | np.isin(columns, list(self.binned)) | ~self.complete.all()
        apart |= source.has_design
        baseline = self._baseline(self.cells)

        def score_together(tables: Tables) -> Floats:
            return self._score(
                baseline, tables, level_gains(baseline, tables, sizes[tables.columns])
            )

        batches = source.scan(self.cells, columns[~apart], score_together)
        batches += source.scan(self.cells, columns[apart], partial(self._score_apart, baseline))
        scores = np.empty((5, len(columns)))
        scores[:, np.argsort(apart, kind="stable")] = np.hstack([scores[:, :0], *batches])
        return scores

    def _baseline(self, cells: Cells) -> Baseline:
        totals = cells.by_class(cells.weight)
        return self.source.baseline(cells, self.scales(totals / totals.sum()))

    def _score_apart(self, baseline: Baseline, tables: Tables) -> Floats:
        """Columns that need bins, rows or a pass of their own, one at a time."""
        return np.column_stack([self._score_one(baseline, table) for table in tables.each()])

    def _score_one(self, baseline: Baseline, codes: Tables) -> Floats:
        source, column = self.source, int(codes.columns[0])
        view = self.binned.get(column) or source.counter.view(column)
        table = codes.binned(self.cells.states, view)
        used = self.complete[self.cells.states.cell[table.state]]
        used &= table.level < view.size - self.dropped[column]
        if used.any() and not used.all():
            if source.is_quantity or source.has_design:
                return self._on_complete_rows(view).score(codes.columns)[:, 0]
            cells, table = _restricted(self.cells, table.entries(0, used))
            baseline = self._baseline(cells)
        if not (used.any() and baseline.initial > _ROUNDING):
            return np.full(5, np.nan)
        gains = level_gains(baseline, table, np.array([view.size]))
        gains = source.under_design(gains, baseline, codes, view)
        return self._score(baseline, table, gains)[:, 0]

    def _on_complete_rows(self, view: View) -> Ranker:
        """A ranker of the rows that have this column and the given ones, which counts anew."""
        counter = self.source.counter
        for one in (*self.cells.views, view):
            if self.dropped[one.column]:
                counter = counter.having(one.column, one.bin_of_each_code() < one.size - 1)
        cells, source = counter.cells(self.cells.views), replace(self.source, counter=counter)
        complete, dropped = np.ones(len(cells), bool), np.zeros_like(self.dropped)
        return replace(self, source=source, cells=cells, complete=complete, dropped=dropped)

    def _score(self, baseline: Baseline, tables: Tables, gains: Gains) -> Floats:
        cells = baseline.cells
        parts = _part_starts(cells, tables)
        firsts = np.searchsorted(parts, tables.offsets)
        counts = np.diff(firsts)
        gain, error = gains.cellwise.gain, baseline.error or 1.0
        share = np.where(gain > _ROUNDING * baseline.initial, gain / error, 0)
        share[share > 1 - _ROUNDING] = 1
        left = 1.0 if len(cells) == 1 else error / baseline.initial
        scores = {
            "tau_adjusted": beyond_chance(share, gains.chance / error) * left,
            "tau": share * left,
        }
        if self.measure == "iv":
            scores["iv"] = np.array([_information_value(cells, one) for one in tables.each()])
        if self.measure not in scores:
            removed = _removed(self.measure, cells, tables.weight, parts, firsts[:-1])
            scores[self.measure] = removed * (counts > len(cells))
        p_values = np.exp(gains.cellwise_log_p())
        return np.stack(
            [scores[self.measure], scores["tau_adjusted"], scores["tau"], p_values, counts]
        )


def _information_value(cells: Cells, table: Tables) -> float:
    """That of one column's levels, beyond chance."""
    slots = table.level.astype(np.int64) * 2 + cells.states.klass[table.state]
    counts = np.bincount(slots, table.weight, 2 * int(table.level.max()) + 2).reshape(-1, 2)
    chance = chance_value(counts.any(1).sum() - 1, counts.sum(0))
    return max(float(information_values(counts.astype(np.float64)).sum()) - chance, 0.0)


def _removed(measure: str, cells: Cells, weight: Floats, parts: Ints, firsts: Ints) -> Floats:
    """The gain in lambda, Theil's U or mutual information of each column."""
    loss = "lambda" if measure == "lambda_" else "entropy"
    after = np.add.reduceat(cell_losses(loss, weight, parts), firsts)
    removed = np.maximum(total_loss(loss, cells) - after, 0)
    totals = cells.by_class(cells.weight)
    [whole] = cell_losses(loss, totals, np.zeros(1, np.int64))
    gains: Floats = removed / (totals.sum() if measure == "mutual_information" else whole)
    return gains


def _part_starts(cells: Cells, tables: Tables) -> Ints:
    """Where each run of entries that share a column, a cell and a level begins."""
    begins = np.ones(len(tables.level), bool)
    np.not_equal(tables.level[1:], tables.level[:-1], out=begins[1:])
    if len(cells) > 1:
        begins[run_starts(cells.states.cell[tables.state])] = True
    begins[tables.offsets[:-1]] = True
    return np.flatnonzero(begins)


def _restricted(cells: Cells, table: Tables) -> tuple[Cells, Tables]:
    """The cells as counted on the table's rows alone, and the table against those."""
    scale = table.weight.sum() / table.square.sum()  # so that weights sum to effective rows again
    table = replace(table, weight=table.weight * scale, square=table.square * scale**2)
    states, state = np.unique(table.state, return_inverse=True)
    occurring, cell = np.unique(cells.states.cell[states], return_inverse=True)
    restricted = replace(
        cells,
        keys=cells.keys[occurring],
        states=States(cell, cells.states.klass[states]),
        weight=np.bincount(state, table.weight).astype(np.float64),
        square=np.bincount(state, table.square).astype(np.float64),
        rows=None,
    )
    return restricted, replace(table, state=state.astype(np.uint32))
