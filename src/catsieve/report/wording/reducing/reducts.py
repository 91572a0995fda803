"""Reducts, in words and figures."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from catsieve.binning.rules import MISSING_LABEL
from catsieve.coding.schema import Schema
from catsieve.coding.target import label_text
from catsieve.inputs.units import Quantity
from catsieve.reduction.single import Found
from catsieve.reduction.table import ReductTable
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import percent
from catsieve.report.wording.notes import set_aside_sections, table_notes
from catsieve.report.wording.phrases import keyed, names_words
from catsieve.report.wording.reducing.redundancy import headline_list, twin_sections
from catsieve.report.wording.words import counted, listed

_COEFFICIENTS = {
    "rho": "rho is the share of the remaining entropy that the step removes.",
    "eta": "eta is the root of the entropy before the step over that after it; lower is better.",
    "gain": "The gain is the rise in tau.",
    "drop": "Ep is the chance that two rows look alike, and the drop is how far it falls.",
}


@dataclass(frozen=True)
class ReductStep:
    """One column added.

    Attributes:
        value: The result's `measure` for the columns so far.
        coefficient: The step's own figure, of the kind that the result's `coefficient` names.
        share: How much of the whole table's association the columns so far have.
        kept: False if later columns made this one needless.
    """

    feature: Hashable
    value: float
    coefficient: float
    share: float
    kept: bool


@dataclass(frozen=True)
class ReductRule:
    """Rows that have the values `when` are mostly of the class `then`. None is missing.

    Attributes:
        share: Their share of the table's weight.
        accuracy: The share of them that are of that class.
    """

    when: dict[Hashable, Any]
    then: Any
    rows: int
    share: float
    accuracy: float


class _OfTable:
    schema: Schema
    cuts: dict[Hashable, list[Quantity]]

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not tried, each with the reason."""
        return self.schema.set_aside


@dataclass(frozen=True, eq=False, repr=False)
class ReductFigures(_OfTable):
    """A reduct with its steps, its proof and its support. `Reduct` describes each field."""

    features: list[Hashable]
    core: list[Hashable]
    dropped: list[Hashable]
    steps: list[ReductStep]
    measure: str
    coefficient: str
    value: float
    share: float
    keep: float
    cost: float | None
    proven_smallest: bool
    lower_bound: float | None
    consistent: bool
    patterns: int
    mixed_patterns: int
    twins: list[list[Hashable]]
    beats_chance: bool
    coverage: float | None
    accuracy: float | None
    rules: list[ReductRule]
    has_copies: bool
    cuts: dict[Hashable, list[Quantity]]
    start: list[Hashable] | None
    came: dict[Hashable, str]
    went: dict[Hashable, str]
    schema: Schema


@dataclass(frozen=True, eq=False, repr=False)
class ReductListFigures(_OfTable):
    """Reducts of at most `max_size` columns, and whether they are all that there are."""

    reducts: list[tuple[Hashable, ...]]
    complete: bool
    timed_out: bool
    max_size: int | None
    cuts: dict[Hashable, list[Quantity]]
    schema: Schema


def reducts_document(listing: ReductListFigures) -> Document:
    """How many reducts were found, and then each of them."""
    found = counted(len(listing.reducts), "reduct")
    if listing.max_size is not None:
        found += f" of at most {counted(listing.max_size, 'column')}"
    rest = "There are no others." if listing.complete else "There are more: raise the limit."
    if listing.timed_out:
        rest = "Time ran out, so the list may not be whole: raise the time limit."
    rows = [[str(len(names)), listed(names, len(names)) or "(none)"] for names in listing.reducts]
    caption = "Each set loses nothing, and needs all of its columns."
    sections = [Section("Reducts", caption, Table(["size", "columns"], rows, numbers=[0]))]
    return Document(
        _title(listing, "Reducts"),
        [f"Found {found}. {rest}"],
        [*(sections if rows else []), *_column_sections(listing)],
        table_notes(listing.schema),
    )


