"""Which columns are redundant: those that one, two or three others stand in for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

from catsieve.api.arguments import takes_options
from catsieve.api.options import RedundancyOptions, of_table
from catsieve.api.result import Result
from catsieve.coding.request import Request
from catsieve.coding.target import label_text
from catsieve.counting.local import LocalCounter
from catsieve.counting.opening import open_counter
from catsieve.errors import DataError, OptionError
from catsieve.reduction.redundancy.search import find_redundant
from catsieve.report.document import Document
from catsieve.report.wording.reducing.redundancy import (
    RedundancyFigures,
    RedundantColumn,
    redundancy_document,
    redundancy_notes,
)

if TYPE_CHECKING:
    import polars as pl

# Numbers with no more values than this, such as postcodes, keep a code for each.
_MOST_EXACT_VALUES = 2**15


class Redundancy(RedundancyFigures, Result):
    """Columns that can all be dropped together, since each is explained by columns that stay.

    Attributes:
        redundant: Each of those, in the table's order.
        keep: The other columns that were tried.
        twins: Groups of columns that split the rows in the same way.
        min_tau: The least share of a column that its stand-ins had to explain.
    """

    @property
    def stand_ins(self) -> dict[Hashable, list[Hashable]]:
        """For each of them, the columns that explain it."""
        return {one.column: one.stand_ins for one in self.redundant}

    def to_frame(self) -> pl.DataFrame:
        """A row for each column that can go."""
        import polars as pl

        rows = [
            (label_text(one.column), list(map(label_text, one.stand_ins)), one.tau, one.kind)
            for one in self.redundant
        ]
        types = pl.String(), pl.List(pl.String), pl.Float64(), pl.String()
        schema = list(zip(["column", "stand_ins", "tau", "kind"], types, strict=True))
        return pl.DataFrame(rows, schema, orient="row")

    def describe(self) -> Document:
        return redundancy_document(self)

    def _attributes(self) -> Iterable[str]:
        return (
            "drop",
            "stand_ins",
            *(name for name in self.__dataclass_fields__ if name != "_titles"),
        )


@takes_options
def redundancy(data: Any, **options: Unpack[RedundancyOptions]) -> Redundancy:
    """Find twins, recodes, roll-ups and columns that two or three others nearly determine.

    Args:
        data: A path or a table.
    """
    min_tau = options["min_tau"]
    if not isinstance(min_tau, Real) or not 0.5 <= float(min_tau) <= 1:
        raise OptionError(
            f"min_tau must be a share from 0.5 to 1, such as 0.9, not {min_tau!r}. "
            "To see weaker links, use pairwise."
        )
    counter = open_counter(data, Request(exact_up_to=_MOST_EXACT_VALUES, **of_table(options)))
    if not isinstance(counter, LocalCounter):
        raise DataError(
            "redundancy runs on one machine. Pass the path of the table's files, without a "
            "scheduler, or a sample such as table.sample(frac=0.01).compute()."
        )
    schema, found = counter.schema, find_redundant(counter, float(min_tau), options["seed"])
    names = schema.names
    twins = {(other, first) for first, *others in found.twins for other in others}
    redundant = [
        RedundantColumn(
            names[column],
            [names[one] for one in stand_ins],
            score.tau,
            "twin" if (column, *stand_ins) in twins else "exact" if score.is_exact else "near",
        )
        for column, (stand_ins, score) in found.drop.items()
    ]
    return Redundancy(
        redundant=redundant,
        keep=[name for column, name in enumerate(names) if column not in found.drop],
        twins=[[names[one] for one in group] for group in found.twins],
        min_tau=float(min_tau),
        set_aside=schema.set_aside,
        notes=redundancy_notes(schema, found.exhaustive),
        _titles=schema.titles,
    )
