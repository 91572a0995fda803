"""How well each column explains each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catsieve.api.arguments import measure_name, takes_options
from catsieve.api.options import DesignOptions
from catsieve.api.result import Result
from catsieve.arrays import Flags, Floats
from catsieve.binning.blind import blind_views, views_of
from catsieve.coding.request import Request
from catsieve.coding.target import label_text
from catsieve.counting.counter import Counter
from catsieve.counting.counts import View
from catsieve.counting.opening import open_counter
from catsieve.counting.piece import Piece
from catsieve.errors import DataError, no_such_column
from catsieve.limits import check_limit
from catsieve.measures.gains.counting import GainCounter
from catsieve.measures.pairs import MEASURES, pair_matrix
from catsieve.measures.ranking import Ranker
from catsieve.report.document import Document
from catsieve.report.wording.measuring.blind import bin_counts
from catsieve.report.wording.measuring.pairwise import (
    PairFigures,
    pairwise_document,
    pairwise_notes,
)

if TYPE_CHECKING:
    import polars as pl

# The matrix is then 3.2 GB.
MOST_PAIRED_COLUMNS = 20_000


class Pairwise(PairFigures, Result):
    """One measure for every ordered pair of columns.

    Attributes:
        values: At [i, j], how well column i explains column j. NaN is undefined.
        constant: Columns that were asked for by name and have a single value.
        binned: The number of bins of each many-valued number.
    """

    def __getitem__(self, pair: tuple[Hashable, Hashable]) -> float:
        """How well the first named column explains the second."""
        for name in pair:
            if name not in self.columns:
                raise no_such_column(name, self.columns)
        return float(self.values[tuple(map(self.columns.index, pair))])

    def to_frame(self) -> pl.DataFrame:
        """A row for each ordered pair of different columns, the strongest first."""
        import polars as pl

        names = pl.Series([label_text(name) for name in self.columns], dtype=pl.String)
        first, second = np.nonzero(~np.eye(len(names), dtype=bool))
        values = self.values[first, second]
        order = np.argsort(-values.round(12), kind="stable")
        pairs = {"column": names.gather(first[order]), "explains": names.gather(second[order])}
        return pl.DataFrame({**pairs, self.measure: values[order]})

    def describe(self) -> Document:
        return pairwise_document(self)

    def _attributes(self) -> Iterable[str]:
        return ("columns", "measure", "values", "undefined", "binned", "set_aside", "notes")


@takes_options
def pairwise(
    data: Any, measure: str = "tau_adjusted", **options: Unpack[DesignOptions]
) -> Pairwise:
    """Measure how well each column explains each other.

    Args:
        data: The table. With `missing="drop"`, a pair loses only the rows that lack one of its two.
        measure: "tau_adjusted", "tau", "lambda", "theil_u", "mutual_information", "rho" or
            "cramers_v".
    """
    measure = measure_name(measure, MEASURES)
    request = Request(**options)
    counter = open_counter(data, replace(request, missing="level"))
    schema = counter.schema
    if not schema.names:
        raise DataError(
            "There are no columns to compare: all were left out, or set aside as constant, empty "
            "or identifiers. Name the columns to use."
        )
    check_limit(len(schema.names), MOST_PAIRED_COLUMNS, "columns to pair", "Choose fewer.")
    binned = blind_views(counter)
    views = views_of(counter, range(len(schema.names)), binned)
    dropped = np.array([request.missing == "drop" and one.has_missing for one in schema.codings])
    values = pair_matrix(counter, views, measure, dropped)
    if is_adjusted := measure == "tau_adjusted" and not schema.design.is_independent:
        _adjust_for_design(values, counter, views, binned, dropped)
    return Pairwise(
        columns=list(schema.names),
        values=values,
        measure=measure,
        constant=[schema.names[at] for at in np.flatnonzero(schema.sizes - dropped <= 1).tolist()],
        binned=bin_counts(schema, binned),
        set_aside=schema.set_aside,
        notes=pairwise_notes(schema, bool(dropped.any()), is_adjusted),
        _titles=schema.titles,
    )


def _adjust_for_design(
    values: Floats, counter: Counter, views: list[View], binned: dict[int, View], dropped: Flags
) -> None:
    """Rank the columns against each in turn, since chance then takes a pass for every pair."""
    for view in views:
        if len(columns := np.flatnonzero(~np.isnan(values[:, view.column]))):
            # A dropped level is the last, which is how a counter marks an absent row.
            classes = list(range(view.size - dropped[view.column]))
            own = counter.changed(
                partial(_as_target, view), replace(counter.schema, classes=classes)
            )
            ranker = Ranker(
                GainCounter(own), own.root, np.ones(1, bool), binned, dropped, np.ones_like, "tau"
            )
            values[columns, view.column] = ranker.score(columns)[1]


def _as_target(view: View, piece: Piece, _: int) -> dict[str, Any]:
    return {"classes": piece.bins(view).astype(np.uint32)}
