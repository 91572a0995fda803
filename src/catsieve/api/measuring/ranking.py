"""Every column, by how well it explains the target."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catsieve.api.arguments import check_suits_target, check_target, measure_name, takes_options
from catsieve.api.options import RankOptions, of_table
from catsieve.api.result import Result
from catsieve.arrays import Floats
from catsieve.binning.blind import blind_views, views_of
from catsieve.coding.request import Names, Request, name_list
from catsieve.coding.target import label_text
from catsieve.counting.opening import open_counter
from catsieve.errors import DataError, OptionError
from catsieve.measures.class_weights import class_alphas, class_scales
from catsieve.measures.gains.counting import GainCounter, has_wild_values
from catsieve.measures.ranking import MEASURES, Ranker
from catsieve.report.document import Document
from catsieve.report.wording.measuring.blind import bin_counts
from catsieve.report.wording.measuring.ranking import (
    RankingFigures,
    ranking_document,
    ranking_notes,
)
from catsieve.report.wording.notes import table_notes, target_notes

if TYPE_CHECKING:
    import polars as pl


class Ranking(RankingFigures, Result):
    """Columns, best first. Arrays follow `features`, and hold what each adds to `given`.

    Attributes:
        scores: The values of `measure`, by which the columns are ordered.
        p_values: For each column alone, the chance of such a gain in tau from noise.
        cells: The cells that each column makes with `given`.
        binned: The number of bins of each many-valued number.
    """

    def to_frame(self) -> pl.DataFrame:
        """A row for each column, best first."""
        import polars as pl

        names = pl.Series([label_text(name) for name in self.features], dtype=pl.String)
        return pl.DataFrame(
            {"column": names, **self._values(), "p_value": self.p_values, "cells": self.cells}
        )

    def describe(self) -> Document:
        return ranking_document(self)

    def _attributes(self) -> Iterable[str]:
        return (name for name in self.__dataclass_fields__ if name != "_titles")


@takes_options
def rank(
    data: Any, target: Any, given: Names | None = None, **options: Unpack[RankOptions]
) -> Ranking:
    """Order the columns by how well each explains the target.

    Args:
        data: The table. With `missing="drop"`, a column loses only the rows that lack its own
            value or a given one.
        target: A name, a list of names read jointly, or a value for each row.
        given: Columns that are known already. Each other column is scored by what it adds.
    """
    check_target(target)
    measure, class_weights = measure_name(options["measure"], MEASURES), options["class_weights"]
    known = list(dict.fromkeys(name_list(given)))
    request = Request(
        target=target, required=known, quantities=True, finds_groups=True, **of_table(options)
    )
    counter = open_counter(data, replace(request, missing="level"))
    schema = counter.schema
    check_suits_target(schema, measure, class_weights)
    if measure == "iv" and (known or len(schema.classes) != 2):
        raise OptionError(
            "The information value is of each column alone, against two classes. "
            "Choose another measure."
        )
    places = [schema.positions[name] for name in known]
    columns = np.delete(np.arange(len(schema.names)), places)
    if not len(columns):
        raise DataError(
            "There are no columns to rank: all were given, left out, or set aside as constant, "
            "empty or identifiers. Name the columns to use."
        )
    dropped = np.zeros(len(schema.names), bool)
    if request.missing == "drop":
        dropped[:] = [coding.has_missing for coding in schema.codings]
    binned = blind_views(counter)
    cells = counter.cells(views_of(counter, places, binned))
    limits = [view.size - dropped[view.column] for view in cells.views]
    complete = np.asarray((cells.keys < limits).all(axis=1))

    def scales(shares: Floats) -> Floats:
        return class_scales(class_alphas(class_weights, schema.classes, shares), shares)

    def score(is_tamed: bool) -> Floats:
        vector = GainCounter.of(counter, is_tamed, has_order=class_weights == "gk")
        return Ranker(vector, cells, complete, binned, dropped, scales, measure).score(columns)

    values = score(is_tamed=False)
    if has_wild_values(counter):
        values[3] = score(is_tamed=True)[3]
    order = np.lexsort((values[-1], -values[0].round(12)))
    scores, tau_adjusted, tau, p_values, counts = values[:, order]
    features = [schema.names[column] for column in columns[order].tolist()]
    notes = [*table_notes(schema), *target_notes(counter, class_weights == "gk")]
    notes += ranking_notes(features, scores, bool(dropped.any()))
    return Ranking(
        target=schema.target,
        given=known,
        measure=measure,
        features=features,
        scores=scores,
        tau_adjusted=tau_adjusted,
        tau=tau,
        p_values=p_values,
        cells=np.nan_to_num(counts).astype(np.int64),
        binned=bin_counts(schema, binned),
        set_aside=schema.set_aside,
        notes=notes,
        kind=schema.kind,
        design=schema.design,
        _titles=schema.titles,
    )
