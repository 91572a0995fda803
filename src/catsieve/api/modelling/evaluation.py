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
from catsieve.inputs.raw import as_floats
from catsieve.model.predictor import distinct_rows
from catsieve.model.record import Findings
from catsieve.model.scoring import Score, Yardstick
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
        tau: One less the profile's squared errors over those of the training shares, or mean.
        tau_se: Its standard error.
        auc: With two classes, the area under the ROC curve.
        accuracy: The share of rows whose most likely class was right.
        rmse: For a quantity, the root mean squared error. It has no accuracy and no matrices.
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
    rmse: float | None
    observed: Floats
    rows: int
    unseen_rows: int
    new_class_rows: int
    _expected: Callable[[], Floats]

    @property
    def expected(self) -> Floats:
        """The matrix that the profile promised for new rows."""
        return self._expected() if self.classes else self.observed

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
            f"Its most likely class is right in {self.accuracy:.1%} of them."
            if self.classes
            else f"Its root mean squared error is {self.rmse:.4g}.",
        ]
        sections = [
            Section(title, caption, HeatMap("true class", labels, "predicted", labels, matrix))
            for title, caption, matrix in (
                ("Observed confusion", "How each true class was predicted here.", self.observed),
                ("Expected confusion", "What the profile promised.", self.expected),
            )
            if self.classes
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
    if not classes:
        sources = replace(
            sources, targets=[replace(one, is_number=True) for one in sources.targets]
        )
    names = list(dict.fromkeys([*model.features, *sources.columns]))
    for name in names:
        table.position(name)
    step = partial(_tally, model, findings.class_shares, findings.yardstick, sources)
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
        rmse=None if classes else float(np.sqrt(score.losses[0] / score.guesses[0, 0])),
        observed=score.matrix if classes else np.empty((0, 0)),
        rows=rows,
        unseen_rows=unseen,
        new_class_rows=of_new_classes,
        _expected=expected,
    )


def _tally(
    model: Predicting, shares: Floats, yardstick: Yardstick, sources: Sources, frame: Frame
) -> _Tally:
    rows = rows_in_use(frame, sources)
    bins = rows.among(model.bins_of(frame))
    repeats = np.ones(len(bins)) if rows.counts is None else rows.counts
    scale = 1.0 if rows.weights is None else rows.weights.max(initial=0)
    weights = 1.0 if rows.weights is None else rows.weights / scale
    if not model.bins.classes:
        predicted, values = (
            model.predictor.means(bins)[:, 0],
            as_floats(rows.of(rows.all_targets[0])),
        )
        if np.isinf(values).any():
            raise DataError("The target has infinite values. Leave those rows out.")
        score = Score.of_values(
            predicted, shares[0], values, repeats * weights, repeats * weights**2
        )
        tally = repeats.sum(), repeats[model.is_unseen(bins).any(1)].sum(), 0
        return _Tally(score, scale, np.array(tally, np.int64))
    known = {label: at for at, label in enumerate(model.bins.classes)}
    klass = match_labels(rows.target_labels(), known, unseen=len(known))
    # Rows that are alike in their bins and their class are scored once.
    states, places = distinct_rows(np.vstack([bins.T, klass]).T)
    count, weight, square = (
        np.bincount(places, repeats * weights**power, len(states)).astype(np.float64)
        for power in range(3)
    )
    bins, klass = states[:, :-1], states[:, -1]
    scores = [
        Score.of(
            model.predictor.means(bins[run]),
            shares,
            yardstick,
            klass[run],
            weight[run],
            square[run],
        )
        for run in model.predictor.batches(bins)
    ]
    kinds = slice(None), model.is_unseen(bins).any(1), klass == len(known)
    return _Tally(add_up(scores), scale, np.array([int(count[kind].sum()) for kind in kinds]))
