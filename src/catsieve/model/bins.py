"""Fitted bins of several columns, with what they held of the target."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from catsieve.arrays import Codes, Flags, Floats, first_best, sum_rows
from catsieve.binning.rules import Cuts, Groups, Rule
from catsieve.coding.schema import TargetKind
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.inputs.batches import Batches, Frame
from catsieve.inputs.files.options import Wishes
from catsieve.inputs.frames import open_batches
from catsieve.inputs.series import raw_column
from catsieve.inputs.text.markers import is_no_answer
from catsieve.measures.design.means import Means
from catsieve.measures.information_value import chance_value, information_values
from catsieve.runtime.recoding import translate

# A column gives the target by itself, with one other, or by whether it has a value.
LeakKind = Literal["alone", "pair", "filled"]


@dataclass(frozen=True, eq=False)
class ColumnBins:
    """A rule, and `counts[bin, class]` for all its bins. Weighted counts sum to the rows used.

    `convention` is the decimal mark or the order of dates that the column had in its file. For a
    quantity `counts` has one column, and there are `means`. With two classes, `optimism` is what
    chance and the search have added to the information value, if that is known. Under weights,
    `rows` are the bins' own numbers of rows.
    """

    rule: Rule
    counts: Floats
    convention: str | None = None
    means: Means | None = None
    optimism: float | None = None
    rows: Floats | None = None

    @classmethod
    def of(cls, counter: Counter, rule: Rule, view: View) -> ColumnBins:
        """Count the target in a view that bins as the rule does."""
        schema, size, means, rows = counter.schema, rule.size + 2, None, None
        counts = np.zeros((size, counter.root.classes))
        if schema.kind == "quantity" or schema.weighted:
            cells = counter.cells([view])
            bins = cells.keys[cells.states.cell, 0].astype(np.int64)
            counts[bins, cells.states.klass] = cells.weight
        else:
            table = counter.count(counter.root, view)
            counts[table.level, table.state] = table.weight
        if schema.kind == "quantity":
            counts, means = counts.sum(1, keepdims=True), Means.of(counter, cells, bins, size)
        if schema.weighted:
            counts *= schema.rows.used / counts.sum()
            rows = sum_rows(bins, counter.rows(cells)[:, None], size)[:, 0]
        convention = schema.conventions.get(schema.names[view.column])
        return cls(rule, counts, convention, means, rows=rows)

    @property
    def bases(self) -> Floats:
        """The number of rows in each bin."""
        return self.counts.sum(1) if self.rows is None else self.rows

    @property
    def shown(self) -> list[int]:
        """The rule's own bins, and the one for missing if it held rows."""
        return list(range(self.rule.size + bool(self.counts[self.rule.size].any())))

    def coarsened(self, most: int) -> ColumnBins:
        """At most so many intervals, by merging the neighbours that are most alike."""
        rule, totals, starts = self.rule, self.counts, np.arange(len(self.counts))
        if self.means:
            totals = totals * np.nan_to_num(self.means.values)[:, None]
        while isinstance(rule, Cuts) and len(rule.edges) >= most:
            rows = np.add.reduceat(self.counts.sum(1), starts)[: len(rule.edges) + 1].clip(1e-300)
            points = np.add.reduceat(totals, starts)[: len(rows)] / rows[:, None]
            steps = np.diff(points if self.means else np.sqrt(points), axis=0)  # rare classes count
            at = int(((steps**2).sum(1) / (1 / rows[1:] + 1 / rows[:-1])).argmin())
            missing = rule.missing and rule.missing - (rule.missing > at)
            rule = replace(rule, edges=rule.edges[:at] + rule.edges[at + 1 :], missing=missing)
            starts = np.delete(starts, at + 1)
        means = self.means and self.means.merged(self.counts[:, 0], starts)
        counts, bases = (np.add.reduceat(one, starts) for one in (self.counts, self.bases))
        return ColumnBins(rule, counts, means=means, rows=bases)

    @property
    def iv_adjusted(self) -> float:
        """With two classes, the information value to expect of these bins on new rows."""
        least = chance_value(self.counts.any(1).sum() - 1, self.counts.sum(0))
        return max(float(information_values(self.counts).sum()) - (self.optimism or least), 0.0)

    def is_unseen(self, bins: Codes) -> Flags:
        """Which of these bins held no row in fitting."""
        unseen: Flags = self.counts.sum(1) == 0
        return translate(bins, unseen.view(np.uint8)).view(bool)


