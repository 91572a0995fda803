"""Sets of rows, and the splits of each that pass the guard."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from math import log, sqrt
from typing import Any

import numpy as np

from catsieve import tuning
from catsieve.arrays import Codes, Flags, Floats, Ints, best_first
from catsieve.binning.rounding import near_best, roundest_place
from catsieve.coding.columns.codes import Ordered
from catsieve.counting.counts import Cells
from catsieve.counting.piece import Piece
from catsieve.fitting.sample import Sample
from catsieve.fitting.within import Within
from catsieve.measures.guard import Verdict
from catsieve.runtime.recoding import translate
from catsieve.segmenting.lanes import Lanes, Sweep
from catsieve.shaping.screening import Screen

# So few of the rows are quicker to copy than the others are to pass over.
_GATHERED_SHARE = 0.2

Path = tuple[tuple[int, Flags], ...]


@dataclass(frozen=True, eq=False)
class Split:
    """Rows whose code in a column is among `codes` go one way, and the others the other.

    Attributes:
        is_cut: Whether it keeps to the column's order.
        gain: The squared errors that it removes.
        worth: Those that it should remove from as many new rows.
        precision: The chi-square of a unit of gain in its rows, under the design.
    """

    column: int
    codes: Flags
    is_cut: bool
    gain: float
    worth: float
    precision: float

    @property
    def strength(self) -> float:
        """The difference between its sides, in standard errors."""
        return sqrt(self.gain * self.precision)


class Grove:
    """All the nodes that a search has looked at. Each is counted once, however it was reached."""

    def __init__(self, screen: Screen, columns: Ints) -> None:
        """Only `columns` are tried, but the guard allows for all the screen's candidates."""
        self.screen, self.counter, self.columns = screen, screen.counter, columns
        counter, yardstick = screen.counter, screen.target.yardstick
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
    _lasting: list[Split] = field(default_factory=list)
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

    def test(self, column: int) -> tuple[Verdict, float]:
        """The guard's verdict on a column within these rows, and the column's design effect."""
        screen, sample = self.grove.screen, self._sample(column)
        within, [axis] = Within.of(sample), screen.axes([column])
        return within.test(axis).among(len(screen.columns)), within.design_effect(axis)

    def _sample(self, column: int) -> Sample:
        """These rows by the codes of a column."""
        counter, target = self.grove.counter, self.grove.screen.target
        schema, view = counter.schema, counter.view(column)
        if Sample.needs_no_rows(schema):
            return Sample(counter, target, Cells.of_counts(view, self.levels(column)[:, 2:]))
        narrow = replace(schema, names=[schema.names[column]], codings=[schema.codings[column]])
        counter = counter.changed(
            partial(_narrowed, self.path, column, counter.root.classes), narrow
        )
        return Sample(counter, target, replace(counter.cells([counter.view(0)]), views=(view,)))

    def levels(self, column: int) -> Floats:
        """The part of the table for one column."""
        lanes = self.grove.lanes
        lane = int((lanes.columns == column).argmax())
        return self.table[lanes.firsts[lane] :][: lanes.sizes[lane]]

    def splits(self, most: int, are_guarded: bool) -> list[Split]:
        """The best splits, one for each column: of those that beat luck, and perhaps the guard."""
        found, source = (
            (self._passed, self._passing) if are_guarded else (self._lasting, self._ranked)
        )
        found += islice(source, max(most - len(found), 0))
        return found[:most]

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
        return self.grove.lanes.sweep(
            self.table, self.whole, self.grove.vectors, tuning.FEWEST_IN_SEGMENT
        )

    @cached_property
    def _ranked(self) -> Iterator[Split]:
        return self._candidates()

    @cached_property
    def _passing(self) -> Iterator[Split]:
        return self._guarded()

    def _guarded(self) -> Iterator[Split]:
        for split in self._candidates():
            found, effect = self.test(split.column)
            if (
                found.p_value <= tuning.FALSE_ALARM_RATE
                and (1 - split.worth / split.gain) * effect < 1
            ):
                yield replace(split, precision=split.precision / effect)

    def _candidates(self) -> Iterator[Split]:
        """Each column's best split, if it gains more than the best of as many would by luck."""
        lanes, chances = self.grove.lanes, len(self.grove.screen.columns)
        if self.whole[0] < 2 * tuning.FEWEST_IN_SEGMENT or self.noise < 1e-12:
            return
        sweep, tried, precision = self.sweep(), set[int](), self._freedom / self.noise
        squares = sweep.gains[sweep.best] * precision
        luck = self._freedom + 2 * log(chances) + 2 * self._log_ways(sweep, squares)
        lasting = 1 - luck / (squares + 1e-300)
        hopeful = np.flatnonzero(lasting > 0)
        hopeful = hopeful[np.argsort(lanes.columns[hopeful], kind="stable")]
        worths = squares * lasting / np.where(lanes.breaks_order, tuning.LIST_LEAD, 1)
        for lane in hopeful[best_first(worths[hopeful])].tolist():
            if (column := int(lanes.columns[lane])) not in tried:
                tried.add(column)
                codes, gain = self._sides(sweep, lane)
                yield Split(
                    column, codes, not lanes.is_free[lane], gain, gain * lasting[lane], precision
                )

    @cached_property
    def _freedom(self) -> float:
        """In how many directions the target's vector varies here, by Satterthwaite's count."""
        if (vectors := self.grove.vectors).shape[1] == 1:
            return 1.0
        shares = self.whole / self.whole[1]
        centred = vectors[2:] - shares @ vectors
        return self.noise**2 / float((((centred.T * shares[2:]) @ centred) ** 2).sum())

    def _log_ways(self, sweep: Sweep, squares: Floats) -> Floats:
        """The log of how many splits each lane's best was chosen from."""
        # Neighbouring cuts are much alike, so many count as few (Miller and Siegmund, 1982).
        cuts = np.minimum(
            sweep.splits, 1 + squares * log(max(self.whole[0] / tuning.FEWEST_IN_SEGMENT - 1, 1))
        )
        groupings = np.maximum(sweep.sides - 2, 0) * log(2)
        return np.where(self.grove.lanes.is_free, groupings, np.log(np.maximum(cuts, 1)))

    def _sides(self, sweep: Sweep, lane: int) -> tuple[Flags, float]:
        """A lane's best split and its gain. Codes that have no rows go to the larger side."""
        lanes = self.grove.lanes
        column, span, first = int(lanes.columns[lane]), lanes.span(lane), lanes.firsts[lane]
        coding, is_cut = self.grove.counter.schema.codings[column], not lanes.is_free[lane]
        order, gains = sweep.codes[span] - first, sweep.gains[span]
        end, scale = int(sweep.best[lane]) - span.start, coding.in_order
        if is_cut and isinstance(coding, Ordered) and order[end] in scale[:-1]:
            is_gap = (order >= scale.start) & (order < scale.stop - 1)
            is_good = near_best(gains, gains[end], 2 * self.noise)
            # Having a value or not is plainer than any cut.
            [seams] = np.nonzero(np.diff((order >= scale.start) & (order < scale.stop)))
            if len(seams) and is_good[seams[0]]:
                end = int(seams[0])
            else:
                places = np.flatnonzero(is_gap & is_good)
                end = int(
                    places[roundest_place(coding, order[places], order[places] + 1, gains[places])]
                )
        codes = np.zeros(len(order), bool)
        codes[order[: end + 1]] = True
        rows, weight = self.levels(column)[:, :2].T
        is_open = rows == 0
        if is_cut:
            is_open[scale.start : scale.stop] = False
        codes[is_open] = weight[codes].sum() > self.whole[1] / 2
        return codes, float(gains[end])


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
