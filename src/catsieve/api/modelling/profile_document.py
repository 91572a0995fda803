"""A profile in words and figures, for a reader who has never heard of tau."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from catsieve.api.measuring.association_report import lift_section, matrix_section
from catsieve.api.wording import (
    INDEPENDENT_ROWS,
    counted,
    label_text,
    listed,
    p_value_text,
    set_aside_sections,
)
from catsieve.binning.rules import MISSING_LABEL, Cuts
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import number, percent

if TYPE_CHECKING:
    from catsieve.api.modelling.profile import Profile, Step

_MOST_RULES = 8
_FEWEST_ROWS_IN_A_RULE = 10


def profile_document(profile: Profile, held_out: tuple[float, float] | None) -> Document:
    """The document, which leads with the held-out figure if that is known."""
    sections = [_steps_section(profile)] if profile.steps else []
    if profile.association.by:
        sections += [lift_section(profile.association), matrix_section(profile.association)]
    sections += [*profile.binning.sections(), *_rules_sections(profile)]
    return Document(
        title=f"What explains {listed(profile.target)}",
        findings=[*_findings(profile, held_out), *_cautions(profile)],
        sections=[*sections, *set_aside_sections(profile.set_aside)],
        notes=[*profile.notes, *_notes(profile), INDEPENDENT_ROWS],
    )


def _findings(profile: Profile, held_out: tuple[float, float] | None) -> Iterator[str]:
    target, names = listed(profile.target), listed(profile.features)
    if not profile.features:
        yield f"No column explains {target}."
    elif held_out is None or np.isnan(held_out[0]):
        yield (
            f"Knowing {names} removes {profile.tau:.1%} of the errors in predicting {target} on "
            f"the training rows (tau {number(profile.tau)}). Expect less on new rows."
        )
    else:
        tau, error = held_out
        effect = f"should remove about {tau:.1%}" if tau >= 0.0005 else "should remove none"
        yield (
            f"On new rows, knowing {names} {effect} of the errors in predicting {target} "
            f"(held-out tau {number(tau)}, standard error {number(error)})."
        )
        yield f"The figures below are from the training rows, where tau is {number(profile.tau)}."
    yield f"The search stopped because {profile.stop_reason}."


def _cautions(profile: Profile) -> Iterator[str]:
    if leaks := list(profile.leaks):
        verb, pronoun = (
            ("determines", "it is") if len(leaks) == 1 else ("each determine", "they are")
        )
        yield (
            f"Possible leak: {listed(leaks)} {verb} the target almost alone. "
            f"Check that {pronoun} known before the target is."
        )
    for name, others in profile.alternatives.items():
        rivals = listed(list(others), 5, "or")
        yield f"In place of {label_text(name)}, {rivals} does about as well."


def _steps_section(profile: Profile) -> Section:
    steps = profile.steps
    rows = [
        [
            "" if step.tau is None else number(step.tau),
            str(len(profile.binning.columns[step.column].shown)),
            "" if step.cells is None else f"{step.cells:,}",
            "" if step.p_value is None else p_value_text(step.p_value),
            _remark(step),
        ]
        for step in steps
    ]
    headers = ["tau so far", "bins", "cells", "p-value", "note"][: 4 + any(row[4] for row in rows)]
    details = Table(headers, [row[: len(headers)] for row in rows], numbers=range(4))
    names, gains = [label_text(step.column) for step in steps], [step.gain for step in steps]
    caption = (
        "Tau is the share of prediction errors that the columns remove: 0 is no help, and 1 is "
        "perfect. Gain is what each column adds to those above it, on the training rows. Cells "
        "are the combinations of bins. The p-value allows for everything that was tried."
    )
    return Section(
        "Chosen columns", caption, Bars("column", names, "gain", np.array(gains), details)
    )


def _remark(step: Step) -> str:
    if step.tau is None:
        return "added to reach k"
    if not step.passed_guard:
        return "kept on request"
    return "" if step.partner is None else f"found with {label_text(step.partner)}"


def _rules_sections(profile: Profile) -> list[Section]:
    """The cells that remove the most error, each with the class that it favours most."""
    cells, shares = profile.association.counts, profile.class_shares
    counts = cells.dense(cells.weight)
    sizes = counts.sum(1)
    mixes = counts / sizes[:, None]
    shifts = (mixes - shares) * np.sqrt(profile.class_scales)
    telling = sizes * (shifts**2).sum(1) * (sizes >= _FEWEST_ROWS_IN_A_RULE)
    best = np.argsort(-telling, kind="stable")[:_MOST_RULES]
    rows = [
        [
            " and ".join(_conditions(profile, cells.keys[cell].tolist())),
            label_text(profile.classes[klass]),
            percent(mixes[cell, klass]),
            percent(shares[klass]),
            percent(sizes[cell] / sizes.sum()),
        ]
        for cell in best[telling[best] > 1e-9]
        for klass in [shifts[cell].argmax()]
    ]
    table = Table(["when", "class", "its share", "overall", "rows"], rows, numbers=[2, 3, 4])
    caption = "The combinations that say most, each with the class that it favours."
    return [Section("Telling cells", caption, table, page_only=True)] if rows else []


def _conditions(profile: Profile, bins: list[int]) -> Iterator[str]:
    for (name, column), at in zip(profile.binning.columns.items(), bins, strict=False):
        rule, text = column.rule, label_text(name)
        if rule.labels()[at] == MISSING_LABEL:
            yield f"{text} is missing"
        elif not isinstance(rule, Cuts):
            yield f"{text} is {listed(rule.groups[at], 6, 'or')}"
        elif not rule.edges:
            yield f"{text} has a value"
        elif at == len(rule.edges):
            yield f"{text} > {rule.cuts[-1]}"
        else:
            yield f"{f'{rule.cuts[at - 1]} < ' if at else ''}{text} ≤ {rule.cuts[at]}"


def _notes(profile: Profile) -> Iterator[str]:
    roles = list(profile.roles.values())
    tallies = [f"{roles.count(role):,} {role}" for role in ("nominal", "numeric", "set aside")]
    yield f"Columns: {', '.join(tallies)}."
    for name, title in profile.titles.items():
        yield f"{label_text(name)}: {title}"
    if profile.unpaired:
        yield (
            f"Pairs were not tried for {counted(len(profile.unpaired), 'column')} with the least "
            f"evidence alone ({listed(profile.unpaired, 3)}). Raise pair_columns to include them."
        )
