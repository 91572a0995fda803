"""How a profile did on rows whose classes are known."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.result import Result
from catsieve.api.wording import INDEPENDENT_ROWS, counted, label_text, listed
from catsieve.arrays import Floats, sum_rows
from catsieve.coding.request import Request
from catsieve.coding.rows import choose_rows
from catsieve.coding.target import markers_besides
from catsieve.errors import DataError
from catsieve.inputs.frames import Frame
from catsieve.inputs.matching import match_labels
from catsieve.model.scoring import Score
from catsieve.report.document import Document, HeatMap, Section

if TYPE_CHECKING:
    import polars as pl

    from catsieve.api.modelling.profile import Profile


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A profile's record on new rows.

    Attributes:
        target: The names of the target's columns.
        classes: The profile's classes, in the order of both matrices.
        tau: One less the Brier score of the profile over that of the training class shares.
        tau_se: Its standard error.
        accuracy: The share of rows whose most likely class was right.
        observed: At [s, t], the mean probability given to class t on rows of class s.
        expected: The same, as the training rows promised: the association matrix.
        rows: The rows that were scored.
        unseen_rows: Those that hold a level which fitting never saw.
        new_class_rows: Those of a class which fitting never saw. They count as errors.
    """

    target: list[Hashable]
    classes: list[Any]
    tau: float
    tau_se: float
    accuracy: float
    observed: Floats
    expected: Floats
    rows: int
    unseen_rows: int
    new_class_rows: int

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
        findings = [
            f"On these {counted(self.rows, 'row')} the profile removes {self.tau:z.1%} of the "
            f"errors in predicting {listed(self.target)} "
            f"(tau {self.tau:z.3f}, standard error {self.tau_se:.3f}).",
            f"Its most likely class is right in {self.accuracy:.1%} of them.",
        ]
        sections = [
            Section(title, caption, HeatMap("true class", labels, "predicted", labels, matrix))
            for title, caption, matrix in (
                ("Observed confusion", "How each true class was predicted here.", self.observed),
                ("Expected confusion", "What the training rows promised.", self.expected),
            )
        ]
        tallies = {"level": self.unseen_rows, "class": self.new_class_rows}
        notes = [
            f"Rows with a {kind} that fitting never saw: {count:,}."
            for kind, count in tallies.items()
            if count
        ]
        return Document("Evaluation", findings, sections, [*notes, INDEPENDENT_ROWS])

    def _attributes(self) -> Iterable[str]:
        return [field.name for field in fields(self)]


def evaluate(profile: Profile, frame: Frame, request: Request) -> Evaluation:
    """Score a profile on the rows of a frame that have a target."""
    rows = choose_rows(frame, replace(request, no_class=markers_besides(profile.classes)))
    if not rows.tally.used:
        raise DataError("There is nothing to score: no row has a target and a weight above 0.")
    count = len(profile.classes)
    known = {label: at for at, label in enumerate(profile.classes)}
    klass = match_labels(rows.target_labels(), known, unseen=count)
    if (klass == count).all():
        raise DataError(
            f"No row has one of the profile's classes ({listed(profile.classes)}). "
            "Check that the target is the same, and spelled alike."
        )
    bins = rows.among(profile.bins_of(frame))
    repeats = np.ones(len(klass)) if rows.counts is None else rows.counts
    weights = 1.0 if rows.weights is None else rows.weights / rows.weights.max()
    mass = repeats * weights
    probabilities = profile.predictor.probabilities(bins)
    # One more class, of probability 0, stands for all those that fitting never saw.
    score = Score.of(
        np.pad(probabilities, ((0, 0), (0, 1))),
        np.append(profile.class_shares, 0),
        np.append(profile.class_scales, 1),
        klass,
        mass,
        mass * weights,
    )
    observed = sum_rows(klass, probabilities * mass[:, None], count + 1)[:count]
    with np.errstate(invalid="ignore"):  # a class may have no rows here
        observed /= observed.sum(1, keepdims=True)
    return Evaluation(
        target=profile.target,
        classes=profile.classes,
        tau=score.tau,
        tau_se=score.standard_error,
        accuracy=float(mass[probabilities.argmax(1) == klass].sum() / mass.sum()),
        observed=observed,
        expected=profile.association.matrix,
        rows=rows.tally.used,
        unseen_rows=int(repeats[profile.is_unseen(bins).any(1)].sum()),
        new_class_rows=int(repeats[klass == count].sum()),
    )
