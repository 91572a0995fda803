"""`segments`: all rows in a few groups, each given by a short rule."""

from __future__ import annotations

import logging
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catsieve.api.arguments import check_target, takes_options
from catsieve.api.modelling.by_hand import time_columns, time_names
from catsieve.api.modelling.evaluation import Standard
from catsieve.api.modelling.model import Model
from catsieve.api.modelling.rows.predicting import BySegments
from catsieve.api.options import SegmentsOptions, of_table
from catsieve.api.result import json_ready
from catsieve.arrays import Codes
from catsieve.coding.request import Request
from catsieve.coding.schema import Schema
from catsieve.coding.target import label_text
from catsieve.counting.opening import open_counter
from catsieve.errors import OptionError
from catsieve.inputs.matching import spelling
from catsieve.model.bins import LeakKind
from catsieve.model.segments import CheckedSegments
from catsieve.model.stability import score_bands
from catsieve.report.document import Document
from catsieve.report.wording.modelling.evaluation import Promise
from catsieve.report.wording.modelling.segments import (
    exact_conditions,
    index_and_cases,
    rule_words,
    segments_document,
    sought_words,
)
from catsieve.report.wording.notes import table_notes
from catsieve.report.wording.words import class_names, listed
from catsieve.segmenting.training import Segmenting
from catsieve.selection.stepwise import Settings
from catsieve.selection.training import Training

if TYPE_CHECKING:
    import polars as pl

logger = logging.getLogger("catsieve")

_EXACT_VALUES = 4096
MOST_SEGMENTS = 64
# A leak is one column or two, so the search for them stops there.
_LEAK_COLUMNS = 2


class Segments(Model):
    """A few groups of rows, numbered from 1 in order of falling rate or mean.

    `held_out_tau` repeats the search on first use. Until it is saved or pickled, the result keeps
    its coded rows for that.
    """

    def __init__(self, parts: Segmenting | CheckedSegments) -> None:
        self._parts, self.segmentation = parts, parts.segmentation
        bins = self.segmentation.bins
        self.kind, self.set_aside, self.notes = bins.kind, bins.set_aside, bins.notes

    def __len__(self) -> int:
        return len(self.segmentation.rows)

    @property
    def features(self) -> list[Hashable]:
        """The columns that the rules use."""
        return list(self.segmentation.bins.columns)

    @property
    def predicting(self) -> BySegments:
        return BySegments(self.segmentation.bins, {}, self.segmentation)

    @property
    def rules(self) -> list[str]:
        """Each segment's rule, in words."""
        return rule_words(self.segmentation)

    @property
    def of(self) -> list[Any]:
        """The classes whose rate is shown. A quantity has none."""
        return [self.classes[at] for at in self.segmentation.focus]

    @property
    def held_out_tau(self) -> float:
        """The tau to expect on new rows. If `of` was given, it is for those classes or not."""
        return self._parts.held_out.tau

    @property
    def held_out_tau_se(self) -> float:
        """The standard error of `held_out_tau`."""
        return self._parts.held_out.standard_error

    @property
    def leaks(self) -> list[Hashable]:
        """The rules' columns that give the target away, as `select` would find them."""
        return list(self._leak_kinds)

    def assign(self, data: Any) -> Any:
        """Each row's segment, as a NumPy array, or a Dask series for Dask."""
        model = self.predicting
        return model.each_row(data, lambda bins, _: model.places(bins) + 1, "segment")

    def scored(self, bins: Codes) -> list[tuple[str, pl.Series]]:
        """`segment` and then the predictions, for rows of bins' numbers."""
        import polars as pl

        return [("segment", pl.Series(self.predicting.places(bins) + 1)), *super().scored(bins)]

    def to_sql(self, table: str, *, dialect: str = "duckdb", bins: bool = False) -> str:
        """A query for the table's columns and `segment`, which is one CASE.

        With `bins`, it also gives the bin of each column that the rules use.
        """
        from catsieve.model.sql.segments import segments_query

        return segments_query(self.segmentation, table, dialect, bins)

    def to_frame(self) -> pl.DataFrame:
        """A row for each segment: its rule, its size, and its rate or mean."""
        import polars as pl

        return pl.DataFrame(self._table())

    def to_dict(self) -> dict[str, Any]:
        table = self._table()
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        return {**super().to_dict(), "segments": json_ready(rows)}

    def describe(self) -> Document:
        return segments_document(self._record())

    def _attributes(self) -> Iterable[str]:
        return (
            *("target", "kind", "classes", "of", "features", "held_out_tau", "held_out_tau_se"),
            *("leaks", "set_aside", "notes"),
        )

    def _table(self) -> dict[str, Any]:
        found = self.segmentation
        index, cases = index_and_cases(found)
        return {
            "segment": np.arange(1, len(self) + 1),
            "rule": self.rules,
            "rows": found.rows,
            "share": found.shares,
            "rate" if self.classes else "mean": found.rates,
            "low": found.intervals[:, 0],
            "high": found.intervals[:, 1],
            "index": index,
            "cumulative_share": cases,
            **{
                f"p_{name}": shares
                for name, shares in zip(class_names(self.classes), found.means.T, strict=False)
            },
            "condition": list(exact_conditions(found)),
        }

    def _standard(self) -> Standard:
        found = self.segmentation
        bands = score_bands(found.means, found.shares * found.rows.sum())
        return Standard(
            found.class_shares, found.yardstick, bands, found.bins.titles, self._promise
        )

    def _promise(self) -> Promise:
        found = self.segmentation
        focus = found.focus[0] if found.focus else 0
        return Promise(self._parts.held_out, found.matrix, focus, sought_words(found))

    @cached_property
    def _leak_kinds(self) -> dict[Hashable, LeakKind]:
        if isinstance(parts := self._parts, CheckedSegments):
            return parts.leaks
        if not (used := {*self.features}):
            return {}
        others = tuple(at for at, name in enumerate(parts.counter.schema.names) if name not in used)
        settings = Settings(_LEAK_COLUMNS, barred=others)
        return Training(parts.searched, settings, parts.seed, []).findings.leak_kinds

    def _record(self) -> CheckedSegments:
        return CheckedSegments(self.segmentation, self._parts.held_out, self._leak_kinds)


