"""What the searches for reducts return."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.phrases import keyed, names_words
from catsieve.api.reducing.redundancy import headline_list, twin_sections
from catsieve.api.result import Result
from catsieve.api.wording import counted, label_text, listed, set_aside_sections, table_notes
from catsieve.binning.rules import MISSING_LABEL
from catsieve.coding.schema import Schema
from catsieve.inputs.units import Quantity
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import percent

if TYPE_CHECKING:
    import polars as pl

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


class _OfTable(Result):
    schema: Schema
    cuts: dict[Hashable, list[Quantity]]

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not tried, each with the reason."""
        return self.schema.set_aside

    def _title(self, noun: str) -> str:
        return f"{noun} for {self._target}" if self.schema.target else noun

    @property
    def _target(self) -> str:
        return names_words(self.schema.target, self.schema.titles)

    def _column_sections(self) -> list[Section]:
        """The columns that were not taken as they are."""
        rows = [[label_text(name), ", ".join(map(str, cuts))] for name, cuts in self.cuts.items()]
        caption = (
            "These numbers are nearly all different, so they were cut against the target, and the "
            "search saw only their bins. To use every value, name one among the columns to use."
        )
        cut = [Section("Cut", caption, Table(["column", "at"], rows))] if rows else []
        return [*cut, *set_aside_sections(self.set_aside)]


@dataclass(frozen=True, repr=False, eq=False)
class Reduct(_OfTable):
    """Columns that say all that the table does, or the share `keep` of it.

    Attributes:
        features: The reduct, in the table's order.
        core: The columns that every reduct has.
        dropped: The columns that were tried and are not needed beside these.
        steps: The columns in the order added, the core first; from a `start`, only the new ones.
        measure: What `value` is: "conditional entropy" or "entropy" in bits, "tau" or "Ep".
        coefficient: What each step's coefficient is: "rho", "eta", "gain" or "drop".
        share: How much of the whole table's association the reduct has.
        cost: The sum of the features' costs, if costs were given.
        proven_smallest: Whether a search proved that no reduct is smaller, or cheaper.
        lower_bound: A size or cost that no reduct is under, if the smallest was asked for.
        consistent: Whether rows that agree in all columns always have the same class.
        patterns: The number of different rows, the target aside.
        mixed_patterns: How many of those occur with more than one class.
        twins: Groups of columns that split the rows in the same way.
        beats_chance: Whether the set is smaller, or its rules better supported, than shuffled
            columns would give. If not, it merely tells the rows apart.
        coverage: With a target, the share of rows that another row's rule would have decided.
        accuracy: The share of those that it would have decided rightly, if there are any.
        rules: With a target, the rules that cover most rows.
        has_copies: Whether rows repeat more than chance explains. Copies do not cover each other.
        cuts: Where each measurement was cut against the target.
        start: The earlier columns, if the reduct was mended from some.
        came: Why each column that is not among those was added.
        went: Why each of those that is not in the reduct left it.
    """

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

    def to_frame(self) -> pl.DataFrame:
        """A row for each step."""
        import polars as pl

        flags = dict.fromkeys(["kept", "core"], pl.Boolean)
        numbers = dict.fromkeys(["value", "coefficient", "share"], pl.Float64)
        rows = [
            (
                label_text(one.feature),
                one.value,
                one.coefficient,
                one.share,
                one.kept,
                one.feature in self.core,
            )
            for one in self.steps
        ]
        return pl.DataFrame(rows, {"feature": pl.String, **numbers, **flags}, orient="row")

    def describe(self) -> Document:
        findings = [self._warning(), self._answer(), self._names(), self._update(), self._support()]
        findings += [self._core(), self._proof(), self._consistency()]
        sections = [
            *self._changes(),
            *self._steps(),
            *self._rules(),
            *twin_sections(self.twins, self.schema.titles),
        ]
        sections += self._column_sections()
        notes = ["A reduct describes these rows. It may not hold on new ones."]
        return Document(
            self._title("Reduct"),
            [finding for finding in findings if finding],
            sections,
            [*table_notes(self.schema), *notes],
        )

    def _attributes(self) -> Iterable[str]:
        return [*(field.name for field in fields(self) if field.name != "schema"), "set_aside"]

    def _warning(self) -> str:
        if self.beats_chance or not self.features:
            return ""
        if self.schema.target:
            advice = f"To find columns that explain {self._target}, use select."
        else:
            advice = "To find columns that others stand in for, use redundancy."
        return f"These columns merely tell the rows apart, as shuffled ones would. {advice}"

    def _update(self) -> str:
        if self.start is None:
            return ""
        if not self.came and not self.went:
            return "The earlier columns are still a reduct: nothing came or went."
        moves = [(self.came, "came"), (self.went, "went")]
        changes = "; ".join(f"{listed(list(names))} {verb}" for names, verb in moves if names)
        return f"Mended from {counted(len(self.start), 'earlier column')}: {changes}."

    def _support(self) -> str:
        if not self.features:
            return ""
        verdict = ["Shuffled columns would not do as well."] if self.beats_chance else []
        copies = ", copies aside" if self.has_copies else ""
        if self.accuracy is not None and self.coverage is not None:
            verdict.append(
                f"Another row's rule would have decided {percent(self.coverage)} of the rows"
                f"{copies}, and {percent(self.accuracy)} of those rightly. The columns were chosen "
                "on these rows, so new ones may fare worse."
            )
        elif self.schema.target:
            verdict.append(f"Each row has a rule to itself{copies}, so no rule has any support.")
        return " ".join(verdict)

    def _changes(self) -> list[Section]:
        rows = [[label_text(name), "came", why] for name, why in self.came.items()]
        rows += [[label_text(name), "went", why] for name, why in self.went.items()]
        table = Table(["column", "change", "why"], rows)
        return [Section("Changes", "How the earlier set was mended.", table)] if rows else []

    def _rules(self) -> list[Section]:
        if not (self.rules and self.features):
            return []
        # A long reduct's first rules agree in most columns, which need saying only once.
        first = self.rules[0].when
        common = [
            name for name in first if all(one.when[name] == first[name] for one in self.rules)
        ]
        common = common if 1 < len(common) < len(first) else []
        varying = [name for name in first if name not in common]
        rows = [
            [_condition(one, varying), label_text(one.then), f"{one.rows:,}", percent(one.accuracy)]
            for one in self.rules
        ]
        caption = "The combinations of values that cover most rows, each with its commonest class."
        if common:
            caption += f" In all of these, {_condition(self.rules[0], common)}."
        return [Section("Rules", caption, Table(["when", "then", "rows", "right"], rows, [2, 3]))]

    def _answer(self) -> str:
        about = f" about {self._target}" if self.schema.target else ""
        if not self.features:
            return f"No column is needed: together, the columns tried say nothing{about}."
        amount = "all" if self.keep == 1 else f"{self.share:.2%} of"
        verb = "keeps" if len(self.features) == 1 else "keep"
        scope = "" if self.beats_chance else "On these rows alone, "
        return (
            f"{scope}{len(self.features):,} of {counted(len(self.schema.names), 'column')} {verb} "
            f"{amount} the information{about}{headline_list(self.features)}."
        )

    def _names(self) -> str:
        """The columns, if the headline had no room for them."""
        return "" if headline_list(self.features) else f"They are {listed(self.features, 60)}."

    def _core(self) -> str:
        if self.core == self.features:
            return "This is the only reduct."
        if self.core:
            return f"Every reduct has {listed(self.core)}: that is the core."
        return "The core is empty: for each column, there is a reduct without it."

    def _proof(self) -> str:
        if self.lower_bound is None:
            return "" if self.core == self.features else "A smaller reduct may exist."
        if self.cost is None:
            best = "No reduct is smaller."
            bound = f"none has fewer than {counted(int(self.lower_bound), 'column')}"
        else:
            best = f"It costs {self.cost:,.10g}, and no reduct costs less."
            bound = f"this one costs {self.cost:,.10g}, and none under {self.lower_bound:,.10g}"
        return best if self.proven_smallest else f"Time ran out before a proof: {bound}."

    def _consistency(self) -> str:
        if not self.schema.target:
            if repeats := self.schema.rows.used - self.patterns:
                return (
                    f"No columns can tell every row apart: there are {counted(repeats, 'repeat')}."
                )
            return "Every row is different."
        if self.consistent:
            return "The table is consistent: rows that agree in every column have the same class."
        return (
            f"The table is inconsistent: more than one class occurs in {self.mixed_patterns:,} of "
            f"its {counted(self.patterns, 'pattern')} of values."
        )

    def _steps(self) -> list[Section]:
        rows = [
            [
                f"{step.value:.4f}",
                f"{step.coefficient:.4f}",
                "core" if step.feature in self.core else "kept" if step.kept else "pruned",
            ]
            for step in self.steps
        ]
        bars = Bars(
            "column",
            [keyed(step.feature, self.schema.titles) for step in self.steps],
            "share",
            np.array([step.share for step in self.steps]),
            Table([self.measure, self.coefficient, "role"], rows, numbers=[0, 1]),
        )
        caption = "The share of the whole table's information, as columns are added. "
        return [Section("Steps", caption + _COEFFICIENTS[self.coefficient], bars)] if rows else []


