"""What every model can do: predict, explain, be evaluated, be saved and become SQL."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from catsieve.api.arguments import check_choice
from catsieve.api.modelling.discretization import Discretization
from catsieve.api.modelling.evaluation import Evaluation, Standard, evaluate
from catsieve.api.modelling.rows.predicting import Predicting
from catsieve.api.modelling.rows.tallies import Period
from catsieve.api.result import Result
from catsieve.arrays import Codes
from catsieve.coding.request import Request
from catsieve.coding.target import label_text
from catsieve.errors import OptionError
from catsieve.model.predictor import distinct_rows, likeliest
from catsieve.model.record import Record
from catsieve.model.segments import CheckedSegments
from catsieve.report.wording.words import listed

if TYPE_CHECKING:
    import polars as pl


class Model(Result):
    """The base of profiles, scorecards and segments. A subclass is made from its `_record`."""

    @property
    @abstractmethod
    def predicting(self) -> Predicting:
        """The part of the model that scores rows."""

    @abstractmethod
    def to_sql(self, table: str, *, dialect: str = "duckdb", bins: bool = False) -> str:
        """A query for the table's columns, the model's own and, with `bins`, each column's bin."""

    @abstractmethod
    def _standard(self) -> Standard:
        """What `evaluate` holds new rows against."""

    @abstractmethod
    def _record(self) -> Record | CheckedSegments:
        """All that the model knows, without its coded rows."""

    @cached_property
    def binning(self) -> Discretization:
        """The bins of the columns that the model uses."""
        return Discretization(**vars(self.predicting.bins))

    @property
    def target(self) -> list[Hashable]:
        """The names of the target's columns."""
        return self.binning.target

    @property
    def classes(self) -> list[Any]:
        """The target's classes, in the order of probabilities. A quantity has none."""
        return self.binning.classes

    def predict_proba(self, data: Any) -> Any:
        """The probability of each class for each row: a NumPy array, or a Dask one for Dask.

        A warning counts the rows with a level that fitting never saw. In a profile it counts as
        its column's average, and in segments it goes the way that most rows went.
        """
        model = self.predicting
        model.need_classes("predict_proba")
        return model.each_row(data, lambda bins, _: model.means(bins))

    def predict(
        self, data: Any, *, method: Literal["likely", "proportional"] = "likely", seed: int = 0
    ) -> Any:
        """The most likely class of each row or, as in the paper, a draw from its probabilities.

        A quantity gets its expected value. The answer is a NumPy array, or a Dask series for Dask.
        """
        check_choice("method", method, ("likely", "proportional"))
        model = self.predicting
        if method == "likely":
            return model.each_row(data, lambda bins, _: model.predictions(bins), "prediction")
        model.need_classes("A proportional draw")
        return model.each_row(data, lambda bins, at: model.draws(bins, [seed, at]), "prediction")

    def explain(self, data: Any, *, of: Any = None) -> pl.DataFrame:
        """What each column adds to each row's probability of the class `of`.

        By default that is the second of two classes, or else each row's most likely one. The frame
        has `(class)`, `(base)` and the columns, and a row's numbers add up to its probability.
        For a quantity it has no class, and they add up to the expected value.
        """
        import polars as pl

        model, classes = self.predicting, self.classes
        if of is not None and of not in classes:
            model.need_classes("of")
            raise OptionError(f"of={of!r} is not a class. The classes are {listed(classes)}.")
        bins, rows = distinct_rows(model.checked_bins(model.open(data).collect(model.features)))
        if of is None and len(classes) > 2:
            klass = model.likeliest(bins)
        else:
            klass = np.full(len(bins), int(bool(classes)) if of is None else classes.index(of))
        base, parts = model.contributions(bins, klass)
        labels = pl.Series(list(map(label_text, classes)))
        return pl.DataFrame(
            {
                **({"(class)": labels.gather(klass[rows])} if classes else {}),
                "(base)": base[klass[rows]],
                **dict(zip(map(label_text, model.features), parts[rows].T, strict=True)),
            }
        )

    def evaluate(
        self,
        data: Any,
        target: Any = None,
        *,
        by: Any = None,
        period: Period | None = None,
        weights: Any = None,
        counts: Any = None,
    ) -> Evaluation:
        """Check that the model still holds on new rows: overall, and `by` a column.

        The target defaults to its own. If the rows lack it, only their stability is checked.
        Dates in `by` are gathered by `period`: "day", "week", "month" (the default), "quarter"
        or "year".
        """
        request = Request(target=target, weights=weights, counts=counts)
        return evaluate(self.predicting, self._standard(), data, request, by, period)

    def scored(self, bins: Codes) -> list[tuple[str, pl.Series]]:
        """The columns that `catsieve apply` adds to rows of bins' numbers, each with its name."""
        import polars as pl

        means, classes = self.predicting.means(bins), self.classes
        if not classes:
            return [("prediction", pl.Series(means[:, 0]))]
        texts = list(map(label_text, classes))
        is_plain = set(map(type, classes)) in ({int}, {float}, {bool})
        return [
            ("prediction", pl.Series(classes if is_plain else texts).gather(likeliest(means))),
            *((f"p_{text}", pl.Series(one)) for text, one in zip(texts, means.T, strict=True)),
        ]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `catsieve.load`. It holds no rows."""
        from catsieve.model.saved.file import write_model

        write_model(self._record(), path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._record(),)