@takes_options
def segments(data: Any, target: Any, **options: Unpack[SegmentsOptions]) -> Segments:
    """Split all rows into a few groups that differ in a target, each given by a short rule.

    A split is made only if it beats chance, allowing for all the columns and cuts tried.

    Args:
        data: A path or a table.
        target: A name, a list of names read jointly, or a value for each row. It may be classes,
            ordered classes or a quantity.
    """
    check_target(target)
    max_segments, of = options["max_segments"], options["of"]
    if max_segments is None or max_segments > MOST_SEGMENTS:
        raise OptionError(
            f"max_segments must be from 2 to {MOST_SEGMENTS}, not {max_segments}. For a finer "
            "prediction, use select."
        )
    times = time_names(options["time"])
    logger.info("Reading the table")
    request = Request(
        target=target,
        required=times,
        quantities=True,
        finds_groups=True,
        exact_up_to=_EXACT_VALUES,
        round_cuts=True,
        borrow=False,
        **of_table(options),
    )
    counter = open_counter(data, request)
    schema = counter.schema
    wanted = [] if of is None else _places(of, schema)
    search = Segmenting(counter, max_segments, wanted, options["seed"], table_notes(schema))
    time = next(iter(time_columns(schema, times)), None)
    return Segments(replace(search, time=time, checks_dates=options["time"] is None))


def _places(of: Any, schema: Schema) -> list[int]:
    """The places of the classes that `of` names, as they are or as they are typed."""
    if schema.kind == "quantity":
        raise OptionError(
            f"of needs classes, but {listed(schema.target)} was taken for a quantity. "
            "If its values are classes, list it in nominal."
        )
    classes = schema.classes
    known = {text(one): at for text in (spelling, label_text) for at, one in enumerate(classes)}
    known |= {one: at for at, one in enumerate(classes)}
    is_one = (
        isinstance(of, str)
        or not isinstance(of, Iterable)
        or (isinstance(of, tuple) and of in known)
    )
    places = set()
    for label in [of] if is_one else of:
        place = (
            known.get(label, known.get(spelling(label))) if isinstance(label, Hashable) else None
        )
        if place is None:
            raise OptionError(f"of={label!r} is not a class. The classes are {listed(classes)}.")
        places.add(place)
    if not 0 < len(places) < len(classes):
        raise OptionError(f"of must name some of the classes, but not all: {listed(classes)}.")
    return sorted(places)
