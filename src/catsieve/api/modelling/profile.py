"""The answer to `select`: a few binned columns, and a predictor on them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import asdict, fields, replace
from functools import cached_property
from itertools import chain
from math import isfinite
from typing import TYPE_CHECKING

import numpy as np

from catsieve.api.measuring.association import Association
from catsieve.api.modelling.evaluation import Standard
from catsieve.api.modelling.forecast import Forecast
from catsieve.api.modelling.model import Model
from catsieve.api.modelling.rows.predicting import ByTables
from catsieve.coding.columns.codes import Ordered
from catsieve.coding.target import label_text
from catsieve.model.predictor import Predictor
from catsieve.model.record import Findings, Parts, Record, Step, leading_steps
from catsieve.model.segments import Segmentation
from catsieve.report.document import Document
from catsieve.report.wording.modelling.evaluation import Promise
from catsieve.report.wording.modelling.profile import profile_document
from catsieve.segmenting.training import Segmenting
from catsieve.selection.training import Training

if TYPE_CHECKING:
    import polars as pl

_SEGMENTS_SHOWN = 6
_MIDDLE = np.array([0.1, 0.9])


class Profile(Findings, Model):
    """The few columns that explain a target.

    `features`, `stop_reason`, `alternatives`, `leaks`, `roles` and `set_aside` are known at once.
    The bins and the predictor are finished on first use, and so are the figures for new rows,
    which repeat the search. Until it is saved or pickled, a profile keeps its coded rows for that.
    """

    def __init__(self, parts: Parts) -> None:
        super().__init__(
            **{one.name: getattr(parts.findings, one.name) for one in fields(Findings)}
        )
        self._parts = parts

    @property
    def predicting(self) -> ByTables:
        return ByTables(self._parts.bins, self.dates, self.predictor)

    @property
    def predictor(self) -> Predictor:
        """The map from bins to probabilities."""
        return self._parts.predictor

    @property
    def tau(self) -> float:
        """Tau on the training rows, which flatters. See `held_out_tau`."""
        return self._parts.fitted.tau

    @property
    def importance(self) -> dict[Hashable, float]:
        """Each column's share of how far predictions move, whatever the order of entry."""
        return dict(zip(self.features, self._parts.fitted.importance.tolist(), strict=True))

    @property
    def interactions(self) -> list[tuple[Hashable, ...]]:
        """The sets of columns that have a table together."""
        sets = (sorted(term.features) for term in self.predictor.terms if len(term.features) > 1)
        return list(dict.fromkeys(tuple(self.features[at] for at in some) for some in sets))

    @property
    def steps(self) -> list[Step]:
        """The chosen columns in order, with what each adds on new rows."""
        return self._parts.checked.steps

    @property
    def leading_features(self) -> list[Hashable]:
        """The first columns, as few as give nine tenths of the whole on new rows."""
        return self.features[: leading_steps(self.steps)]

    @property
    def held_out_tau(self) -> float | None:
        """The tau to expect on new rows, from repeating the whole search without some rows."""
        return self._held_out("tau")

    @property
    def held_out_tau_se(self) -> float | None:
        """The standard error of `held_out_tau`."""
        return self._held_out("standard_error")

    @property
    def held_out_auc(self) -> float | None:
        """With two classes, the area under the ROC curve to expect on new rows."""
        return self._held_out("auc")

    @property
    def held_out_tau_without_leaks(self) -> float | None:
        """If any of `leaks` was chosen, the tau to expect from a search without them."""
        return self._held_out("tau_without_leaks")

    @cached_property
    def association(self) -> Forecast | Association | None:
        """The classes' matrix and vector on new rows; from version 1 files, on training rows."""
        if self.kind == "quantity":
            return None
        held_out, table = self._parts.checked.held_out, self._parts.checked.cross_table
        if table:
            by = self.features[: table.counts.keys.shape[1]]
            return Association(**vars(table), classes=self.classes, target=self.target, by=by)
        assert held_out is not None
        assert held_out.vector is not None
        assert held_out.matrix is not None
        figures = held_out.tau, self.class_shares, held_out.vector, held_out.matrix
        return Forecast(self.target, self.features, self.classes, *figures)

    def to_sql(self, table: str, *, dialect: str = "duckdb", bins: bool = False) -> str:
        """A query for the table's columns, `prediction` and each class's probability.

        With `bins`, it also gives each chosen column's bin.
        """
        from catsieve.model.sql import prediction_query

        columns, taken = self.binning.columns, [*self.roles, *self.target]
        return prediction_query(
            columns, self.predictor, self.classes, table, dialect, bins, taken=taken
        )

    def to_frame(self) -> pl.DataFrame:
        """The steps, with each column's importance."""
        import polars as pl

        figures = dict.fromkeys(["gain", "tau", "importance", "chosen_in", "p_value"], float)
        rows = [
            asdict(step) | {"column": label_text(step.column), "importance": share}
            for step, share in zip(self.steps, self.importance.values(), strict=True)
        ]
        return pl.DataFrame(rows, schema={"column": str, **figures, "passed_guard": bool})

    def describe(self) -> Document:
        return profile_document(self._record(), self.association, self.interactions)

    def _attributes(self) -> Iterable[str]:
        return (
            *("target", "features", "held_out_tau", "held_out_tau_se", "held_out_auc", "tau"),
            *("classes", "steps", "importance", "leading_features", "interactions", "stop_reason"),
            *("binning", "association", "alternatives", "leaks", "set_aside", "roles", "unpaired"),
            *("kind", "held_out_tau_without_leaks", "notes"),
        )

    def _held_out(self, figure: str) -> float | None:
        return getattr(self._parts.checked.held_out, figure, None)

    def _standard(self) -> Standard:
        bands = self._parts.fitted.score_bands
        return Standard(self.class_shares, self.yardstick, bands, self._titles, self._promise)

    def _promise(self) -> Promise:
        matrix = self.association.matrix if self.association else np.empty((0, 0))
        return Promise(self._parts.checked.held_out, matrix, self._focus())

    def _focus(self) -> int:
        return int(self.class_shares.argmin())

    @cached_property
    def _segments(self) -> Segmentation | None:
        if not isinstance(self._parts, Training):
            return self._parts.segments if isinstance(self._parts, Record) else None
        counter, columns = self._parts.counter, self._parts.outcome.columns
        return Segmenting(counter, _SEGMENTS_SHOWN, columns=columns).segmentation

    def _record(self) -> Record:
        parts = self._parts
        findings = replace(parts.findings, titles=self._titles)
        return Record(findings, parts.fitted, parts.checked, self._segments, self._spreads)

    @cached_property
    def _spreads(self) -> dict[Hashable, float]:
        if not isinstance(self._parts, Training):
            return self._parts.spreads if isinstance(self._parts, Record) else {}
        counter, spreads = self._parts.counter, {}
        for name, column in zip(self.features, self._parts.outcome.columns, strict=True):
            if isinstance(coding := counter.schema.codings[column], Ordered):
                table, scale = counter.count(counter.root, counter.view(column)), coding.in_order
                below = np.bincount(table.level, table.weight, coding.size)[scale].cumsum()
                if below.any():
                    low, high = coding.high[scale][below.searchsorted(below[-1] * _MIDDLE)].tolist()
                    spreads[name] = high - low
        return {name: spread for name, spread in spreads.items() if isfinite(spread)}

    @property
    def _titles(self) -> dict[Hashable, str]:
        """A survey file's wording for every column that a report may name."""
        if isinstance(self._parts, Training):
            rivals = chain.from_iterable(self.alternatives.values())
            return self._parts.counter.schema.titles_of([*self.features, *self.leaks, *rivals])
        return self.titles
