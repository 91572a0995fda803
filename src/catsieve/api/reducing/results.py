"""What the searches for reducts return."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING

from catsieve.api.result import Result
from catsieve.coding.target import label_text
from catsieve.report.document import Document
from catsieve.report.wording.reducing.reducts import (
    ReductFigures,
    ReductListFigures,
    reduct_document,
    reducts_document,
)

if TYPE_CHECKING:
    import polars as pl


class Reduct(ReductFigures, Result):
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
        return reduct_document(self)

    def _attributes(self) -> Iterable[str]:
        return [*(field.name for field in fields(self) if field.name != "schema"), "set_aside"]


class ReductList(ReductListFigures, Result):
    """Reducts of at most `max_size` columns, shortest first; all of them, if `complete`.

    If not, there are more than the limit, or the search `timed_out`.
    """

    def to_frame(self) -> pl.DataFrame:
        """A row for each reduct."""
        import polars as pl

        features = [[label_text(name) for name in names] for names in self.reducts]
        return pl.DataFrame({"features": features}, {"features": pl.List(pl.String)})

    def describe(self) -> Document:
        return reducts_document(self)

    def _attributes(self) -> Iterable[str]:
        return ["reducts", "complete", "timed_out", "max_size", "cuts", "set_aside"]
