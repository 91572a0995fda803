"""All that a profile knows, as plain data. It comes in three parts, each costlier than the last."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from catsieve.arrays import Floats
from catsieve.coding.schema import Design, TargetKind
from catsieve.counting.counts import Cells
from catsieve.measures.class_weights import ClassWeights
from catsieve.model.bins import Bins
from catsieve.model.bins import LeakKind as LeakKind
from catsieve.model.points import Scaling
from catsieve.model.predictor import Predictor
from catsieve.model.scoring import Yardstick
from catsieve.model.segments import Segmentation


@dataclass(eq=False, repr=False)
class Findings:
    """What the search found.

    Attributes:
        features: The chosen columns, in the order chosen.
        stop_reason: Why the search stopped.
        roles: Each column's role: "nominal", "ordered", "numeric" or "set aside".
        set_aside: The columns that were not tried, with the reason.
        alternatives: For a chosen column, others that would serve nearly as well in its place,
            each with the share of its worth that they have.
        leaks: Columns that give the target away, each with its tau. `leak_kinds` says how.
        unpaired: Columns whose pairs were not tried, because the table is too wide.
        titles: The chosen columns' labels in a survey file.
        notes: What to know about the rows.
        class_shares: Each class's share of the rows, or a quantity's mean.
        class_scales: The factor on each class's errors in tau, from the class weights.
        kind: What the target was taken for.
        design: The groups and strata that the figures allow for.
        dates: For each chosen date, its first and last value in fitting, as numbers.
        scaling: A scorecard's scale of points.
    """

    features: list[Hashable]
    stop_reason: str
    roles: dict[Hashable, str]
    set_aside: dict[Hashable, str]
    alternatives: dict[Hashable, dict[Hashable, float]]
    leaks: dict[Hashable, float]
    unpaired: list[Hashable]
    titles: dict[Hashable, str]
    notes: list[str]
    class_shares: Floats
    class_scales: Floats
    kind: TargetKind = "classes"
    design: Design = field(default_factory=Design)
    leak_kinds: dict[Hashable, LeakKind] = field(default_factory=dict)
    dates: dict[Hashable, tuple[float, float]] = field(default_factory=dict)
    scaling: Scaling | None = None

    @property
    def yardstick(self) -> Yardstick:
        """How errors count in tau."""
        return Yardstick(self.class_scales, self.kind == "ordered")


@dataclass(frozen=True, eq=False)
class Fitted:
    """The bins and the predictor, with what they give on the training rows.

    `expected` has, for each column, the sum of the predictions at [bin, class]. Unlike the counts,
    they do not flatter bins that were chosen by looking at the target. `score_bands` are as in
    `model.stability`; version 1 of the format had none.
    """

    bins: Bins
    predictor: Predictor
    tau: float
    importance: Floats
    expected: list[Floats]
    score_bands: Floats | None = None


@dataclass(frozen=True)
class Step:
    """One chosen column.

    Attributes:
        column: Its name.
        gain: What it adds to tau on new rows, after the columns before it.
        tau: The tau of the columns so far, on new rows.
        p_value: From when it entered, allowing for all that had been tried and found.
        passed_guard: Whether it beat chance. Columns from `k` and `keep` need not have.
        partner: The column that it entered with, if the two matter only together.
        chosen_in: The share of the folds whose own search chose it too.
        cells: Only in a profile from version 1 of the format, the combinations of bins so far.
    """

    column: Hashable
    gain: float
    tau: float | None
    p_value: float | None
    passed_guard: bool
    partner: Hashable | None = None
    chosen_in: float | None = None
    cells: int | None = None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A profile's figures on the rows of so many `folds`. Version 1 had only the first two.

    If the rows were the `later` ones in a column that was not declared a time, `shuffled_tau` is
    the higher figure that random rows gave. With two classes there are `Score.bands`.
    """

    tau: float
    standard_error: float
    auc: float | None = None
    vector: Floats | None = None
    matrix: Floats | None = None
    folds: int | None = None
    later: Hashable | None = None
    shuffled_tau: float | None = None
    tau_without_leaks: float | None = None
    bands: Floats | None = None


@dataclass(frozen=True, eq=False)
class CrossTable:
    """The training rows' cells, from which version 1 of the format took its figures."""

    counts: Cells
    class_weights: ClassWeights
    weighted: bool
    no_inference: str | None
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Checked:
    """The figures that take held-out rows to find."""

    steps: list[Step]
    held_out: HeldOut | None
    cross_table: CrossTable | None = None


@dataclass(frozen=True, eq=False)
class Record:
    """A whole profile, and for its report a few `segments` by its columns.

    `spreads` are the ranges of the middle 80% of its numbers, by which the report rounds cuts.
    """

    findings: Findings
    fitted: Fitted
    checked: Checked
    segments: Segmentation | None = None
    spreads: dict[Hashable, float] = field(default_factory=dict)

    @property
    def bins(self) -> Bins:
        return self.fitted.bins

    @property
    def predictor(self) -> Predictor:
        return self.fitted.predictor


class Parts(Protocol):
    """A record, or a search that works out each of its parts when asked."""

    @property
    def findings(self) -> Findings: ...
    @property
    def bins(self) -> Bins: ...
    @property
    def predictor(self) -> Predictor: ...
    @property
    def fitted(self) -> Fitted: ...
    @property
    def checked(self) -> Checked: ...


def leading_steps(steps: Sequence[Step]) -> int:
    """How few of the first steps give nine tenths of the whole. None do if that is nothing."""
    taus = [step.tau for step in steps if step.tau is not None]
    enough = (at for at, tau in enumerate(taus, 1) if tau >= 0.9 * taus[-1] > 0)
    return next(enough, 0)
