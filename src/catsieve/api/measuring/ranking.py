"""Every column, by how well it explains the target."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catsieve.api.arguments import check_target, checks_keywords, measure_name
from catsieve.api.measuring.blind import MEANINGS, bin_counts, binning_notes
from catsieve.api.phrases import few_words, names_words, spoken, worded
from catsieve.api.result import Result
from catsieve.api.targets import check_suits_target, target_notes
from catsieve.api.wording import (
    design_note,
    label_text,
    listed,
    p_value_text,
    set_aside_sections,
    table_notes,
)
from catsieve.arrays import Floats, Ints
from catsieve.binning.blind import blind_views, views_of
from catsieve.coding.request import DesignKeywords, Names, Request, name_list
from catsieve.coding.schema import Design, TargetKind
from catsieve.counting.opening import open_counter
from catsieve.errors import DataError, OptionError
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.measures.gains.target import Target, has_wild_values
from catsieve.measures.ranking import MEASURES, Ranker
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import UNDEFINED, number, percent

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Result):
    """Columns, best first. Arrays follow `features`, and hold what each adds to `given`.

    Attributes:
        scores: The values of `measure`, by which the columns are ordered.
        p_values: For each column alone, the chance of such a gain in tau from noise.
        cells: The cells that each column makes with `given`.
        binned: The number of bins of each many-valued number.
    """

    target: list[Hashable]
    given: list[Hashable]
    measure: str
    features: list[Hashable]
    scores: Floats
    tau_adjusted: Floats
    tau: Floats
    p_values: Floats
    cells: Ints
    binned: Mapping[Hashable, int]
    set_aside: Mapping[Hashable, str]
    notes: Sequence[str]
    kind: TargetKind
    design: Design
    _titles: Mapping[Any, str]

    def to_frame(self) -> pl.DataFrame:
        """A row for each column, best first."""
        import polars as pl

        names = pl.Series([label_text(name) for name in self.features], dtype=pl.String)
        return pl.DataFrame(
            {"column": names, **self._values(), "p_value": self.p_values, "cells": self.cells}
        )

    def describe(self) -> Document:
        others = {name: values for name, values in self._values().items() if name != self.measure}
        p_values = [UNDEFINED if math.isnan(one) else p_value_text(one) for one in self.p_values]
        texts = [*(map(number, values) for values in others.values()), p_values]
        rows = list(zip(*texts, map("{:,}".format, self.cells), strict=True))
        details = Table([*others, "p-value", "cells"], rows, range(len(others) + 2))
        name = self.measure.rstrip("_")
        adds = (
            f"what each column adds to {names_words(self.given, self._titles)}"
            if self.given
            else "each column alone"
        )
        meaning = MEANINGS[self.measure]
        if self.measure == "tau" and self.kind in ("ordered", "quantity"):
            meaning = "share of the target's variance removed"
        caption = (
            f"Scores {adds} by {name}: {meaning}. The p-values do not allow for "
            "the number of columns tried, so about 1 in 20 useless ones falls below 0.05."
        )
        bars = Bars(
            "column",
            [worded(one, self._titles) for one in self.features],
            name,
            self.scores,
            details,
        )
        return Document(
            title=f"Columns by how well they explain {names_words(self.target, self._titles)}",
            findings=[self._finding(), *self.design.assumed],
            sections=[Section("Ranking", caption, bars), *set_aside_sections(self.set_aside)],
            notes=[*self.notes, *binning_notes(self.binned), design_note(self.design)],
        )

    def _values(self) -> dict[str, Floats]:
        return {self.measure: self.scores, "tau_adjusted": self.tau_adjusted, "tau": self.tau}

    def _finding(self) -> str:
        beyond = f" beyond {few_words(self.given, self._titles)}" if self.given else ""
        if not (self.p_values * len(self.features) < 0.05).any():
            return (
                f"No column clearly says more{beyond} than the best of this many would by chance."
            )
        first, target = (
            spoken(self.features[0], self._titles),
            names_words(self.target, self._titles),
        )
        amount = f", with a {self.measure.rstrip('_')} of {number(self.scores[0])}"
        if self.measure == "tau_adjusted":
            amount = f": it removes {percent(max(self.scores[0], 0))} of the errors in guessing it"
        return f"{first} says the most about {target}{beyond}{amount}."

    def _attributes(self) -> Iterable[str]:
        return (name for name in self.__dataclass_fields__ if name != "_titles")


@checks_keywords
def rank(
    data: Any,
    target: Any,
    given: Names | None = None,
    *,
    measure: str = "tau_adjusted",
    class_weights: ClassWeights = "gk",
    **keywords: Unpack[DesignKeywords],
) -> Ranking:
    """Order the columns by how well each explains the target.

    Args:
        data: The table. With `missing="drop"`, a column loses only the rows that lack its own
            value or a given one.
        target: A name, a list of names read jointly, or a value for each row.
        given: Columns that are known already. Each other column is scored by what it adds.
        measure: "tau_adjusted", "tau", "lambda", "theil_u", "mutual_information" or, for two
            classes, "iv": the information value beyond chance.
        class_weights: How much each class counts in tau: "gk", "equal", "inverse" or a mapping.
    """
    check_target(target)
    measure = measure_name(measure, MEASURES)
    known = list(dict.fromkeys(name_list(given)))
    request = Request(target=target, required=known, quantities=True, finds_groups=True, **keywords)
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
        vector = Target.of(counter, is_tamed, has_order=class_weights == "gk")
        return Ranker(vector, cells, complete, binned, dropped, scales, measure).score(columns)

    values = score(is_tamed=False)
    if has_wild_values(counter):
        values[3] = score(is_tamed=True)[3]
    order = np.lexsort((values[-1], -values[0].round(12)))
    scores, tau_adjusted, tau, p_values, counts = values[:, order]
    features = [schema.names[column] for column in columns[order].tolist()]
    notes = [*table_notes(schema), *target_notes(counter, class_weights == "gk")]
    if dropped.any():
        notes.append("Each column leaves out the rows that lack its value or a given one.")
    if undefined := [features[at] for at in np.flatnonzero(np.isnan(scores))]:
        notes.append(
            f"Undefined for {listed(undefined)}: too little of the target is left to explain."
        )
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
