"""Whether two predictors say the same about a target."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

from catsieve.api.arguments import check_target, checks_keywords
from catsieve.api.measuring.association import Association
from catsieve.api.result import Result
from catsieve.api.wording import listed, table_notes
from catsieve.coding.request import Names, Request, TableKeywords, name_list
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.inputs.frames import open_batches
from catsieve.measures.class_weights import ClassWeights
from catsieve.measures.equivalence import relations
from catsieve.report.document import Document, Section, Table
from catsieve.report.formatting import number

if TYPE_CHECKING:
    import polars as pl

_MEANINGS = {
    "E1": "they group the rows in the same way, and each determines the target",
    "E2": "each determines the target",
    "E2'": "they group the rows in the same way",
    "E3": "they mistake the same classes for each other, equally often",
    "E4": "they help equally with each class",
    "E5": "they have the same tau",
}


@dataclass(frozen=True, eq=False, repr=False)
class Equivalence(Result):
    """Which of the six relations hold, as `holds["E3"]` or just `["E3"]`.

    E1 implies E2 and E2', either of which implies E3, then E4, then E5.
    """

    target: list[Hashable]
    a: list[Hashable]
    b: list[Hashable]
    holds: dict[str, bool]
    taus: tuple[float, float]
    notes: Sequence[str]

    def __getitem__(self, relation: str) -> bool:
        return self.holds[relation]

    @property
    def strongest(self) -> str | None:
        """The strongest relation that holds. There is one, since E2 with E2' is E1."""
        return next((name for name, holds in self.holds.items() if holds), None)

    @property
    def summary(self) -> str:
        """The strongest relation, in words."""
        a, b = (" + ".join(map(str, names)) or "no column" for names in (self.a, self.b))
        start = f"As predictors of {listed(self.target)}, {a} and {b} are"
        if self.strongest is None:
            taus = " and ".join(map(number, self.taus))
            return f"{start} not equivalent in any sense: their taus differ ({taus})."
        return f"{start} equivalent in the sense {self.strongest}: {_MEANINGS[self.strongest]}."

    def to_frame(self) -> pl.DataFrame:
        """A row for each relation, the strongest first."""
        import polars as pl

        rows = [(name, holds, _MEANINGS[name]) for name, holds in self.holds.items()]
        return pl.DataFrame(rows, ["relation", "holds", "meaning"], orient="row")

    def describe(self) -> Document:
        rows = [[name, "yes" if self[name] else "no", text] for name, text in _MEANINGS.items()]
        caption = "From the strongest to the weakest. These are facts about these rows, not tests."
        section = Section("Relations", caption, Table(["relation", "holds", "meaning"], rows))
        return Document(
            "Whether two predictors say the same", [self.summary], [section], self.notes
        )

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