def reduct_document(found: ReductFigures) -> Document:
    """Whether the reduct means anything, its columns, and then how it was found."""
    findings = [_warning(found), _answer(found), _names(found), _update(found), _support(found)]
    findings += [_core(found), _proof(found), _consistency(found)]
    sections = [
        *_changes(found),
        *_steps(found),
        *_rules(found),
        *twin_sections(found.twins, found.schema.titles),
    ]
    sections += _column_sections(found)
    notes = ["A reduct describes these rows. It may not hold on new ones."]
    return Document(
        _title(found, "Reduct"),
        [finding for finding in findings if finding],
        sections,
        [*table_notes(found.schema), *notes],
    )


def change_reasons(
    table: ReductTable, earlier: list[Hashable], found: Found
) -> tuple[dict[Hashable, str], dict[Hashable, str]]:
    """Why each column came to a reduct that was mended from `earlier`, and why each went."""
    schema, now = table.schema, table.names(found.columns)
    came = {}
    for column, name in zip(found.columns, now, strict=True):
        if name not in earlier:
            rest = table.patterns.root.refine([one for one in found.columns if one != column])
            reason = f"without it, the others confuse {counted(rest.count, 'group')} of rows"
            came[name] = f"{reason}; every reduct has it" if column in found.core else reason
    went = {}
    for name in earlier:
        if name in schema.set_aside:
            went[name] = f"set aside ({schema.set_aside[name]})"
        elif name not in schema.positions:
            went[name] = "not among the table's columns, or left out"
        elif name not in now:
            went[name] = "not needed beside the columns that are now in the reduct"
    return came, went


def _warning(found: ReductFigures) -> str:
    if found.beats_chance or not found.features:
        return ""
    if found.schema.target:
        advice = f"To find columns that explain {_target(found)}, use select."
    else:
        advice = "To find columns that others stand in for, use redundancy."
    return f"These columns merely tell the rows apart, as shuffled ones would. {advice}"


def _update(found: ReductFigures) -> str:
    if found.start is None:
        return ""
    if not found.came and not found.went:
        return "The earlier columns are still a reduct: nothing came or went."
    moves = [(found.came, "came"), (found.went, "went")]
    changes = "; ".join(f"{listed(list(names))} {verb}" for names, verb in moves if names)
    return f"Mended from {counted(len(found.start), 'earlier column')}: {changes}."


def _support(found: ReductFigures) -> str:
    if not found.features:
        return ""
    verdict = ["Shuffled columns would not do as well."] if found.beats_chance else []
    copies = ", copies aside" if found.has_copies else ""
    if found.accuracy is not None and found.coverage is not None:
        verdict.append(
            f"Another row's rule would have decided {percent(found.coverage)} of the rows"
            f"{copies}, and {percent(found.accuracy)} of those rightly. The columns were chosen "
            "on these rows, so new ones may fare worse."
        )
    elif found.schema.target:
        verdict.append(f"Each row has a rule to itself{copies}, so no rule has any support.")
    return " ".join(verdict)


def _changes(found: ReductFigures) -> list[Section]:
    rows = [[label_text(name), "came", why] for name, why in found.came.items()]
    rows += [[label_text(name), "went", why] for name, why in found.went.items()]
    table = Table(["column", "change", "why"], rows)
    return [Section("Changes", "How the earlier set was mended.", table)] if rows else []


def _rules(found: ReductFigures) -> list[Section]:
    if not (found.rules and found.features):
        return []
    # A long reduct's first rules agree in most columns, which need saying only once.
    first = found.rules[0].when
    common = [name for name in first if all(one.when[name] == first[name] for one in found.rules)]
    common = common if 1 < len(common) < len(first) else []
    varying = [name for name in first if name not in common]
    rows = [
        [_condition(one, varying), label_text(one.then), f"{one.rows:,}", percent(one.accuracy)]
        for one in found.rules
    ]
    caption = "The combinations of values that cover most rows, each with its commonest class."
    if common:
        caption += f" In all of these, {_condition(found.rules[0], common)}."
    return [Section("Rules", caption, Table(["when", "then", "rows", "right"], rows, [2, 3]))]


