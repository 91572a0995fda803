"""A search of some coded rows for segments, with their figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import hypot, inf
from typing import Any

import numpy as np
from scipy.special import stdtrit

from catsieve.arrays import Array, Floats, Ints, best_first, first_best, sum_rows
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.fitting.holding import random_splits, score_cells, standard_error
from catsieve.fitting.scaling import Scale
from catsieve.measures.design.means import Means
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.model.scoring import Score, Yardstick
from catsieve.model.segments import HeldOutSegments, Segmentation
from catsieve.runtime.workers import add_up
from catsieve.segmenting.growing import grow
from catsieve.segmenting.lanes import scale_of
from catsieve.segmenting.luck import (
    amount_moments,
    angle_moments,
    as_angles,
    as_shares,
    drawn_together,
)
from catsieve.segmenting.rules import Ruled

_EARLIER_TENTHS = 7


@dataclass(frozen=True)
class Segmenting:
    """The coded rows, and how to search them.

    `of` are the places of the classes to look for. `columns` are the only ones to try, in a quick
    search that does not look ahead.
    """

    counter: Counter
    most: int
    of: Sequence[int] = ()
    seed: int = 0
    notes: Sequence[str] = ()
    columns: Sequence[int] | None = None

    @cached_property
    def segmentation(self) -> Segmentation:
        counter, schema = self.counter, self.counter.schema
        leaves = _Leaves(counter, self._search(self.searched))
        weights, means, is_quantity = leaves.weights, leaves.means, schema.kind == "quantity"
        focus = list(self.of) or self._focus(leaves)
        rates = means[:, focus or [0]].sum(1)
        order, ruled = best_first(rates / (np.abs(rates).max() or 1)), leaves.ruled
        columns = {
            schema.names[view.column]: ColumnBins.of(counter, rule, view)
            for rule, view in zip(ruled.rules, ruled.views, strict=True)
        }
        classes = [] if is_quantity else schema.classes
        bins = Bins(
            schema.target, classes, columns, schema.set_aside, list(self.notes), schema.kind
        )
        return Segmentation(
            bins=replace(bins, titles=schema.titles_of(columns)),
            tree=ruled.tree(leaves.by_leaf, np.argsort(order)[ruled.segments].tolist()),
            focus=focus,
            is_focused=bool(self.of),
            rows=leaves.rows[order],
            shares=weights[order] / weights.sum(),
            means=means[order],
            intervals=leaves.intervals(rates, focus)[order],
            design=schema.design,
        )

    @cached_property
    def held_out(self) -> HeldOutSegments:
        """The figures of repeating the search without some rows.

        They are those of later rows if a rule asks about a date, and does clearly worse on them.
        """
        schema, splits = self.counter.schema, random_splits(self.searched, self.seed)
        scores = [score for fitting, held in splits for score in self._scores(fitting, [held])]
        total: Score = add_up(scores)
        found = shuffled = HeldOutSegments(
            total.tau, standard_error(scores, not schema.design.has_groups)
        )
        for name in self.segmentation.bins.columns:
            if len(periods := _periods(self.searched, schema.positions[name])) > 1:
                total = add_up(scores := self._scores(periods[0], periods[1:]))
                margin = 2 * hypot(total.standard_error, shuffled.standard_error)
                if total.tau < min(shuffled.tau - margin, found.tau):
                    found = HeldOutSegments(total.tau, standard_error(scores, False), name)
        return found

    @cached_property
    def searched(self) -> Counter:
        """The rows with the target that is searched for."""
        if not self.of:
            return self.counter
        schema = self.counter.schema
        lookup = np.append(np.isin(range(len(schema.classes)), self.of), 2).astype(np.uint32)
        schema = replace(schema, classes=[False, True], kind="classes")
        return self.counter.changed(partial(_looked_up, "classes", lookup), schema)

    @property
    def _yardstick(self) -> Yardstick:
        schema = self.searched.schema
        return Yardstick(np.ones(len(schema.classes)), schema.kind == "ordered")

    @cached_property
    def _sought(self) -> list[int] | None:
        """The searched classes whose rate is shown, unless that depends on what is found."""
        schema, totals = self.searched.schema, self.searched.root.weight
        if schema.kind in ("ordered", "quantity") or len(totals) == 2:
            return [1] if self.of else telling_classes(totals[None], schema.kind, schema.classes)
        return None

    def _focus(self, leaves: _Leaves) -> list[int]:
        """The classes to show. All other rows must not be the ones that have most of them."""
        if self._sought is not None:
            return self._sought
        schema, counts = self.counter.schema, leaves.means * leaves.weights[:, None]
        focus, leads = (
            telling_classes(counts, schema.kind, schema.classes),
            leaves.means[-1] - leaves.overall,
        )
        if leaves.ruled.has_rest and leads[focus].sum() > 0:
            spreads = leaves.weights @ (leaves.means - leaves.overall) ** 2 / leaves.weights.sum()
            return [first_best(np.where(leads <= 0, spreads, -1))]
        return focus

    def _search(self, counter: Counter) -> Ruled:
        scaled, aim, sought = Scale.of(counter).applied(counter), None, self._sought
        if sought is None and counter.schema.kind == "scale":  # it is likely to be the upper half
            sought = telling_classes(counter.root.weight[None], "ordered", counter.schema.classes)
        if sought is not None:  # fields begin with rows and weight
            sums = np.isin(range(counter.root.classes), sought) if sought else [1, 0]
            aim = np.append([0.0, 0.0], sums)
        return Ruled.of(counter, grow(scaled, self._yardstick, self.most, self.columns, aim))

    def _scores(self, fitting: Counter, parts: Sequence[Counter]) -> list[Score]:
        """Search some rows, and score the answer on each part of the others."""
        leaves, scores = _Leaves(fitting, self._search(fitting)), []
        for held in parts:
            cells = held.cells(leaves.ruled.views)
            means = leaves.means[leaves.ruled.segments[leaves.ruled.leaves(cells)]]
            scores.append(score_cells(held, cells, means, leaves.overall, self._yardstick))
        return scores


class _Leaves:
    """What a tree's segments hold of some rows."""

    def __init__(self, counter: Counter, ruled: Ruled) -> None:
        self.counter, self.ruled = counter, ruled
        self.cells: Cells = counter.cells(ruled.views)
        leaves, pools = ruled.leaves(self.cells), ruled.segments
        self._of_states = pools[leaves][self.cells.states.cell]
        by_cell = self.cells.by_cell(self.cells.weight)[:, None]
        self.by_leaf = sum_rows(leaves, by_cell)[:, 0]
        self.weights = self._summed(self.cells.weight)
        self.means, self.overall = (
            self._amounts(leaves) if counter.schema.kind == "quantity" else self._shares(leaves)
        )

    @property
    def rows(self) -> Ints:
        """Each segment's rows, whatever their weights."""
        return self._summed(self.counter.rows(self.cells)).round().astype(np.int64)

    def intervals(self, rates: Floats, focus: Sequence[int]) -> Floats:
        """The ends of 95% intervals around rates or means, under the weights and the design."""
        counter = self.counter
        if focus:
            is_case = np.isin(range(self.cells.classes + 1), focus).astype(np.float64)
            counter = counter.changed(partial(_looked_up, "values", is_case))
        seen = Means.of(counter, self.cells, self._of_states, len(rates))
        # Luck is only estimated: there may have been none, or twice as much.
        errors = np.hypot(seen.errors, (rates - seen.values) / 2)
        rows = self.weights**2 / self._summed(self.cells.square)
        units = UnitSums.of(counter, counter.root)
        freedom = np.minimum(units.freedom if units else inf, rows - 1)
        reach, sides = stdtrit(np.maximum(freedom, 1), 0.975)[:, None], np.array([-1, 1])
        if not focus:
            ends: Floats = rates[:, None] + sides * reach * errors[:, None]
            return ends
        # Wilson's interval, for as many independent rows as would give that error.
        variances = seen.values * (1 - seen.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = np.where(variances > 1e-12, np.minimum(variances / errors**2, rows), rows)
        pull, rates = reach**2 / rows[:, None], rates.clip(0, 1)[:, None]
        half = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4)
        low, high = ((rates + pull / 2 + sides * half) / (1 + pull)).T
        counted = seen.values.round(12)  # a segment that was pure may well be so
        return np.column_stack([np.minimum(low, counted), np.maximum(high, counted)]).clip(0, 1)

    def _amounts(self, leaves: Ints) -> tuple[Floats, Floats]:
        """Each segment's mean on new rows, and that of all."""
        powers = self.counter.moments(self.cells)[0, 1:].T
        totals = sum_rows(leaves[self.cells.states.cell], powers)
        seen, spreads = amount_moments(self._pooled(totals / self.by_leaf[:, None]))
        means = self._pooled(self.ruled.expected(self.by_leaf, totals, amount_moments))
        means = drawn_together(means, spreads / self.weights[:, None])
        means = self._balanced(means, np.zeros(1), spreads).clip(seen.min(), seen.max())
        return means + self.counter.mean, np.array([self.counter.mean])

    def _shares(self, leaves: Ints) -> tuple[Floats, Floats]:
        """Each segment's class shares on new rows, and those of all."""
        totals = sum_rows(leaves, self.cells.dense(self.cells.weight))
        shares = self._pooled(as_shares(self.ruled.expected(self.by_leaf, totals, angle_moments)))
        shares = as_shares(drawn_together(as_angles(shares), 1 / self.weights[:, None]))
        overall = totals.sum(0) / totals.sum()
        shares = self._balanced(shares, overall, shares * (1 - shares)).clip(0)
        return shares / shares.sum(1, keepdims=True), overall

    def _pooled(self, by_leaf: Floats) -> Floats:
        return (
            sum_rows(self.ruled.segments, by_leaf * self.by_leaf[:, None]) / self.weights[:, None]
        )

    def _balanced(self, means: Floats, overall: Floats, spreads: Floats) -> Floats:
        """Means that average to the overall ones again. Each moves as far as it is in doubt."""
        excess = self.weights @ (means - overall) / (self.weights @ spreads).clip(1e-300)
        return np.asarray(means - spreads * excess, np.float64)

    def _summed(self, by_state: Floats) -> Floats:
        return sum_rows(self._of_states, by_state[:, None])[:, 0]


def _periods(counter: Counter, column: int) -> list[Counter]:
    """The earlier rows by a date, and then a few periods after them. Other columns have none."""
    coding = counter.schema.codings[column]
    if not (isinstance(coding, Ordered) and coding.is_date):
        return []
    table, scale = counter.count(counter.root, counter.view(column)), scale_of(coding)
    rows = np.bincount(table.level, table.weight, coding.size)[scale.start : scale.stop]
    periods = np.full(coding.size, -1)
    periods[scale] = np.maximum(10 * (rows.cumsum() - rows) // rows.sum() - _EARLIER_TENTHS + 1, 0)
    return [counter.having(column, periods == one) for one in np.unique(periods[scale][rows > 0])]


def _looked_up(field: str, by_class: Array, piece: Piece, _: int) -> dict[str, Any]:
    return {field: by_class[piece.classes]}