@dataclass(frozen=True, repr=False, eq=False)
class ReductList(_OfTable):
    """Reducts of at most `max_size` columns, shortest first; all of them, if `complete`.

    If not, there are more than the limit, or the search `timed_out`.
    """

    reducts: list[tuple[Hashable, ...]]
    complete: bool
    timed_out: bool
    max_size: int | None
    cuts: dict[Hashable, list[Quantity]]
    schema: Schema

    def to_frame(self) -> pl.DataFrame:
        """A row for each reduct."""
        import polars as pl

        features = [[label_text(name) for name in names] for names in self.reducts]
        return pl.DataFrame({"features": features}, {"features": pl.List(pl.String)})

    def describe(self) -> Document:
        found = counted(len(self.reducts), "reduct")
        if self.max_size is not None:
            found += f" of at most {counted(self.max_size, 'column')}"
        rest = "There are no others." if self.complete else "There are more: raise the limit."
        if self.timed_out:
            rest = "Time ran out, so the list may not be whole: raise the time limit."
        rows = [[str(len(names)), listed(names, len(names)) or "(none)"] for names in self.reducts]
        caption = "Each set loses nothing, and needs all of its columns."
        sections = [Section("Reducts", caption, Table(["size", "columns"], rows, numbers=[0]))]
        return Document(
            self._title("Reducts"),
            [f"Found {found}. {rest}"],
            [*(sections if rows else []), *self._column_sections()],
            table_notes(self.schema),
        )

    def _attributes(self) -> Iterable[str]:
        return ["reducts", "complete", "timed_out", "max_size", "cuts", "set_aside"]


def _condition(rule: ReductRule, names: list[Hashable]) -> str:
    values = (MISSING_LABEL if rule.when[name] is None else rule.when[name] for name in names)
    pairs = zip(names, values, strict=True)
    return ", ".join(f"{label_text(name)} = {label_text(value)}" for name, value in pairs)