def _answer(found: ReductFigures) -> str:
    about = f" about {_target(found)}" if found.schema.target else ""
    if not found.features:
        return f"No column is needed: together, the columns tried say nothing{about}."
    amount = "all" if found.keep == 1 else f"{found.share:.2%} of"
    verb = "keeps" if len(found.features) == 1 else "keep"
    scope = "" if found.beats_chance else "On these rows alone, "
    return (
        f"{scope}{len(found.features):,} of {counted(len(found.schema.names), 'column')} {verb} "
        f"{amount} the information{about}{headline_list(found.features)}."
    )


def _names(found: ReductFigures) -> str:
    """The columns, if the headline had no room for them."""
    return "" if headline_list(found.features) else f"They are {listed(found.features, 60)}."


def _core(found: ReductFigures) -> str:
    if found.core == found.features:
        return "This is the only reduct."
    if found.core:
        return f"Every reduct has {listed(found.core)}: that is the core."
    return "The core is empty: for each column, there is a reduct without it."


def _proof(found: ReductFigures) -> str:
    if found.lower_bound is None:
        return "" if found.core == found.features else "A smaller reduct may exist."
    if found.cost is None:
        best = "No reduct is smaller."
        bound = f"none has fewer than {counted(int(found.lower_bound), 'column')}"
    else:
        best = f"It costs {found.cost:,.10g}, and no reduct costs less."
        bound = f"this one costs {found.cost:,.10g}, and none under {found.lower_bound:,.10g}"
    return best if found.proven_smallest else f"Time ran out before a proof: {bound}."


def _consistency(found: ReductFigures) -> str:
    if not found.schema.target:
        if repeats := found.schema.rows.used - found.patterns:
            return f"No columns can tell every row apart: there are {counted(repeats, 'repeat')}."
        return "Every row is different."
    if found.consistent:
        return "The table is consistent: rows that agree in every column have the same class."
    return (
        f"The table is inconsistent: more than one class occurs in {found.mixed_patterns:,} of "
        f"its {counted(found.patterns, 'pattern')} of values."
    )


def _steps(found: ReductFigures) -> list[Section]:
    rows = [
        [
            f"{step.value:.4f}",
            f"{step.coefficient:.4f}",
            "core" if step.feature in found.core else "kept" if step.kept else "pruned",
        ]
        for step in found.steps
    ]
    bars = Bars(
        "column",
        [keyed(step.feature, found.schema.titles) for step in found.steps],
        "share",
        np.array([step.share for step in found.steps]),
        Table([found.measure, found.coefficient, "role"], rows, numbers=[0, 1]),
    )
    caption = "The share of the whole table's information, as columns are added. "
    return [Section("Steps", caption + _COEFFICIENTS[found.coefficient], bars)] if rows else []


def _title(found: _OfTable, noun: str) -> str:
    return f"{noun} for {_target(found)}" if found.schema.target else noun


def _target(found: _OfTable) -> str:
    return names_words(found.schema.target, found.schema.titles)


def _column_sections(found: _OfTable) -> list[Section]:
    """The columns that were not taken as they are."""
    rows = [[label_text(name), ", ".join(map(str, cuts))] for name, cuts in found.cuts.items()]
    caption = (
        "These numbers are nearly all different, so they were cut against the target, and the "
        "search saw only their bins. To use every value, name one among the columns to use."
    )
    cut = [Section("Cut", caption, Table(["column", "at"], rows))] if rows else []
    return [*cut, *set_aside_sections(found.set_aside)]


def _condition(rule: ReductRule, names: list[Hashable]) -> str:
    values = (MISSING_LABEL if rule.when[name] is None else rule.when[name] for name in names)
    pairs = zip(names, values, strict=True)
    return ", ".join(f"{label_text(name)} = {label_text(value)}" for name, value in pairs)
