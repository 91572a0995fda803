"""A profile in words and figures, for a reader who has never heard of tau."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import isnan

import numpy as np

from catsieve.arrays import Floats, best_first
from catsieve.model.bins import Bins, ColumnBins, telling_classes
from catsieve.model.record import Findings, Record, Step, leading_steps
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import number, percent
from catsieve.report.wording.measuring.association import ByClass, lift_section, matrix_section
from catsieve.report.wording.modelling.cautions import leak_sentences
from catsieve.report.wording.modelling.effects import bins_section, effect_sentence, with_round_cuts
from catsieve.report.wording.modelling.segments import segments_section
from catsieve.report.wording.notes import design_note, set_aside_sections
from catsieve.report.wording.phrases import (
    answer_words,
    few_words,
    measure_words,
    names_words,
    spoken,
    worded,
)
from catsieve.report.wording.words import counted, listed, p_value_text

_MOST_NAMED = 4
_MOST_BINS_SHOWN = 8
_MOST_PRINTED = 2
# What a less important column shows by itself may be mostly the work of the others.
_LEAST_QUOTED = 0.1
# With so much of a column's effect between having a value and not, its values say little.
_ANSWERED_SHARE = 0.9


def profile_document(
    record: Record, by_class: ByClass | None, interactions: Sequence[tuple[Hashable, ...]]
) -> Document:
    """The finding, importance, each column and the segments; and then the method."""
    # Older files have the target's wording only with their segments.
    titles = record.findings.titles | (record.segments.bins.titles if record.segments else {})
    findings = record.findings
    bins, shares = replace(record.fitted.bins, titles=titles), record.fitted.importance
    exact = {
        findings.features[at]: _as_expected(
            bins.columns[findings.features[at]], record.fitted.expected[at]
        ).coarsened(_MOST_BINS_SHOWN)
        for at in best_first(shares)
    }
    columns, segments = exact, record.segments
    if findings.scaling is None:  # a scorecard's cuts are for use
        columns = _rounded(exact, record.spreads)
        if segments:
            rounded = replace(
                segments.bins, columns=_rounded(segments.bins.columns, record.spreads)
            )
            segments = replace(segments, bins=rounded)
    is_rounded = any(columns[name].rule != one.rule for name, one in exact.items())
    sections = [
        bins_section(name, column, bins, at >= _MOST_PRINTED, findings.roles.get(name) != "nominal")
        for at, (name, column) in enumerate(columns.items())
    ]
    if len(columns) > 1:
        sections.insert(0, _importance_section([worded(name, titles) for name in columns], shares))
    if segments and len(segments.bins.columns) > 1:
        sections.append(segments_section(segments, is_detail=True))
    quoted = np.clip((shares >= _LEAST_QUOTED).sum(), 1, _MOST_PRINTED)
    method = [_steps_section(record, titles)] if columns else []
    method += [lift_section(by_class), matrix_section(by_class)] if by_class and columns else []
    if interactions and not record.checked.cross_table:
        rows = [[names_words(names, titles)] for names in interactions]
        caption = "What one of these columns says depends on the others."
        method.insert(0, Section("Interactions", caption, Table(["columns"], rows)))
    return Document(
        title=f"What explains {names_words(bins.target, titles)}",
        findings=[
            *_leaks(record),
            *findings.design.assumed,
            *_effects(dict(islice(columns.items(), quoted)), bins, findings),
            *_findings(record, titles),
            *_cautions(record),
        ],
        sections=[
            *sections,
            *(replace(section, is_detail=True) for section in method),
            *set_aside_sections(findings.set_aside),
        ],
        notes=[
            *findings.notes,
            *["Cuts are rounded for reading, so a few rows lie across them."] * is_rounded,
            *_notes(findings),
            design_note(findings.design),
        ],
    )


def forecast_document(by_class: ByClass, target: Sequence[Hashable], tau: float) -> Document:
    """How well a profile should tell each class on new rows."""
    finding = f"On new rows, tau should be about {tau:z.3f}."
    sections = [lift_section(by_class), matrix_section(by_class)]
    return Document(f"How well {listed(target)} is explained", [finding], sections)


def _rounded(
    columns: dict[Hashable, ColumnBins], spreads: dict[Hashable, float]
) -> dict[Hashable, ColumnBins]:
    return {name: with_round_cuts(one, spreads.get(name, 0)) for name, one in columns.items()}


def _effects(columns: dict[Hashable, ColumnBins], bins: Bins, findings: Findings) -> Iterator[str]:
    """What some columns do, in a sentence each."""
    if columns:
        focus = telling_classes(next(iter(columns.values())).counts, bins.kind, bins.classes)
        focus = [findings.scaling.event] if findings.scaling else focus
        subject = measure_words(bins, focus)
        for name, column in columns.items():
            has_order = findings.roles.get(name) == "ordered"
            if sentence := effect_sentence(subject, name, column, bins, focus, has_order):
                yield sentence
                subject = "It"


def _importance_section(names: list[str], shares: Floats) -> Section:
    shares = np.sort(shares)[::-1]
    bars = Bars("column", names, "importance", shares, texts=[*map(percent, shares)])
    return Section("What matters most", "Each column's share of how far predictions move.", bars)


def _as_expected(column: ColumnBins, expected: Floats) -> ColumnBins:
    """A column's bins with what the profile predicts in them."""
    if column.means is None:
        return ColumnBins(column.rule, expected, rows=column.bases)
    rows = np.where(column.counts > 0, column.counts, np.nan)
    return replace(column, means=replace(column.means, values=(expected / rows)[:, 0]))


