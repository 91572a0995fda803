"""Sets of rows, and the splits of each that pass the guard."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from math import log, sqrt
from typing import Any

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, Ints, best_first
from catsieve.binning.rounding import roundest_gap
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counter import Counter
from catsieve.counting.piece import Piece
from catsieve.model.scoring import Yardstick
from catsieve.runtime.recoding import translate
from catsieve.segmenting.guard import Verdicts, design_effect, judge
from catsieve.segmenting.lanes import Lanes, Sweep, scale_of

FEWEST_ROWS = 20
# A rounder cut may lose so many times the noise, as any cut in a 95% interval for the best one
# does (Hansen, 2000), or else this share of the gain.
_ROUNDING_NOISE, _ROUNDING_LOSS = 7, 0.002
# A list of numbers reads worse than a cut, so it must be worth this many times as much.
_GROUPING_LEAD = 1.1
# So few of the rows are quicker to copy than the others are to pass over.
_GATHERED_SHARE = 0.2

Path = tuple[tuple[int, Flags], ...]


@dataclass(frozen=True, eq=False)
class Split:
    """Rows whose code in a column is among `codes` go one way, and the others the other.

    Attributes:
        is_cut: Whether it keeps to the column's order.
        worth: The squared errors that it should remove from as many new rows.
        strength: The difference between its sides, in standard errors.
        precision: The chi-square of a unit of gain in its rows, under the design.
    """

    column: int
    codes: Flags
    is_cut: bool
    worth: float
    strength: float = 0.0
    precision: float = 0.0


class Grove:
    """All the nodes that a search has looked at. Each is counted once, however it was reached."""

    def __init__(self, counter: Counter, yardstick: Yardstick, columns: Ints) -> None:
        self.counter, self.columns = counter, columns
        self.lanes = Lanes(counter.schema, columns)
        self.vectors = np.array([[0.0], [0], [1], [0]])
        if counter.schema.kind != "quantity":
            parts = yardstick.vectors(np.eye(counter.root.classes))
            if len(parts) == 2:  # one of two classes says it all
                parts = parts[:, :1]
            self.vectors = np.pad(parts, ((2, 0), (0, 0)))
        self._nodes: dict[frozenset[tuple[int, bytes]], Node] = {}

    def node(self, path: Path, parent: Node | None = None, sibling: Node | None = None) -> Node:
        """The rows that meet some conditions."""
        merged: dict[int, Flags] = {}
        for column, codes in path:
            merged[column] = codes & merged.get(column, True)
        key = frozenset((column, codes.tobytes()) for column, codes in merged.items())
        if key not in self._nodes:
            path = tuple(merged.items())
            if parent and sibling:
                table = parent.table - sibling.table
                table[table[:, 0] < 0.5] = 0  # weights leave crumbs
            else:
                count = partial(_count, path, self.columns, self.counter.root.classes)
                table = self.counter.total(count, self.counter.root)
            self._nodes[key] = Node(self, path, table)
        return self._nodes[key]


@dataclass(eq=False)
class Node:
    """Some rows, as a table of every column's codes by fields.

    The fields are rows, weight, and then each class's weight or a quantity's sum and square.
    """

    grove: Grove
    path: Path
    table: Floats
    _passed: list[Split] = field(default_factory=list)
    _children: dict[Split, tuple[Node, Node]] = field(default_factory=dict)

    @cached_property
    def whole(self) -> Floats:
        """The fields of all its rows."""
        grove = self.grove
        whole: Floats = self.table[: grove.counter.schema.sizes[grove.columns[0]]].sum(0)
        return whole

    @cached_property
    def noise(self) -> float:
        """The variance of the target's vector, which is what a split gains by chance."""
        shares, vectors = self.whole / self.whole[1], self.grove.vectors
        is_quantity = self.grove.counter.schema.kind == "quantity"
        square = shares[3] if is_quantity else shares @ (vectors**2).sum(1)
        return max(float(square - ((shares @ vectors) ** 2).sum()), 0.0)

    def counter_of(self, column: int) -> Counter:
        """A counter of only these rows, and only one column."""
        counter, schema = self.grove.counter, self.grove.counter.schema
        narrow = replace(schema, names=[schema.names[column]], codings=[schema.codings[column]])
        return counter.changed(partial(_narrowed, self.path, column, counter.root.classes), narrow)

    def levels(self, column: int) -> Floats:
        """The part of the table for one column."""
        lanes = self.grove.lanes
        lane = int((lanes.columns == column).argmax())
        return self.table[lanes.firsts[lane] :][: lanes.sizes[lane]]

    def splits(self, most: int) -> list[Split]:
        """The best splits that pass the guard, one for each column."""
        self._passed += islice(self._passing, max(most - len(self._passed), 0))
        return self._passed[:most]

    def children(self, split: Split) -> tuple[Node, Node]:
        """The rows that have the split's codes, and the others."""
        if split not in self._children:
            yes, no = ((*self.path, (split.column, codes)) for codes in (split.codes, ~split.codes))
            is_fewer = 2 * self.levels(split.column)[split.codes, 0].sum() <= self.whole[0]
            counted = self.grove.node(yes if is_fewer else no)
            self._children[split] = (
                self.grove.node(yes, self, counted),
                self.grove.node(no, self, counted),
            )
        return self._children[split]

    def sweep(self) -> Sweep:
        """Every split's gain. It is as large as the table, so it is not kept."""
        return self.grove.lanes.sweep(self.table, self.whole, self.grove.vectors, FEWEST_ROWS)

    @cached_property
    def _passing(self) -> Iterator[Split]:
        return self._candidates()

    def _candidates(self) -> Iterator[Split]:
        grove, lanes = self.grove, self.grove.lanes
        if self.whole[0] < 2 * FEWEST_ROWS or self.noise < 1e-12:
            return
        sweep = self.sweep()
        verdicts = judge(grove.counter.schema, lanes, sweep, self.whole, FEWEST_ROWS)
        gains, tried = sweep.gains[sweep.best], set()
        passed = np.flatnonzero(verdicts.passes & (gains > 0))
        passed = passed[np.argsort(lanes.columns[passed], kind="stable")]
        worths = gains * verdicts.lasting / np.where(lanes.breaks_order, _GROUPING_LEAD, 1)
        for lane in passed[best_first(worths[passed])].tolist():
            if (column := int(lanes.columns[lane])) not in tried:
                tried.add(column)
                if split := self._checked(sweep, verdicts, lane):
                    yield split

    def _checked(self, sweep: Sweep, verdicts: Verdicts, lane: int) -> Split | None:
        """A lane's best split with its strength and its worth, if the design bears it out."""
        schema, split = self.grove.counter.schema, self._split(sweep, lane)
        effect: float | None = 1.0
        if schema.weighted or schema.design.has_groups or schema.kind == "quantity":
            effect = design_effect(self.counter_of(split.column), split.codes, verdicts.bars[lane])
        if effect is None or verdicts.strengths[lane] / effect <= verdicts.luck[lane]:
            return None
        precision = verdicts.strengths[lane] / effect / sweep.gains[sweep.best[lane]]
        worth, strength = split.worth * verdicts.lasting[lane], sqrt(split.worth * precision)
        return replace(split, worth=worth, strength=strength, precision=precision)

    def _split(self, sweep: Sweep, lane: int) -> Split:
        """A lane's best split. Codes that tell nothing of their side go to the larger one."""
        lanes = self.grove.lanes
        column, span, first = int(lanes.columns[lane]), lanes.span(lane), lanes.firsts[lane]
        coding, is_cut = self.grove.counter.schema.codings[column], not lanes.is_free[lane]
        order, gains = sweep.codes[span] - first, sweep.gains[span]
        end, scale = int(sweep.best[lane]) - span.start, scale_of(coding)
        if is_cut and isinstance(coding, Ordered) and order[end] in scale[:-1]:
            is_gap = (order >= scale.start) & (order < scale.stop - 1)
            loss = max(_ROUNDING_NOISE * self.noise, _ROUNDING_LOSS * gains[end])
            is_good = gains >= max(gains[end] - loss, 0.9 * gains[end])
            # Having a value or not is plainer than any cut.
            [seams] = np.nonzero(np.diff((order >= scale.start) & (order < scale.stop)))
            if len(seams) and is_good[seams[0]]:
                end = int(seams[0])
            else:
                places = np.flatnonzero(is_gap & is_good)
                places = places[best_first(gains[places])]
                below, above = coding.high[order[places]], coding.low[order[places] + 1]
                end = int(places[roundest_gap(below, above, coding.unit)])
        codes = np.zeros(len(order), bool)
        codes[order[: end + 1]] = True
        rows, weight = self.levels(column)[:, :2].T
        is_open = rows == 0
        if is_cut:
            is_open[scale.start : scale.stop] = False
        codes[is_open] = weight[codes].sum() > self.whole[1] / 2
        return Split(column, codes, is_cut, float(gains[end]))


