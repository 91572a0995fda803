"""A predictor applied to new rows, wherever they are."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from catsieve.api.modelling.rows.new_rows import NewRows, in_blocks
from catsieve.api.modelling.rows.partitions import map_partitions
from catsieve.arrays import Array, Codes
from catsieve.coding.target import label_text
from catsieve.errors import OptionError
from catsieve.inputs.lazy import DaskBatches
from catsieve.model.attribution import contributions
from catsieve.model.bins import Bins
from catsieve.model.predictor import Predictor, distinct_rows, likeliest, softmax
from catsieve.report.wording.words import listed

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False)
class Predicting(NewRows):
    """All that scoring rows needs, and so all that travels to a cluster's workers."""

    bins: Bins
    predictor: Predictor
    dates: Mapping[Hashable, tuple[float, float]]

    def probabilities(self, data: Any) -> Any:
        """The probability of each class for each row."""
        self._need_classes("predict_proba")
        table = self.open(data)
        if not isinstance(table, DaskBatches):
            return self.predictor.means(self.checked_bins(table))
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
            bins = self.checked_bins(table)
            if self.predictor.bounds:
                return in_blocks(self.predictor.means, bins)[:, 0]
            classes = self._class_array()
            if seeds:
                return classes.take(self._drawn(bins, seeds))
            return in_blocks(lambda some: classes.take(self._likeliest(some)), bins)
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
        bins, rows = distinct_rows(self.checked_bins(self.open(data).collect(self.features)))
        if of is None and len(classes) > 2:
            klass = self._likeliest(bins)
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

    def _likeliest(self, bins: Codes) -> Array:
        """The place of each row's class, without ever holding all rows' probabilities."""
        predictor, (bins, rows) = self.predictor, distinct_rows(bins)
        runs = (softmax(predictor.sums(bins[run])) for run in predictor.batches(bins))
        return np.concatenate(list(map(likeliest, runs)))[rows]

    def _drawn(self, bins: Codes, seeds: list[int]) -> Array:
        """The same, for a draw from each row's probabilities."""
        predictor, draws = self.predictor, np.random.default_rng(seeds).random((len(bins), 1))
        drawn = [
            (predictor.means(bins[run])[:, :-1].cumsum(1) <= draws[run]).sum(1)
            for run in predictor.batches(bins)
        ]
        return np.concatenate(drawn)
