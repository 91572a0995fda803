"""How a profile did on rows whose classes are known."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.modelling.predicting import Predicting
from catsieve.api.result import Result
from catsieve.api.wording import counted, design_note, label_text, listed
from catsieve.arrays import Floats, Ints
from catsieve.coding.request import Request, Sources
from catsieve.coding.rows import rows_in_use
from catsieve.coding.schema import Design
from catsieve.coding.target import markers_besides
from catsieve.errors import DataError
from catsieve.inputs.batches import Frame
from catsieve.inputs.matching import match_labels
from catsieve.model.predictor import distinct_rows
from catsieve.model.record import Findings
from catsieve.model.scoring import Score
from catsieve.report.document import Document, HeatMap, Section
from catsieve.runtime.workers import add_up

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A profile's record on new rows.

    Attributes:
        target: The names of the target's columns.
        classes: The profile's classes, in the order of both matrices.
        tau: One less the Brier score of the profile over that of the training class shares.
        tau_se: Its standard error.
        auc: With two classes, the area under the ROC curve.
        accuracy: The share of rows whose most likely class was right.
        observed: At [s, t], the mean probability given to class t on rows of class s.
        rows: The rows that were scored.
        unseen_rows: Those that hold a level which fitting never saw.
        new_class_rows: Those of a class which fitting never saw. They count as errors.
    """

    target: list[Hashable]
    classes: list[Any]
    tau: float
    tau_se: float
    auc: float | None
    accuracy: float
    observed: Floats
    rows: int
    unseen_rows: int
    new_class_rows: int
    _expected: Callable[[], Floats]

    @property
    def expected(self) -> Floats:
        """The matrix that the profile promised for new rows."""
        return self._expected()

    def to_frame(self) -> pl.DataFrame:
        """A row for each true and predicted class."""
        import polars as pl

        labels = list(map(label_text, self.classes))
        return pl.DataFrame(
            {
                "true": [label for label in labels for _ in labels],
                "predicted": labels * len(labels),
                "observed": self.observed.ravel(),
                "expected": self.expected.ravel(),
            }
        )

    def describe(self) -> Document:
        labels = list(map(label_text, self.classes))
        auc = "" if self.auc is None else f"; AUC {self.auc:.3f}"
        findings = [
            f"On these {counted(self.rows, 'row')} the profile removes {self.tau:z.1%} of the "
            f"errors in predicting {listed(self.target)} "
            f"(tau {self.tau:z.3f}, standard error {self.tau_se:.3f}{auc}).",
            f"Its most likely class is right in {self.accuracy:.1%} of them.",
        ]
        sections = [
            Section(title, caption, HeatMap("true class", labels, "predicted", labels, matrix))
            for title, caption, matrix in (
                ("Observed confusion", "How each true class was predicted here.", self.observed),
                ("Expected confusion", "What the profile promised.", self.expected),
            )
        ]
        tallies = {"level": self.unseen_rows, "class": self.new_class_rows}
        notes = [
            f"Rows with a {kind} that fitting never saw: {count:,}."
            for kind, count in tallies.items()
            if count
        ]
        return Document("Evaluation", findings, sections, [*notes, design_note(Design())])

    def _attributes(self) -> Iterable[str]:
        return [field.name.lstrip("_") for field in fields(self)]


@dataclass(frozen=True)
class _Tally:
    """A score with weights in units of `scale`; and its rows: all, unseen and of new classes."""

    score: Score
    scale: float
    rows: Ints

    def __add__(self, other: _Tally) -> _Tally:
        scale = max(self.scale, other.scale)
        mine, theirs = (one.score.scaled(one.scale / (scale or 1)) for one in (self, other))
        return _Tally(mine + theirs, scale, self.rows + other.rows)


def evaluate(
    model: Predicting,
    findings: Findings,
    data: Any,
    request: Request,
    expected: Callable[[], Floats],
) -> Evaluation:
    """Score a profile on the rows that have a target, a batch at a time."""
    table, classes = model.open(data), model.bins.classes
    sources = replace(request, no_class=markers_besides(classes)).sources(table)
    names = list(dict.fromkeys([*model.features, *sources.columns]))
    for name in names:
        table.position(name)
    step = partial(_tally, model, findings.class_shares, findings.class_scales, sources)
    tally: _Tally = table.reduce(names, step, add_up)
    score, (rows, unseen, of_new_classes) = tally.score, tally.rows.tolist()
    if not rows:
        raise DataError("There is nothing to score: no row has a target and a weight above 0.")
    if of_new_classes == rows:
        raise DataError(
            f"No row has one of the profile's classes ({listed(classes)}). "
            "Check that the target is the same, and spelled alike."
        )
    return Evaluation(
        target=model.bins.target,
        classes=classes,
        tau=score.tau,
        tau_se=score.standard_error,
        auc=None if np.isnan(score.auc) else score.auc,
        accuracy=score.accuracy,
        observed=score.matrix,
        rows=rows,
        unseen_rows=unseen,
        new_class_rows=of_new_classes,
        _expected=expected,
    )


def _tally(
    model: Predicting, shares: Floats, scales: Floats, sources: Sources, frame: Frame
) -> _Tally:
    rows = rows_in_use(frame, sources)
    known = {label: at for at, label in enumerate(model.bins.classes)}
    klass = match_labels(rows.target_labels(), known, unseen=len(known))
    repeats = np.ones(len(klass)) if rows.counts is None else rows.counts
    scale = 1.0 if rows.weights is None else rows.weights.max(initial=0)
    weights = 1.0 if rows.weights is None else rows.weights / scale
    # Rows that are alike in their bins and their class are scored once.
    states, places = distinct_rows(np.vstack([rows.among(model.bins_of(frame)).T, klass]).T)
    count, weight, square = (
        np.bincount(places, repeats * weights**power, len(states)).astype(np.float64)
        for power in range(3)
    )
    bins, klass = states[:, :-1], states[:, -1]
    scores = [
        Score.of(
            model.predictor.probabilities(bins[run]),
            shares,
            scales,
            klass[run],
            weight[run],
            square[run],
        )
        for run in model.predictor.batches(bins)
    ]
    kinds = slice(None), model.is_unseen(bins).any(1), klass == len(known)
    return _Tally(add_up(scores), scale, np.array([int(count[kind].sum()) for kind in kinds]))
