"""What the searches for reducts return."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from catsieve.api.result import Result
from catsieve.api.wording import counted, label_text, listed, set_aside_sections, table_notes
from catsieve.coding.schema import Schema
from catsieve.report.document import Bars, Document, Section, Table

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


class _OfTable(Result):
    schema: Schema

    @property
    def set_aside(self) -> dict[Hashable, str]:
        """The columns that were not tried, each with the reason."""
        return self.schema.set_aside

    def _title(self, noun: str) -> str:
        return f"{noun} for {listed(self.schema.target)}" if self.schema.target else noun


@dataclass(frozen=True, repr=False, eq=False)
class Reduct(_OfTable):
    """Columns that say all that the table does, or the share `keep` of it.

    Attributes:
        features: The reduct, in the table's order.
        core: The columns that every reduct has.
        dropped: The columns that were tried and are not needed beside these.
        steps: The columns in the order added, the core first.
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
                at < len(self.core),
            )
            for at, one in enumerate(self.steps)
        ]
        return pl.DataFrame(rows, {"feature": pl.String, **numbers, **flags}, orient="row")

    def describe(self) -> Document:
        findings = [self._answer(), self._core(), self._proof(), self._consistency()]
        sections = [*self._steps(), *self._twins(), *set_aside_sections(self.set_aside)]
        notes = ["A reduct describes these rows. It may not hold on new ones."]
        return Document(
            self._title("Reduct"),
            [finding for finding in findings if finding],
            sections,
            [*table_notes(self.schema), *notes],
        )

    def _attributes(self) -> Iterable[str]:
        return [*(field.name for field in fields(self) if field.name != "schema"), "set_aside"]

    def _answer(self) -> str:
        about = f" about {listed(self.schema.target)}" if self.schema.target else ""
        if not self.features:
            return f"No column is needed: together, the columns tried say nothing{about}."
        amount = "all" if self.keep == 1 else f"{self.share:.2%} of"
        verb = "keeps" if len(self.features) == 1 else "keep"
        return (
            f"{len(self.features):,} of {counted(len(self.schema.names), 'column')} {verb} "
            f"{amount} the information{about}: {listed(self.features, most=60)}."
        )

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
                "core" if at < len(self.core) else "kept" if step.kept else "pruned",
            ]
            for at, step in enumerate(self.steps)
        ]
        bars = Bars(
            "column",
            [label_text(step.feature) for step in self.steps],
            "share",
            np.array([step.share for step in self.steps]),
            Table([self.measure, self.coefficient, "role"], rows, numbers=[0, 1]),
        )
        caption = "The share of the whole table's information, as columns are added. "
        return [Section("Steps", caption + _COEFFICIENTS[self.coefficient], bars)] if rows else []

    def _twins(self) -> list[Section]:
        rows = [[label_text(first), listed(others)] for first, *others in self.twins]
        caption = "These columns split the rows in the same way, so one can stand for another."
        return [Section("Twins", caption, Table(["column", "same as"], rows))] if rows else []


@dataclass(frozen=True, repr=False, eq=False)
class ReductList(_OfTable):
    """Reducts of at most `max_size` columns, shortest first; all of them, if `complete`."""

    reducts: list[tuple[Hashable, ...]]
    complete: bool
    max_size: int | None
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
        rows = [[str(len(names)), listed(names, len(names)) or "(none)"] for names in self.reducts]
        caption = "Each set loses nothing, and needs all of its columns."
        sections = [Section("Reducts", caption, Table(["size", "columns"], rows, numbers=[0]))]
        return Document(
            self._title("Reducts"),
            [f"Found {found}. {rest}"],
            [*(sections if rows else []), *set_aside_sections(self.set_aside)],
            table_notes(self.schema),
        )

    def _attributes(self) -> Iterable[str]:
        return ["reducts", "complete", "max_size", "set_aside"]
