"""Fitted bins in words and figures, and the notes on how they were shaped."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from catsieve.coding.schema import Schema
from catsieve.coding.target import label_text
from catsieve.counting.counter import Counter
from catsieve.discretizing.recipe import Recipe
from catsieve.model.bins import Bins, ForwardStep, telling_classes
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import number
from catsieve.report.wording.modelling.effects import bins_section, effect_sentence
from catsieve.report.wording.notes import design_note, set_aside_sections, table_notes, target_notes
from catsieve.report.wording.phrases import measure_words, names_words, worded
from catsieve.report.wording.words import counted, listed

_MOST_PRINTED = 4


def binning_document(
    bins: Bins, tau: Mapping[Hashable, float], iv: Mapping[Hashable, float]
) -> Document:
    """What the strongest column does, and then each column's bins."""
    uncut = [name for name, one in bins.columns.items() if len(one.shown) == 1]
    target = names_words(bins.target, bins.titles)
    findings = [f"Binned {counted(len(bins.columns), 'column')} against {target}."]
    findings += bins.assumed
    if uncut:
        whole = names_words(uncut, bins.titles, 6)
        findings.append(f"Left whole, since no split beats chance: {whole}.")
    strongest = sorted(bins.columns, key=tau.__getitem__, reverse=True)[:_MOST_PRINTED]
    for name in strongest[:1]:
        focus = telling_classes(bins.columns[name].counts, bins.kind, bins.classes)
        subject = measure_words(bins, focus)
        if sentence := effect_sentence(subject, name, bins.columns[name], bins, focus, False):
            findings.insert(0, sentence)
    sections = [
        bins_section(name, one, bins, is_detail=name not in strongest)
        for name, one in bins.columns.items()
        if name not in uncut
    ]
    if bins.steps:
        sections.insert(0, _steps_section(bins.steps, bins.titles))
    if len(bins.columns) > 1:
        texts = {"bins": [str(len(one.shown)) for one in bins.columns.values()]}
        if iv:
            texts["information value"] = list(map(number, iv.values()))
        details = Table(list(texts), list(zip(*texts.values(), strict=True)), range(len(texts)))
        names = [worded(name, bins.titles) for name in bins.columns]
        taus = np.array(list(tau.values()))
        caption = "Tau is the share of prediction errors that the bins remove, from 0 to 1."
        caption += " The information value is that to expect on new rows." * bool(iv)
        sections.insert(
            0, Section("Each column", caption, Bars("column", names, "tau", taus, details))
        )
    return Document(
        f"Bins for {target}",
        findings,
        [*sections, *set_aside_sections(bins.set_aside)],
        bins.notes,
    )


def _steps_section(steps: Sequence[ForwardStep], titles: dict[Hashable, str]) -> Section:
    headers, caption = ["column", "tau"], "Each row reads its column jointly with those above it."
    rows = [[worded(step.column, titles), number(step.tau)] for step in steps]
    for row, step in zip(rows, steps, strict=True):
        if step.omega is not None and step.phi is not None:
            row += [number(step.omega), number(step.phi), f"{step.joint_cells:,}"]
    if len(rows[0]) > len(headers):
        headers += ["omega", "phi", "joint cells"]
        caption += (
            " Omega is the accuracy of guessing in proportion, and phi that of guessing the "
            "commonest class. Joint cells are the combinations of bins and class that occur."
        )
    return Section("Steps", caption, Table(headers, rows, range(1, len(headers))))


def discretize_notes(
    counter: Counter, recipe: Recipe, given: Sequence[Hashable], is_for_rare: bool
) -> list[str]:
    """The small print of `discretize`. `is_for_rare` if a rare class decided the cuts' measure."""
    schema = counter.schema
    notes = [*table_notes(schema), *target_notes(counter, recipe.has_order)]
    notes += direction_notes(schema, recipe.directions, recipe.event)
    if not schema.design.is_independent:
        notes.append(design_note(schema.design))
    if is_for_rare:
        notes.append("A class is rare, so cuts maximise entropy, which also tells low risks apart.")
    if given:
        notes.append(f"Each column was binned for what it adds to {listed(given)}.")
    return notes


def direction_notes(schema: Schema, directions: Mapping[int, int], event: int) -> list[str]:
    """What up and down were taken to mean."""
    return [
        f"As asked, {direction_subject(schema, event)} may only {verb} with {listed(names)}."
        for sign, verb in ((1, "rise"), (-1, "fall"))
        if (names := [schema.names[at] for at, own in directions.items() if own == sign])
    ]


def direction_subject(schema: Schema, event: int) -> str:
    """What a direction is of: the mean of a quantity, or the rate of the event."""
    if schema.kind == "quantity":
        return f"the mean of {listed(schema.target)}"
    return f"the rate of {label_text(schema.classes[event])}"
