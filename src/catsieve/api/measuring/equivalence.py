"""Whether two predictors say the same about a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from catsieve.api.arguments import check_target, checks_keywords
from catsieve.api.measuring.association import Association
from catsieve.api.result import Result
from catsieve.coding.request import Names, Request, TableKeywords, name_list
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.inputs.frames import open_batches
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.equivalence import relations
from catsieve.report.document import Document
from catsieve.report.wording.measuring.equivalence import RELATIONS, Relations, equivalence_document
from catsieve.report.wording.notes import table_notes

if TYPE_CHECKING:
    import polars as pl


class Equivalence(Relations, Result):
    """Which of the six relations hold, as `holds["E3"]` or just `["E3"]`.

    E1 implies E2 and E2', either of which implies E3, then E4, then E5.
    """

    def __getitem__(self, relation: str) -> bool:
        return self.holds[relation]

    def to_frame(self) -> pl.DataFrame:
        """A row for each relation, the strongest first."""
        import polars as pl

        rows = [(name, holds, RELATIONS[name]) for name, holds in self.holds.items()]
        return pl.DataFrame(rows, ["relation", "holds", "meaning"], orient="row")

    def describe(self) -> Document:
        return equivalence_document(self)

    def _attributes(self) -> Iterable[str]:
        return ("target", "a", "b", "holds", "strongest", "summary", "taus", "notes")


@checks_keywords
def equivalence(
    data: Any,
    target: Any,
    a: Names,
    b: Names,
    *,
    class_weights: ClassWeights = "gk",
    **keywords: Unpack[TableKeywords],
) -> Equivalence:
    """Decide in which senses two predictors are equivalent. Values are taken as they are.

    Args:
        data: The table.
        target: A name, a list of names read jointly, or a value for each row.
        a: A column, or several read jointly.
        b: Another.
        class_weights: How much each class counts in the tau of E5.
    """
    check_target(target)
    if keywords.get("columns") is not None:
        raise OptionError("columns= does not apply here: a and b name the columns to compare.")
    first, second = name_list(a), name_list(b)
    request = Request(target=target, required=[*first, *second], **keywords)
    frame = open_batches(data, nominal=request.nominal_names, numeric=request.numeric_names)
    counter = open_counter(frame, replace(request, columns=[], nominal="all", numeric=None))
    schema = counter.schema

    def measure(names: list[Hashable]) -> Association:
        cells = counter.cells(counter.view(schema.positions[name]) for name in names)
        return Association.of(cells, schema, names, class_weights)

    one, other, both = measure(first), measure(second), measure(list(schema.names))
    holds = relations(one, other, both.cells)
    return Equivalence(
        schema.target, first, second, holds, (one.tau, other.tau), table_notes(schema)
    )
