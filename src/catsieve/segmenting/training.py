"""A search of some coded rows for segments, with their figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from typing import Any

import numpy as np
from scipy.special import stdtrit

from catsieve.arrays import Array, Floats, Ints, best_first, sum_rows
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.fitting.holding import random_splits, score_cells, standard_error
from catsieve.fitting.scaling import Scale
from catsieve.measures.design.means import Means
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.model.scoring import Score, Yardstick
from catsieve.model.segments import Segmentation
from catsieve.runtime.workers import add_up
from catsieve.segmenting.growing import grow
from catsieve.segmenting.rules import Ruled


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
        leaves = _Leaves(counter, self._search(self._searched))
        weights, means, is_quantity = leaves.weights, leaves.means, schema.kind == "quantity"
        focus = list(self.of) or telling_classes(means * weights[:, None], schema.kind)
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
    def held_out(self) -> tuple[float, float]:
        """Tau and its standard error, from repeating the search without some rows."""
        scores = []
        for fitting, held in random_splits(self._searched, self.seed):
            leaves = _Leaves(fitting, self._search(fitting))
            cells = held.cells(leaves.ruled.views)
            means = leaves.means[leaves.ruled.segments[leaves.ruled.leaves(cells)]]
            scores.append(score_cells(held, cells, means, leaves.overall, self._yardstick))
        total: Score = add_up(scores)
        return total.tau, standard_error(scores, not self.counter.schema.design.has_groups)

    @cached_property
    def _searched(self) -> Counter:
        """The rows with the target that is searched for."""
        if not self.of:
            return self.counter
        schema = self.counter.schema
        lookup = np.append(np.isin(range(len(schema.classes)), self.of), 2).astype(np.uint32)
        schema = replace(schema, classes=[False, True], kind="classes")
        return self.counter.changed(partial(_looked_up, "classes", lookup), schema)

    @property
    def _yardstick(self) -> Yardstick:
        schema = self._searched.schema
        return Yardstick(np.ones(len(schema.classes)), schema.kind == "ordered")

    def _search(self, counter: Counter) -> Ruled:
        scaled = Scale.of(counter).applied(counter)
        return Ruled.of(counter, grow(scaled, self._yardstick, self.most, self.columns))


class _Leaves:
    """What a tree's segments hold of some rows."""

    def __init__(self, counter: Counter, ruled: Ruled) -> None:
        self.counter, self.ruled = counter, ruled
        self.cells: Cells = counter.cells(ruled.views)
        leaves, pools = ruled.leaves(self.cells), ruled.segments
        self._of_states = pools[leaves][self.cells.states.cell]
        by_cell = self.cells.by_cell(self.cells.weight)[:, None]
        self.by_leaf = sum_rows(leaves, by_cell)[:, 0]
        if is_quantity := counter.schema.kind == "quantity":
            by_state = counter.moments(self.cells, centre=0.0)[0, 1]
            totals = sum_rows(leaves, self.cells.by_cell(by_state)[:, None])
        else:
            totals = sum_rows(leaves, self.cells.dense(self.cells.weight))
        expected = sum_rows(pools, ruled.expected(self.by_leaf, totals) * self.by_leaf[:, None])
        self.weights, totals = self._summed(self.cells.weight), sum_rows(pools, totals)
        expected, seen = (one / self.weights[:, None] for one in (expected, totals))
        self.means = (
            expected.clip(seen.min(), seen.max()) if is_quantity else _as_shares(expected, totals)
        )
        self.overall: Floats = totals.sum(0) / self.weights.sum()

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
        rows = self.weights**2 / self._summed(self.cells.square)
        units = UnitSums.of(counter, counter.root)
        freedom = np.minimum(units.freedom if units else inf, rows - 1)
        reach, sides = stdtrit(np.maximum(freedom, 1), 0.975)[:, None], np.array([-1, 1])
        if not focus:
            ends: Floats = rates[:, None] + sides * reach * seen.errors[:, None]
            return ends
        # Wilson's interval, for as many independent rows as would give that error.
        variances = seen.values * (1 - seen.values)
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = np.where(variances > 1e-12, np.minimum(variances / seen.errors**2, rows), rows)
        pull, rates = reach**2 / rows[:, None], rates.clip(0, 1)[:, None]
        half = np.sqrt(pull * rates * (1 - rates) + pull**2 / 4)
        return np.asarray((rates + pull / 2 + sides * half) / (1 + pull), np.float64).clip(0, 1)

    def _summed(self, by_state: Floats) -> Floats:
        return sum_rows(self._of_states, by_state[:, None])[:, 0]


def _as_shares(expected: Floats, totals: Floats) -> Floats:
    """Class shares, each moved from its observed value only as far as it is in doubt.

    So a large leaf of one class stays all but pure, and the classes keep their overall shares.
    """
    weights, overall = totals.sum(1, keepdims=True), totals.sum(0) / totals.sum()
    seen = totals / weights
    doubt = np.maximum(seen * (1 - seen), expected * (1 - expected)).clip(1e-12)
    moves = (expected - seen) * np.sqrt(doubt / np.maximum(overall * (1 - overall), doubt))
    moves -= doubt * (weights * moves).sum(0) / (weights * doubt).sum(0)
    shares = (seen + moves).clip(0)
    return np.asarray(shares / shares.sum(1, keepdims=True), np.float64)


def _looked_up(field: str, by_class: Array, piece: Piece, _: int) -> dict[str, Any]:
    return {field: by_class[piece.classes]}
