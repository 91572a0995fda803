"""`scorecard`: a profile without interactions, in whole points."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from catsieve.api.arguments import takes_options
from catsieve.api.modelling.by_hand import classes_of, need_two_classes
from catsieve.api.modelling.profile import Profile
from catsieve.api.modelling.rows.partitions import in_blocks
from catsieve.api.modelling.selection import Asked
from catsieve.api.options import ScorecardOptions
from catsieve.api.result import json_ready
from catsieve.arrays import Codes, Ints
from catsieve.coding.target import label_text
from catsieve.errors import DataError, OptionError
from catsieve.model.points import LARGEST_SCALE, REASONS, Scaling, main_reasons
from catsieve.report.document import Document
from catsieve.report.wording.modelling.scorecard import points_table, scorecard_document
from catsieve.report.wording.words import listed
from catsieve.shaping.constraints import Card

if TYPE_CHECKING:
    import polars as pl


class Scorecard(Profile):
    """Whole points for each bin of a few columns. A higher score makes the event less likely.

    It is also a `Profile`, whose probabilities and held-out figures are those of the points.
    """

    scaling: Scaling

    @property
    def event(self) -> Any:
        """The class that a low score warns of."""
        return self.classes[self.scaling.event]

    @cached_property
    def points(self) -> dict[Hashable, Ints]:
        """Each column's points by bin. The last two are for missing values and, at the column's
        average, unseen ones."""
        sizes = [len(one.counts) for one in self.binning.columns.values()]
        return dict(zip(self.features, self.scaling.by_bin(self.predictor, sizes), strict=True))

    def score(self, data: Any) -> Any:
        """The sum of each row's points: a NumPy array, or a Dask series for Dask."""
        points_of = self._points_of
        return self.predicting.each_row(
            data, lambda bins, _: in_blocks(lambda some: points_of(some).sum(1), bins), "score"
        )

    def reasons(self, data: Any) -> pl.DataFrame:
        """Each row's points by column, its `score`, and `reason_1` to `reason_4`.

        Those are the columns in which it falls furthest below the average points, and then null.
        """
        import polars as pl

        table = self.predicting.open(data).collect(self.features)
        return pl.DataFrame(dict(self.scored(self.predicting.checked_bins(table))))

    def scored(self, bins: Codes) -> list[tuple[str, pl.Series]]:
        """The columns of `reasons`, for rows of bins' numbers."""
        import polars as pl

        points, names = in_blocks(self._points_of, bins), list(map(label_text, self.features))
        averages = np.array([one[-1] for one in self.points.values()])
        reasons = in_blocks(
            lambda some: main_reasons(averages - self._points_of(some), REASONS), bins
        )
        texts = pl.Series([*names, None])
        return [
            *(
                (f"{name}_points", pl.Series(one))
                for name, one in zip(names, points.T, strict=True)
            ),
            ("score", pl.Series(points.sum(1))),
            *((f"reason_{at}", texts.gather(one)) for at, one in enumerate(reasons.T, 1)),
        ]

    def to_sql(self, table: str, *, dialect: str = "duckdb", bins: bool = False) -> str:
        """A query for the table's columns and those of `reasons`; with `bins`, also the bins."""
        from catsieve.model.sql.scorecards import scorecard_query

        columns, taken = self.binning.columns, [*self.roles, *self.target]
        return scorecard_query(columns, self.points, self.scaling, table, dialect, bins, taken)

    def to_frame(self) -> pl.DataFrame:
        """A row for each bin, with its points, and its rows and events in fitting."""
        import polars as pl

        return pl.concat(
            pl.DataFrame(self._table(name)).select(
                pl.lit(label_text(name)).alias("column"), pl.all()
            )
            for name in self.features
        )

    def to_dict(self) -> dict[str, Any]:
        tables = {name: self._table(name) for name in self.features}
        return {**super().to_dict(), "table": json_ready(tables)}

    def describe(self) -> Document:
        return scorecard_document(super().describe(), self._record(), self.scaling, self.points)

    def _attributes(self) -> Iterable[str]:
        return (*super()._attributes(), "event", "scaling")

    def _table(self, name: Hashable) -> dict[str, Any]:
        return points_table(self.binning.columns[name], self.points[name], self.scaling.event)

    @property
    def _points_of(self) -> Callable[[Codes], Ints]:
        """From rows of bins to their points by column. It does not refer to the coded rows."""
        points = list(self.points.values())
        return lambda bins: np.stack([own.take(bins[:, at]) for at, own in enumerate(points)]).T

    def _focus(self) -> int:
        return self.scaling.event


@takes_options
def scorecard(data: Any, target: Any, **options: Unpack[ScorecardOptions]) -> Scorecard:
    """Choose a few columns, bin them, and give each bin whole points.

    Args:
        data: A path or a table.
        target: A name, or a value for each row. It must have two classes.
    """
    event, monotone, min_events = options["event"], options["monotone"], options["min_events"]
    scale = _checked_scale(options["pdo"], options["base"])
    training = Asked(options, monotone or None, event).training(data, target, round_cuts=True)
    schema, settings = training.counter.schema, training.settings
    need_two_classes("A scorecard", schema.target, classes_of(schema))
    if event is None:
        choices = " or ".join(map(repr, schema.classes))
        raise OptionError(f"Give as event the class that a low score should warn of: {choices}.")
    scaling = Scaling(settings.shaping.event, *scale)
    card = Card(scaling, options["max_bins"], min_events, is_monotone=monotone is not False)
    settings = replace(
        settings, pair_columns=0, interactions=False, shaping=replace(settings.shaping, card=card)
    )
    found = Scorecard(replace(training, settings=settings))
    if not found.features:
        raise DataError(
            f"No column earns points for {listed(schema.target)}: none beats chance, in the "
            f"direction asked and in bins of at least {min_events} events. "
            "Use more rows, or lower min_events, or name some columns in keep."
        )
    return found


def _checked_scale(pdo: Any, base: Any) -> tuple[float, float, float]:
    """The points that double the odds, the base score, and the odds there."""

    def is_number(value: Any) -> bool:
        return isinstance(value, Real) and isfinite(value) and abs(float(value)) <= LARGEST_SCALE

    if not (is_number(pdo) and pdo >= 1):
        raise OptionError(f"pdo must be from 1 to a million points, not {pdo!r}.")
    is_pair = isinstance(base, tuple | list) and len(base) == 2 and all(map(is_number, base))
    if not (is_pair and base[1] > 0):
        raise OptionError(
            f"base must be a score and odds above 0, such as (600, 50), not {base!r}."
        )
    return float(pdo), float(base[0]), float(base[1])