def margin_of_error(node: Node, tried: int) -> float:
    """By how much the best of so many equally good trees would lead by chance."""
    return 2 * node.noise * log(max(tried, 1))


def _is_on(path: Path, classes: int, piece: Piece) -> Flags:
    is_in = piece.classes < classes
    for column, codes in path:
        is_in &= translate(piece.columns.arrays[column], codes.view(np.uint8)).view(bool)
    return is_in


def _narrowed(path: Path, column: int, classes: int, piece: Piece, _: int) -> dict[str, Any]:
    few = piece.taken(np.flatnonzero(_is_on(path, classes, piece)), np.array([column]))
    return {"columns": few.columns, **few.facts()}


def _count(path: Path, columns: Ints, classes: int, piece: Piece, states: Codes) -> Floats:
    is_in = _is_on(path, classes, piece)
    if np.count_nonzero(is_in) < _GATHERED_SHARE * len(piece):
        few = np.flatnonzero(is_in)
        piece, states, is_in = piece.taken(few, columns), states[few], is_in[few]
        columns = np.arange(len(columns))
    count, is_out = partial(piece.columns.count, columns), (~is_in).astype(np.uint32)
    if piece.values is None:
        states = np.maximum(states, is_out * np.uint32(classes))
        sums = count(states, classes + 1, piece.mass)[:, :classes]
        weight = sums.sum(1)
    else:
        total = piece.values if piece.mass is None else piece.values * piece.mass
        masses = piece.mass, total, total * piece.values
        weight, *powers = (count(is_out, 2, mass)[:, 0] for mass in masses)
        sums = np.column_stack(powers)
    rows = weight if piece.weights is None else count(is_out, 2, piece.counts)[:, 0]
    return np.column_stack([rows, weight, sums])
