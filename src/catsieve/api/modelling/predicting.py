"""A predictor applied to new rows, wherever they are."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.modelling.partitions import map_partitions
from catsieve.api.wording import counted, label_text, listed
from catsieve.arrays import Array, Codes, Flags, objects
from catsieve.binning.rules import Cuts
from catsieve.errors import DateRangeWarning, OptionError, UnseenLevelWarning
from catsieve.inputs.batches import Batches
from catsieve.inputs.lazy import DaskBatches
from catsieve.model.attribution import contributions
from catsieve.model.bins import Bins, assign, open_new
from catsieve.model.predictor import Predictor, distinct_rows, likeliest, softmax

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Predicting:
    """All that scoring rows needs, and so all that travels to a cluster's workers."""

    bins: Bins
    predictor: Predictor
    dates: Mapping[Hashable, tuple[float, float]]

    @property
    def features(self) -> list[Hashable]:
        return list(self.bins.columns)

    def open(self, data: Any) -> Batches:
        """New rows, read as the fitted ones were."""
        return open_new(data, self.bins.columns)

    def probabilities(self, data: Any) -> Any:
        """The probability of each class for each row."""
        self._need_classes("predict_proba")
        table = self.open(data)
        if not isinstance(table, DaskBatches):
            return self.predictor.means(self._checked_bins(table))
        import pandas as pd

        return map_partitions(
            table, self.features, lambda part, _: pd.DataFrame(self.probabilities(part))
        ).to_dask_array()

    def predictions(self, data: Any, seeds: list[int] | None) -> Any:
        """Each row's expected value or likeliest class or, given seeds, a draw of its class."""
        if seeds:
            self._need_classes("A proportional draw")
        table = self.open(data)
        if not isinstance(table, DaskBatches):
            bins = self._checked_bins(table)
            if self.predictor.bounds:
                return self.predictor.means(bins)[:, 0]
            return self._class_array().take(self._places(bins, seeds))
        import pandas as pd

        def predict(part: Any, number: int) -> Any:
            values = self.predictions(part, seeds and [*seeds, number])
            return pd.Series(values, part.index, values.dtype, "prediction")

        return map_partitions(table, self.features, predict)

    def explain(self, data: Any, of: Any) -> pl.DataFrame:
        """What each column adds to a quantity or to the probability of a class, row by row."""
        import polars as pl

        classes = self.bins.classes
        if of is not None and of not in classes:
            self._need_classes("of")
            raise OptionError(f"of={of!r} is not a class. The classes are {listed(classes)}.")
        bins, rows = distinct_rows(self._checked_bins(self.open(data).collect(self.features)))
        if of is None and len(classes) > 2:
            klass = self._places(bins, None)
        else:
            klass = np.full(len(bins), int(bool(classes)) if of is None else classes.index(of))
        parts = contributions(self.predictor, bins, klass)[rows]
        labels = pl.Series(list(map(label_text, classes)))
        return pl.DataFrame(
            {
                **({"(class)": labels.gather(klass[rows])} if classes else {}),
                "(base)": self.predictor.link(self.predictor.intercept)[klass[rows]],
                **dict(zip(map(label_text, self.features), parts.T, strict=True)),
            }
        )

    def bins_of(self, table: Batches) -> Codes:
        """The number of each row's bin in each chosen column."""
        bins = list(assign(table, self.bins.columns).values())
        return np.stack(bins).T if bins else np.empty((table.rows, 0), np.uint8)

    def is_unseen(self, bins: Codes) -> Flags:
        """Which of these bins held no row in fitting."""
        flags = [one.is_unseen(bins[:, at]) for at, one in enumerate(self.bins.columns.values())]
        return np.stack(flags).T if flags else np.empty(bins.shape, bool)

    def _checked_bins(self, table: Batches) -> Codes:
        bins = self.bins_of(table)
        if (unseen := self.is_unseen(bins)).any():
            names = [self.features[at] for at in np.flatnonzero(unseen.any(0))]
            message = (
                f"{counted(int(unseen.any(1).sum()), 'row')} had a value of {listed(names)} that "
                "fitting never saw. Such a value counts as its column's average."
            )
            warnings.warn(message, UnseenLevelWarning, stacklevel=4)
        for name, rows in self.outside_dates(table).items():
            message = (
                f"{counted(rows, 'row')} had a {label_text(name)} outside the dates of fitting. "
                "Such a date counts as the nearest one, and the figures for new rows may not hold."
            )
            warnings.warn(message, DateRangeWarning, stacklevel=4)
        return bins

    def outside_dates(self, table: Batches) -> dict[Hashable, int]:
        """For each chosen date, the rows before or after all the fitted ones, if there are any."""
        ends = {
            name: replace(one, rule=replace(one.rule, edges=(np.nextafter(low, -np.inf), high)))
            for name, one in self.bins.columns.items()
            if name in self.dates and isinstance(one.rule, Cuts)
            for low, high in [self.dates[name]]
        }
        parts = assign(table, ends) if ends else {}
        rows = {name: int(np.isin(part, [0, 2]).sum()) for name, part in parts.items()}
        return {name: count for name, count in rows.items() if count}

    def _need_classes(self, asked: str) -> None:
        if not self.bins.classes:
            raise OptionError(
                f"{asked} needs classes, but {listed(self.bins.target)} was taken for a quantity, "
                "whose expected value predict gives. To fit it as classes, list it in nominal."
            )

    def _places(self, bins: Codes, seeds: list[int] | None) -> Array:
        """The place of each row's class, without ever holding all rows' probabilities."""
        predictor = self.predictor
        if seeds is None:
            bins, rows = distinct_rows(bins)
            runs = (softmax(predictor.sums(bins[run])) for run in predictor.batches(bins))
            return np.concatenate(list(map(likeliest, runs)))[rows]
        draws = np.random.default_rng(seeds).random((len(bins), 1))
        drawn = [
            (predictor.means(bins[run])[:, :-1].cumsum(1) <= draws[run]).sum(1)
            for run in predictor.batches(bins)
        ]
        return np.concatenate(drawn)

    def _class_array(self) -> Array:
        classes = self.bins.classes
        kinds = {type(label) for label in classes}
        if kinds in ({date}, {datetime}) and not getattr(classes[0], "tzinfo", None):
            return np.array(classes, "datetime64")
        return np.array(classes) if kinds in ({int}, {float}, {bool}) else objects(classes)