@dataclass(frozen=True)
class ForwardStep:
    """The measures of the given columns and those binned so far, read jointly.

    `joint_cells` counts the combinations with the target that occur, which is the paper's domain
    size. A quantity has none of them, nor an omega or a phi.
    """

    column: Hashable
    tau: float
    omega: float | None = None
    phi: float | None = None
    joint_cells: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Bins:
    """Fitted bins of some columns.

    Attributes:
        target: The names of the target's columns.
        classes: The target's classes, in order. A quantity has none.
        columns: Each column's rule and class counts.
        set_aside: The columns that were not binned, with the reason.
        notes: What to know about the rows and the method.
        kind: Whether the target is classes, ordered classes or a quantity.
        assumed: What was found about how the rows go together, and not declared.
        steps: For the forward method, the joint measures after each column.
        event: The place of the class whose bins have a negative weight of evidence.
        titles: A survey file's labels for the columns and the target.
    """

    target: list[Hashable]
    classes: list[Any]
    columns: dict[Hashable, ColumnBins]
    set_aside: dict[Hashable, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    kind: TargetKind = "classes"
    assumed: list[str] = field(default_factory=list)
    steps: list[ForwardStep] = field(default_factory=list)
    event: int = 1
    titles: dict[Hashable, str] = field(default_factory=dict)


def classes_in_order(kind: TargetKind, classes: Sequence[Any]) -> list[int]:
    """The places of the classes that lie along a scale, as "don't know" does not."""
    if kind not in ("ordered", "scale"):
        return []
    return [at for at, one in enumerate(classes) if kind == "ordered" or not is_no_answer(one)]


def telling_classes(counts: Floats, kind: TargetKind, classes: Sequence[Any]) -> list[int]:
    """The classes to speak of, given bins by classes.

    They are the rarer of two, the upper half of ordered ones, or the best told of any others.
    Classes that may have an order are taken in it if their upper half is told better still.
    """
    totals = counts.sum(0)
    if kind == "quantity":
        return []
    if len(totals) == 2:
        return [int(totals[1] <= totals[0] * (1 + 1e-9))]
    choices = [] if kind == "ordered" else [[at] for at in range(len(totals))]
    if len(scale := classes_in_order(kind, classes)) > 1:
        below = totals[scale].cumsum()[:-1] / totals[scale].sum().clip(1e-300)
        choices.append(scale[1 + first_best(-np.abs(below - 0.5)) :])
    sums = np.column_stack([counts[:, some].sum(1) for some in choices])
    spreads = (sums**2 / counts.sum(1, keepdims=True).clip(1e-300)).sum(0)
    return choices[first_best((spreads - sums.sum(0) ** 2 / totals.sum()) / totals.sum())]


def open_new(data: Any, columns: Mapping[Hashable, ColumnBins]) -> Batches:
    """New rows, with a file's columns typed as the fitted ones were."""
    wishes = fitted_types(columns)
    table = open_batches(
        data, nominal=wishes.nominal, numeric=wishes.numeric, conventions=wishes.conventions
    )
    for note in table.notes if table is not data else ():  # some say that rows were left out
        warnings.warn(note, stacklevel=3)
    return table


def fitted_types(columns: Mapping[Hashable, ColumnBins]) -> Wishes:
    """How to read a file so that its columns are as they were in fitting."""
    rules = {name: one.rule for name, one in columns.items()}
    conventions = {name: one.convention for name, one in columns.items() if one.convention}
    nominal = {
        name for name, r in rules.items() if isinstance(r, Groups) and name not in conventions
    }
    numeric = {name for name, r in rules.items() if isinstance(r, Cuts) and r.unit == "number"}
    worded = {name for name, r in rules.items() if isinstance(r, Cuts) and r.words}
    return Wishes(nominal, numeric - worded, conventions)


def assign(table: Batches, columns: Mapping[Hashable, ColumnBins]) -> dict[Hashable, Codes]:
    """The bin of each row in each column."""
    for name in columns:
        table.position(name)

    def assign_batch(frame: Frame) -> list[Codes]:
        return [
            one.rule.assign(name, raw_column(name, frame.series(frame.position(name))))
            for name, one in columns.items()
        ]

    batches = zip(*table.map(list(columns), assign_batch), strict=True)
    return dict(zip(columns, map(np.concatenate, batches), strict=True))