def _leaks(record: Record) -> Iterator[str]:
    findings, held_out = record.findings, record.checked.held_out
    kinds = {name: findings.leak_kinds.get(name, "alone") for name in findings.leaks}
    yield from leak_sentences(kinds, findings.titles)
    if held_out and held_out.tau_without_leaks is not None:
        tau = number(held_out.tau_without_leaks)
        names = names_words(list(findings.leaks), findings.titles, _MOST_NAMED)
        yield f"Without {names}, held-out tau is {tau}."


def _findings(record: Record, titles: dict[Hashable, str]) -> Iterator[str]:
    leading = leading_steps(record.checked.steps)
    features, held_out = record.findings.features, record.checked.held_out
    target = (answer_words if features else names_words)(record.fitted.bins.target, titles)
    names = few_words(features, titles)
    if not features:
        yield f"No column explains {target}."
    elif held_out is not None and not isnan(tau := held_out.tau):
        effect = f"should remove about {tau:.1%}" if tau >= 0.0005 else "should remove none"
        auc = "" if held_out.auc is None else f"; AUC {number(held_out.auc)}"
        rows = "new" if held_out.later is None else "later"
        yield (
            f"On {rows} rows, knowing {names} {effect} of the errors in predicting {target} "
            f"(held-out tau {number(tau)}, standard error {number(held_out.standard_error)}{auc})."
        )
    if features and held_out and held_out.later is not None:
        time = spoken(held_out.later, titles)
        yield f"That is from fitting the earlier rows by {time}, and scoring the rest." + (
            ""
            if held_out.shuffled_tau is None
            else f" Rows held out at random give {number(held_out.shuffled_tau)}, because {time} "
            "tells how things then stood. Name it as the time to search without it."
        )
    if features and record.checked.cross_table:
        yield (
            "The figures below are from the training rows, where tau is "
            f"{number(record.fitted.tau)}. Fit again to get them for new rows."
        )
    elif 0 < leading < len(features):
        some = few_words(features[:leading], titles)
        yield f"Nine tenths of that comes from {some}."


def _cautions(record: Record) -> Iterator[str]:
    findings = record.findings
    if names := [
        name
        for at, name in enumerate(findings.features)
        if name not in findings.leaks and _is_answering(record, at)
    ]:
        yield (
            f"For {names_words(names, findings.titles, _MOST_NAMED)}, what matters is whether "
            "there is a value, not which. That may be a question that only some were asked."
        )


def _is_answering(record: Record, place: int) -> bool:
    """Whether a column's effect is that of being answered or not."""
    column = record.fitted.bins.columns[record.findings.features[place]]
    rows, missing = column.counts.sum(1), column.rule.size
    terms = [term for term in record.fitted.predictor.terms if place in term.features]
    if not terms or not rows[missing] or not rows[:missing].any():
        return False
    if any(len(term.features) > 1 for term in terms):
        return missing == 1
    bins = np.tile(np.arange(len(rows), dtype=np.uint32)[:, None], len(record.findings.features))
    effects = np.sum([term.of_rows(bins) for term in terms], 0)
    spreads = [
        rows[part] @ ((effects[part] - np.average(effects[part], 0, rows[part])) ** 2).sum(1)
        for part in (slice(missing), slice(None))
    ]
    return bool(spreads[0] < (1 - _ANSWERED_SHARE) * spreads[1])


def _steps_section(record: Record, titles: dict[Hashable, str]) -> Section:
    steps, folds = record.checked.steps, getattr(record.checked.held_out, "folds", None) or 0
    columns = {
        "tau so far": ["" if one.tau is None else number(one.tau) for one in steps],
        "chosen in": [
            f"{round((one.chosen_in or 0) * folds)} of {folds}" * (folds > 1) for one in steps
        ],
        "p-value": ["" if one.p_value is None else p_value_text(one.p_value) for one in steps],
        "note": [_remark(one, titles) for one in steps],
    }
    columns = {header: texts for header, texts in columns.items() if any(texts)}
    rows = list(zip(*columns.values(), strict=True))
    details = Table(list(columns), rows, numbers=range(len(columns) - ("note" in columns)))
    names, gains = [worded(step.column, titles) for step in steps], [step.gain for step in steps]
    caption = (
        "Tau is the share of prediction errors that the columns remove: 0 is no help, and 1 is "
        "perfect. Gain is what each column adds to those above it."
    )
    if folds > 1:
        caption += f" The search was repeated {folds} times, each without some of the rows."
    return Section(
        "How the columns were chosen",
        caption,
        Bars("column", names, "gain", np.array(gains), details),
    )


def _remark(step: Step, titles: dict[Hashable, str]) -> str:
    if step.p_value is None:
        return "added to reach k"
    if not step.passed_guard:
        return "kept on request"
    return "" if step.partner is None else f"found with {spoken(step.partner, titles)}"


def _notes(findings: Findings) -> Iterator[str]:
    if len(findings.features) > 1:
        yield "The figures by a column are for its rows as they are, not with other things equal."
    yield f"The search stopped because {findings.stop_reason}."
    for name, others in list(findings.alternatives.items())[:_MOST_NAMED]:
        rivals = listed([spoken(one, findings.titles) for one in others], 5, "or")
        yield f"{spoken(name, findings.titles)} could be swapped for {rivals}, with little loss."
    roles = list(findings.roles.values())
    kinds = ["nominal", *["ordered"] * ("ordered" in roles), "numeric", "set aside"]
    tallies = [f"{roles.count(role):,} {role}" for role in kinds]
    yield f"Columns: {', '.join(tallies)}."
    if findings.unpaired:
        yield (
            f"Pairs were not tried for {counted(len(findings.unpaired), 'column')} with the least "
            f"evidence alone ({listed(findings.unpaired, 3)}). Raise pair_columns to include them."
        )
