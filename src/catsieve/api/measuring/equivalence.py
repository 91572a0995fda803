"""Whether two predictors say the same about a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from catsieve.api.arguments import check_target, takes_options
from catsieve.api.measuring.association import Association
from catsieve.api.options import EquivalenceOptions, of_table
from catsieve.api.result import Result
from catsieve.coding.request import Names, Request, name_list
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.inputs.frames import open_batches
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


@takes_options
def equivalence(
    data: Any, target: Any, a: Names, b: Names, **options: Unpack[EquivalenceOptions]
) -> Equivalence:
    """Decide in which senses two predictors are equivalent. Values are taken as they are.

    Args:
        data: The table.
        target: A name, a list of names read jointly, or a value for each row.
        a: A column, or several read jointly.
        b: Another.
    """
    check_target(target)
    if options["columns"] is not None:
        raise OptionError("columns= does not apply here: a and b name the columns to compare.")
    first, second = name_list(a), name_list(b)
    request = Request(target=target, required=[*first, *second], **of_table(options))
    frame = open_batches(data, nominal=request.nominal_names, numeric=request.numeric_names)
    counter = open_counter(frame, replace(request, columns=[], nominal="all", numeric=None))
    schema = counter.schema

    def measure(names: list[Hashable]) -> Association:
        cells = counter.cells(counter.view(schema.positions[name]) for name in names)
        return Association.of(cells, schema, names, options["class_weights"])

    one, other, both = measure(first), measure(second), measure(list(schema.names))
    holds = relations(one, other, both.cells)
    return Equivalence(
        schema.target, first, second, holds, (one.tau, other.tau), table_notes(schema)
    )
