"""An evaluation's figures, and the verdict on them in words."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from math import hypot
from typing import Any

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.schema import Design
from catsieve.coding.target import label_text
from catsieve.model.record import HeldOut
from catsieve.model.segments import HeldOutSegments
from catsieve.report.document import Bars, Document, HeatMap, Section, Table
from catsieve.report.formatting import marked, number
from catsieve.report.wording.notes import design_note
from catsieve.report.wording.phrases import by_words, names_words, spoken, worded
from catsieve.report.wording.words import listed

# A change is reported if noise would not explain it, and it is a tenth of the figure or more. For
# the stability index, that tenth is the customary limit.
_ERRORS, _CHANCE, _MATERIAL = 3, 0.003, 0.1
_LEAST_TAU = 0.01
_MOST_CLASSES_COUNTED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Figures:
    """A model's figures on some rows. Without a target, only stability is defined.

    Attributes:
        target: The names of the target's columns.
        classes: The model's classes, in the order of the rates and the matrices.
        tau: One less the model's squared errors over those of the training shares, or mean.
        tau_se: Its standard error.
        auc: With two classes, the area under the ROC curve.
        ks: With two classes, the largest gap between their cumulative shares along the score.
        log_loss: The mean of minus the natural log of the true class's probability.
        accuracy: The share of rows whose most likely class was right.
        rmse: For a quantity, the root mean squared error. It has no accuracy and no matrices.
        predicted_rates: Each class's mean probability, or a quantity's mean prediction.
        actual_rates: Each class's share of the rows, or a quantity's mean.
        observed: At [s, t], the mean probability given to class t on rows of class s.
        confusion: At [s, t], the rows of class s for which `predict` gives t.
        stability: Each column's population stability index, against the fitted rows.
        score_stability: That of the predictions.
        all_rows: The rows, with or without a target. Stability is measured on all of them.
        rows: Those that have a target, and so were scored.
        unseen_rows: Those that hold a level which fitting never saw.
        new_class_rows: Those of a class which fitting never saw. They count as errors.
    """

    target: list[Hashable]
    classes: list[Any]
    tau: float | None
    tau_se: float | None
    auc: float | None
    ks: float | None
    log_loss: float | None
    accuracy: float
    rmse: float | None
    predicted_rates: Floats
    actual_rates: Floats
    observed: Floats
    confusion: Floats
    stability: dict[Hashable, float]
    score_stability: float | None
    all_rows: int
    rows: int
    unseen_rows: int
    new_class_rows: int
    _titles: Mapping[Any, str]
    _rate_errors: Floats
    _shift_chances: list[float]


@dataclass(frozen=True)
class Promise:
    """What a model said it would do on new rows.

    `focus` is the class whose rate to show. `subject` words what tau is of, if that is not the
    whole target.
    """

    held_out: HeldOut | HeldOutSegments | None
    matrix: Floats
    focus: int
    subject: str | None = None


def evaluation_document(
    whole: Figures, promise: Promise | None, by: Hashable, parts: Mapping[Any, Figures]
) -> Document:
    """The verdict first, and then the figures behind it."""
    rows = f"these {whole.all_rows:,} rows" if whole.all_rows > 1 else "these data"
    faults, shifts = list(_faults(whole, promise)), list(_shifts(whole))
    # The parts of a chosen column are bound to differ in it.
    judged = {label: one for label, one in parts.items() if one.rows or by not in whole.stability}
    failing = [label for label, one in judged.items() if _fails(one, promise, len(parts))]
    where = f"where {spoken(by, whole._titles)} is {listed(failing, 6, 'or')}"
    if faults:
        verdict = f"The model does not hold on {rows}: {'; '.join([*faults, *shifts])}."
    elif shifts:
        verdict = f"{rows.capitalize()} differ from the fitted ones: {shifts[0]}."
    else:
        claim = f"The model holds on {rows}" if promise else f"{rows.capitalize()} are stable"
        verdict = f"{claim} as a whole, but not {where}." if failing else f"{claim}."
    findings = [verdict, *[f"There are clear changes {where}."] * bool(failing and faults + shifts)]
    sections = [_parts_section(by, parts, promise)] if parts else []
    if promise:
        findings += _performance(whole, promise)
        sections += _class_sections(whole, promise) if whole.classes else []
    else:
        target = names_words(whole.target, whole._titles)
        findings.append(f"No row has {target}, so only stability was checked.")
    if indexes := _indexes(whole, worded):
        caption = (
            "The population stability index says how far the rows have moved between bins since "
            "fitting. By custom, up to 0.1 is stable, and above 0.25 is a large shift."
        )
        names, values = zip(*indexes, strict=True)
        bars = Bars("column", names, "index", np.array(values))
        sections.insert(bool(parts), Section("Stability", caption, bars))
    tallies = {
        "with a level that fitting never saw": whole.unseen_rows,
        "with a class that fitting never saw": whole.new_class_rows,
        "without a target, which count only for stability": promise and whole.all_rows - whole.rows,
    }
    notes = [f"Rows {kind}: {count:,}." for kind, count in tallies.items() if count]
    return Document("Evaluation", findings, sections, [*notes, design_note(Design())])


def _fails(part: Figures, promise: Promise | None, parts: int) -> bool:
    """A part is judged by its rates. Its tau and its columns may differ by how it was chosen."""
    if part.rows and promise:
        return (
            _worst_rate(part, promise, float(np.sqrt(_ERRORS**2 + 2 * np.log(parts)))) is not None
        )
    return any(_shifts(part, _CHANCE / parts))


def _worst_rate(figures: Figures, promise: Promise, errors: float) -> int | None:
    predicted, actual = figures.predicted_rates, figures.actual_rates
    gaps = np.abs(predicted - actual)
    sizes = np.minimum(predicted, 1 - predicted) if figures.classes else figures.rmse or 0.0
    # A rare class's count has a long tail, which a few rows more allow for.
    noise = errors * figures._rate_errors + bool(figures.classes) * errors**2 / 3 / figures.rows
    is_off = gaps > np.maximum(noise, _MATERIAL * sizes)
    if not is_off.any():
        return None
    return promise.focus if len(gaps) == 2 else int((gaps * is_off).argmax())


def _faults(figures: Figures, promise: Promise | None) -> Iterator[str]:
    if promise is None or figures.tau is None:
        return
    if (at := _worst_rate(figures, promise, _ERRORS)) is not None:
        predicted, actual = _rates(figures, at)
        what = f"{predicted} {label_text(figures.classes[at])}" if figures.classes else predicted
        yield f"it predicts {what} on average, against an actual {actual}"
    if held_out := promise.held_out:
        noise = _ERRORS * hypot(figures.tau_se or 0, held_out.standard_error)
        if held_out.tau - figures.tau > max(noise, _MATERIAL * max(held_out.tau, _LEAST_TAU)):
            yield f"tau is {number(figures.tau)}, where {number(held_out.tau)} was expected"


def _indexes(figures: Figures, words: Callable[..., str]) -> list[tuple[str, float]]:
    indexes = [(words(name, figures._titles), index) for name, index in figures.stability.items()]
    of_score = figures.score_stability
    return indexes if of_score is None or not indexes else [*indexes, ("the score", of_score)]


def _shifts(figures: Figures, level: float = _CHANCE) -> Iterator[str]:
    tested = zip(_indexes(figures, spoken), figures._shift_chances, strict=False)
    moved = [one for one, chance in tested if one[1] > _MATERIAL and chance < level]
    if names := [name for name, _ in sorted(moved, key=lambda one: -one[1])]:
        yield f"{listed(names, 4)} {'has' if len(names) == 1 else 'have'} shifted"


def _rates(figures: Figures, at: int) -> list[str]:
    rates = figures.predicted_rates[at], figures.actual_rates[at]
    return [format(one, ".1%" if figures.classes else ",.5g") * bool(figures.rows) for one in rates]


def _performance(figures: Figures, promise: Promise) -> Iterator[str]:
    named = {"AUC": figures.auc, "KS": figures.ks, "log loss": figures.log_loss}
    others = "".join(f"; {name} {one:.3f}" for name, one in named.items() if one is not None)
    target = promise.subject or names_words(figures.target, figures._titles)
    yield (
        f"It removes {figures.tau:z.1%} of the errors in predicting {target} "
        f"(tau {figures.tau:z.3f}, standard error {figures.tau_se:.3f}{others})."
    )
    if figures.classes:
        yield f"Its most likely class is right in {figures.accuracy:.1%} of the rows."
    else:
        predicted, actual = _rates(figures, 0)
        yield (
            f"Its root mean squared error is {figures.rmse:.4g}, and its mean {predicted} "
            f"against an actual {actual}."
        )


def _class_sections(figures: Figures, promise: Promise) -> Iterator[Section]:
    labels = list(map(label_text, figures.classes))
    rates = [[label, *_rates(figures, at)] for at, label in enumerate(labels)]
    caption = "Each class's mean probability, and its share of the rows."
    yield Section("Rates", caption, Table(["class", "predicted", "actual"], rates, [1, 2]))
    if len(labels) <= _MOST_CLASSES_COUNTED:
        counts = [
            [a, *(number(n, 0) for n in row)]
            for a, row in zip(labels, figures.confusion, strict=True)
        ]
        table = Table(["true class", *labels], counts, range(1, len(labels) + 1))
        caption = "Each true class's rows, by their likeliest class."
        yield Section("Confusion in rows", caption, table, is_detail=True)
    for title, caption, matrix in (
        (
            "Observed confusion",
            "The mean probabilities given to each true class.",
            figures.observed,
        ),
        ("Expected confusion", "What the model promised.", promise.matrix),
    ):
        figure = HeatMap("true class", labels, "predicted", labels, matrix)
        yield Section(title, caption, figure, is_detail=True)


def _parts_section(by: Hashable, parts: Mapping[Any, Figures], promise: Promise | None) -> Section:
    focus, rows = promise.focus if promise else 0, []
    titles = next(iter(parts.values()))._titles
    sizes = np.array([one.all_rows for one in parts.values()])
    labels, remarks = marked(list(map(label_text, parts)), sizes)
    for label, one in zip(labels, parts.values(), strict=True):
        figures = {"tau": one.tau, "AUC": one.auc, "KS": one.ks, "score shift": one.score_stability}
        others = (pair for pair in one.stability.items() if pair[0] != by)
        most = max(others, key=lambda pair: pair[1], default=None)
        rows.append(
            [
                *[("", label), ("rows", f"{one.all_rows:,}")],
                *zip(("predicted", "actual"), _rates(one, focus), strict=True),
                *(
                    (name, "" if value is None else number(value))
                    for name, value in figures.items()
                ),
                ("most shifted", f"{worded(most[0], titles)} {number(most[1], 2)}" if most else ""),
            ]
        )
    used = [at for at in range(len(rows[0])) if not at or any(row[at][1] for row in rows)]
    headers = [rows[0][at][0] or worded(by, titles) for at in used]
    table = Table(headers, [[row[at][1] for at in used] for row in rows], range(1, len(used) - 1))
    classes, caption = next(iter(parts.values())).classes, "A shift is a stability index."
    if promise and classes:
        caption = f"The rates are of {label_text(classes[focus])}. {caption}"
    return Section(by_words(by, titles), " ".join([caption, *remarks]), table)
