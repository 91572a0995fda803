"""A search of some coded rows for segments, with their figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from typing import Any

import numpy as np
from scipy.special import stdtrit

from catsieve.arrays import Array, Codes, Floats, Ints, best_first, first_best, sum_rows
from catsieve.counting.counter import Counter
from catsieve.counting.counts import Cells, View
from catsieve.counting.piece import Piece
from catsieve.fitting.targets import Target, target_of
from catsieve.fitting.validation import Validator
from catsieve.measures.design.means import Means
from catsieve.measures.design.unit_sums import UnitSums
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.model.segments import HeldOutSegments, Segmentation
from catsieve.runtime.blas import serial_blas
from catsieve.segmenting.growing import grow
from catsieve.segmenting.luck import (
    amount_moments,
    angle_moments,
    as_angles,
    as_shares,
    drawn_together,
)
from catsieve.segmenting.rules import Ruled
from catsieve.shaping.constraints import Shaping
from catsieve.shaping.screening import Screen


@dataclass(frozen=True)
class Segmenting:
    """The coded rows, and how to search them.

    `of` are the places of the classes to look for. `columns` are the only ones to try, in a quick
    search that does not look ahead. A `time` orders the check on new rows, and is never split.
    """

    counter: Counter
    most: int
    of: Sequence[int] = ()
    seed: int = 0
    notes: Sequence[str] = ()
    columns: Sequence[int] | None = None
    time: int | None = None
    checks_dates: bool = True

    @cached_property
    def segmentation(self) -> Segmentation:
        counter, schema = self.counter, self.counter.schema
        leaves = _Leaves(counter, self._search(self.searched))
        weights, means, is_quantity = leaves.weights, leaves.by_segment, schema.kind == "quantity"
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
        positions = self.counter.schema.positions
        columns = [positions[name] for name in self.segmentation.bins.columns if self.checks_dates]
        found = Validator(self.searched, self._learn).check(self.seed, self.time, columns).held_out
        return HeldOutSegments(found.tau, found.standard_error, found.later)

    @cached_property
    def searched(self) -> Counter:
        """The rows with the target that is searched for."""
        if not self.of:
            return self.counter
        schema = self.counter.schema
        lookup = np.append(np.isin(range(len(schema.classes)), self.of), 2).astype(np.uint32)
        schema = replace(schema, classes=[False, True], kind="classes")
        return self.counter.changed(partial(_looked_up, "classes", lookup), schema)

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
        schema, counts = self.counter.schema, leaves.by_segment * leaves.weights[:, None]
        focus, leads = (
            telling_classes(counts, schema.kind, schema.classes),
            leaves.by_segment[-1] - leaves.overall,
        )
        if leaves.ruled.has_rest and leads[focus].sum() > 0:
            spreads = (
                leaves.weights @ (leaves.by_segment - leaves.overall) ** 2 / leaves.weights.sum()
            )
            return [first_best(np.where(leads <= 0, spreads, -1))]
        return focus

    @serial_blas()
    def _search(self, counter: Counter) -> Ruled:
        target, aim, sought = target_of(counter), None, self._sought
        barred = [] if self.time is None else [self.time]
        if self.columns is not None:
            barred += [*{*range(len(counter.schema.names))} - {*self.columns}]
        screen = Screen(target.standardised(counter), target, Shaping(), barred)
        if sought is None and counter.schema.kind == "scale":  # it is likely to be the upper half
            sought = telling_classes(counter.root.weight[None], "ordered", counter.schema.classes)
        if sought is not None:  # fields begin with rows and weight
            sums = np.isin(range(counter.root.classes), sought) if sought else [1, 0]
            aim = np.append([0.0, 0.0], sums)
        return Ruled.of(counter, grow(screen, self.most, self.columns is None, aim))

    def _learn(self, counter: Counter) -> _Leaves:
        return _Leaves(counter, self._search(counter))


class _Leaves:
    """What a tree's segments hold of some rows."""

    def __init__(self, counter: Counter, ruled: Ruled) -> None:
        self.counter, self.ruled = counter, ruled
        self.cells: Cells = counter.cells(ruled.views)
        leaves, pools = ruled.leaves(self.cells.keys), ruled.segments
        self._of_states = pools[leaves][self.cells.states.cell]
        by_cell = self.cells.by_cell(self.cells.weight)[:, None]
        self.by_leaf = sum_rows(leaves, by_cell)[:, 0]
        self.weights = self._summed(self.cells.weight)
        self.by_segment, self.overall = (
            self._amounts(leaves) if counter.schema.kind == "quantity" else self._shares(leaves)
        )

    @cached_property
    def target(self) -> Target:
        return target_of(self.counter)

    @property
    def views(self) -> list[View]:
        return self.ruled.views

    def means(self, bins: Codes) -> Floats:
        """The prediction for rows of the views' bins."""
        return self.by_segment[self.ruled.segments[self.ruled.leaves(bins)]]

    @property
    def training_tau(self) -> float:
        score = self.target.score(self.counter, self.cells, self.means(self.cells.keys))
        return score.tau if score.losses[1] else 0.0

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


def _looked_up(field: str, by_class: Array, piece: Piece, _: int) -> dict[str, Any]:
    return {field: by_class[piece.classes]}
