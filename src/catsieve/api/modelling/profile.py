"""The answer to `select`: a few binned columns, and a predictor on them."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from catsieve.api.arguments import check_choice
from catsieve.api.measuring.association import Association
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.evaluation import Evaluation, evaluate
from catsieve.api.modelling.partitions import map_partitions
from catsieve.api.modelling.profile_document import profile_document
from catsieve.api.modelling.training import Training
from catsieve.api.result import Result
from catsieve.api.wording import counted, label_text, listed
from catsieve.arrays import Array, Codes, Flags, Floats, objects
from catsieve.coding.request import Request
from catsieve.errors import UnseenLevelWarning
from catsieve.inputs.batches import Batches
from catsieve.inputs.lazy import DaskBatches
from catsieve.model.bins import assign, open_new
from catsieve.model.predictor import TIE, Predictor
from catsieve.report.document import Document

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Step:
    """One chosen column.

    Attributes:
        column: Its name.
        gain: What it adds to tau after the columns before it, on the training rows. For a column
            added only to reach `k`, it is the chance-corrected pairwise score instead.
        tau: The tau of the columns so far, on the training rows.
        cells: The combinations of their bins that occur.
        p_value: From when it entered, allowing for every column and binning that was tried.
        passed_guard: Whether it beat chance. Columns from `k` and `keep` need not have.
        partner: The column that it entered with, if the two matter only together.
    """

    column: Hashable
    gain: float
    tau: float | None
    cells: int | None
    p_value: float | None
    passed_guard: bool
    partner: Hashable | None = None


@dataclass(eq=False, repr=False)
class Profile(Result):
    """The few columns that explain a target.

    Attributes:
        steps: The chosen columns in order, with what each adds.
        stop_reason: Why the search stopped.
        binning: The chosen columns' bins.
        association: What their cells say of the target, on the training rows.
        roles: Each column's role: "nominal", "numeric" or "set aside".
        set_aside: The columns that were not tried, with the reason.
        alternatives: For a chosen column, others that would serve nearly as well in its place,
            each with the share of its worth that they have.
        leaks: Columns that all but determine the target, each with its tau.
        unpaired: Columns whose pairs were not tried, because the table is too wide.
        titles: The chosen columns' labels in a survey file.
        notes: What to know about the rows.
        class_scales: The factor on each class's errors in tau, from the class weights.
    """

    steps: list[Step]
    stop_reason: str
    binning: Discretization
    association: Association
    roles: dict[Hashable, str]
    set_aside: dict[Hashable, str]
    alternatives: dict[Hashable, dict[Hashable, float]]
    leaks: dict[Hashable, float]
    unpaired: list[Hashable]
    titles: dict[Hashable, str]
    notes: list[str]
    class_shares: Floats
    class_scales: Floats
    # The coded rows stay only so that the two costly things below can wait until they are needed.
    _training: Training | None = field(default=None, kw_only=True)
    _predictor: Predictor | None = field(default=None, kw_only=True)
    _held_out: tuple[float, float] | None = field(default=None, kw_only=True)

    @property
    def features(self) -> list[Hashable]:
        """The chosen columns, in the order chosen."""
        return [step.column for step in self.steps]

    @property
    def target(self) -> list[Hashable]:
        """The names of the target's columns."""
        return self.binning.target

    @property
    def classes(self) -> list[Any]:
        """The target's classes, sorted. Probabilities come in this order."""
        return self.binning.classes

    @property
    def tau(self) -> float:
        """Tau on the training rows, which flatters. See `held_out_tau`."""
        return self.association.tau

    @property
    def held_out_tau(self) -> float | None:
        """The tau to expect on new rows, from repeating the whole search without some rows.

        It is computed on first use. A saved or pickled profile has it only if it was by then.
        """
        if self._held_out is None and self._training is not None:
            self._held_out = self._training.held_out()
        return None if self._held_out is None else self._held_out[0]

    @property
    def held_out_tau_se(self) -> float | None:
        """The standard error of `held_out_tau`."""
        return None if self.held_out_tau is None or not self._held_out else self._held_out[1]

    @property
    def predictor(self) -> Predictor:
        """The map from bins to probabilities. It is fitted on first use."""
        if self._predictor is None:
            assert self._training is not None
            self._predictor = self._training.predictor()
        return self._predictor

    def predict_proba(self, data: Any) -> Any:
        """The probability of each class for each row: a NumPy array, or a Dask one for Dask.

        A level that fitting never saw counts as its column's average, with a warning that says
        how many rows hold one.
        """
        table = open_new(data, self.binning.columns)
        if isinstance(table, DaskBatches):
            import pandas as pd

            return map_partitions(
                table, self.features, lambda part, _: pd.DataFrame(self.predict_proba(part))
            ).to_dask_array()
        bins = self.bins_of(table)
        unseen = self.is_unseen(bins)
        if unseen.any():
            names = [self.features[at] for at in np.flatnonzero(unseen.any(0))]
            rows = counted(int(unseen.any(1).sum()), "row")
            message = (
                f"{rows} had a value of {listed(names)} that fitting never saw. "
                "Such a value counts as its column's average."
            )
            warnings.warn(message, UnseenLevelWarning, stacklevel=2)
        return self.predictor.probabilities(bins)

    def predict(
        self, data: Any, *, method: Literal["likely", "proportional"] = "likely", seed: int = 0
    ) -> Any:
        """The most likely class of each row or, as in the paper, a draw from its probabilities.

        The answer is a NumPy array or, for a Dask table, a Dask series.
        """
        check_choice("method", method, ("likely", "proportional"))
        table = open_new(data, self.binning.columns)
        if not isinstance(table, DaskBatches):
            return self._predict(table, method, [seed])
        import pandas as pd

        def predict(part: Any, number: int) -> Any:
            classes = self._predict(part, method, [seed, number])
            return pd.Series(classes, part.index, classes.dtype, "prediction")

        return map_partitions(table, self.features, predict)

    def _predict(self, data: Any, method: str, seeds: list[int]) -> Array:
        probabilities: Floats = self.predict_proba(data)
        if method == "likely":
            return self.most_likely(probabilities)
        draws = np.random.default_rng(seeds).random((len(probabilities), 1))
        drawn: Array = (probabilities[:, :-1].cumsum(1) <= draws).sum(1)
        return self._class_array()[drawn]

    def most_likely(self, probabilities: Floats) -> Array:
        """The class of largest probability in each row."""
        return self._class_array().take(self.likeliest(probabilities))

    @staticmethod
    def likeliest(probabilities: Floats) -> Array:
        """The place of each row's largest probability. Ties, up to rounding, go to the first."""
        places: Array = (probabilities >= probabilities.max(1, keepdims=True) - TIE).argmax(1)
        return places

    def evaluate(
        self, data: Any, target: Any = None, *, weights: Any = None, counts: Any = None
    ) -> Evaluation:
        """Score the profile on rows whose classes are known. The target defaults to its own."""
        request = Request(
            target=self.target if target is None else target, weights=weights, counts=counts
        )
        table = open_new(data, self.binning.columns)
        frame = table.collect([*self.features, *request.sources(table).columns])
        return evaluate(self, frame, request)

    def bins_of(self, table: Batches) -> Codes:
        """The number of each row's bin in each chosen column."""
        bins = list(assign(table, self.binning.columns).values())
        return np.column_stack(bins) if bins else np.empty((table.rows, 0), np.uint8)

    def is_unseen(self, bins: Codes) -> Flags:
        """Which of these bins held no row in fitting."""
        columns = self.binning.columns.values()
        flags = [one.is_unseen(bins[:, at]) for at, one in enumerate(columns)]
        return np.column_stack([np.empty((len(bins), 0), bool), *flags])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the profile as JSON, for `catsieve.load`. It holds counts, and no rows."""
        from catsieve.api.modelling.loading import save

        save(self, path)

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
        """The steps."""
        import polars as pl

        schema = {"column": str, "gain": float, "tau": float, "cells": int, "p_value": float}
        rows = [asdict(step) | {"column": label_text(step.column)} for step in self.steps]
        return pl.DataFrame(rows, schema={**schema, "passed_guard": bool})

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """A self-contained report, which starts with the held-out figure."""
        _ = self.held_out_tau
        return super().to_html(path)

    def describe(self) -> Document:
        return profile_document(self, self._held_out)

    def _attributes(self) -> Iterable[str]:
        return (
            *("target", "features", "held_out_tau", "held_out_tau_se", "tau", "classes", "steps"),
            *("stop_reason", "binning", "association", "alternatives", "leaks", "set_aside"),
            *("roles", "unpaired", "notes"),
        )

    def _class_array(self) -> Array:
        kinds = {type(label) for label in self.classes}
        if kinds in ({date}, {datetime}) and not getattr(self.classes[0], "tzinfo", None):
            return np.array(self.classes, "datetime64")
        is_plain = kinds in ({int}, {float}, {bool})
        return np.array(self.classes) if is_plain else objects(self.classes)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_predictor": self.predictor, "_training": None}
