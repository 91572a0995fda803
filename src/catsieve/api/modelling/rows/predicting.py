"""A model applied to new rows, wherever they are, with warnings of what fitting never saw."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import Any, ClassVar

import numpy as np

from catsieve.api.modelling.rows.partitions import in_blocks, map_partitions
from catsieve.arrays import Array, Codes, Flags, Floats, Ints, objects
from catsieve.binning.rules import Cuts
from catsieve.coding.target import label_text
from catsieve.errors import DateRangeWarning, OptionError, UnseenLevelWarning
from catsieve.inputs.batches import Batches
from catsieve.inputs.lazy import DaskBatches
from catsieve.model.attribution import contributions, path_contributions
from catsieve.model.bins import Bins, assign, open_new
from catsieve.model.predictor import Predictor, distinct_rows, likeliest, short_runs, softmax
from catsieve.model.segments import Segmentation, locate
from catsieve.report.wording.words import counted, listed


@dataclass(frozen=True, eq=False)
class Predicting(ABC):
    """All that scoring rows needs, and so all that travels to a cluster's workers.

    `dates` has the span of each fitted date. A subclass says what rows of bins predict.
    """

    bins: Bins
    dates: Mapping[Hashable, tuple[float, float]]
    unseen_fate: ClassVar[str]

    @abstractmethod
    def means(self, bins: Codes) -> Floats:
        """For rows of bins, the probability of each class, or a column of expected values."""

    @abstractmethod
    def likeliest(self, bins: Codes) -> Array:
        """The place of each row's likeliest class, without holding all rows' probabilities."""

    @abstractmethod
    def contributions(self, bins: Codes, klass: Array) -> tuple[Floats, Floats]:
        """The means that rows start from, and at [row, column] what is added to `klass[row]`'s."""

    def batches(self, bins: Codes) -> Iterator[slice]:
        """Runs of rows so short that their `means` take little memory."""
        return short_runs(len(bins), len(self.bins.classes) or 1)

    def predictions(self, bins: Codes) -> Array:
        """Each row's expected value, or its likeliest class."""
        if not self.bins.classes:
            return in_blocks(self.means, bins)[:, 0]
        classes = self._class_array()
        return in_blocks(lambda some: classes.take(self.likeliest(some)), bins)

    def draws(self, bins: Codes, seeds: list[int]) -> Array:
        """For each row, a class drawn from its probabilities."""
        draws = np.random.default_rng(seeds).random((len(bins), 1))
        places = [
            (self.means(bins[run])[:, :-1].cumsum(1) <= draws[run]).sum(1)
            for run in self.batches(bins)
        ]
        return self._class_array().take(np.concatenate(places))

    def each_row(
        self, data: Any, step: Callable[[Codes, int], Array], name: str | None = None
    ) -> Any:
        """What `step(bins, the partition's number)` gives for the rows of any table.

        For Dask that is a series if it has a `name`, and else an array. `step` then travels to the
        workers, so it must not refer to a model that still holds its coded rows.
        """
        table = self.open(data)
        if not isinstance(table, DaskBatches):
            return step(self.checked_bins(table, depth=4), 0)
        import pandas as pd

        def on_partition(part: Any, number: int) -> Any:
            values = step(self.checked_bins(self.open(part)), number)
            if name is None:
                return pd.DataFrame(values)
            return pd.Series(values, part.index, values.dtype, name)

        mapped = map_partitions(table, self.features, on_partition)
        return mapped if name else mapped.to_dask_array()

    @property
    def features(self) -> list[Hashable]:
        return list(self.bins.columns)

    def open(self, data: Any) -> Batches:
        """New rows, read as the fitted ones were."""
        return open_new(data, self.bins.columns)

    def bins_of(self, table: Batches) -> Codes:
        """The number of each row's bin in each chosen column."""
        bins = list(assign(table, self.bins.columns).values())
        return np.stack(bins).T if bins else np.empty((table.rows, 0), np.uint8)

    def is_unseen(self, bins: Codes) -> Flags:
        """Which of these bins held no row in fitting."""
        flags = [one.is_unseen(bins[:, at]) for at, one in enumerate(self.bins.columns.values())]
        return np.stack(flags).T if flags else np.empty(bins.shape, bool)

    def checked_bins(self, table: Batches, depth: int = 3) -> Codes:
        """The bins, with warnings for the caller so many frames up."""
        bins = self.bins_of(table)
        if (unseen := self.is_unseen(bins)).any():
            names = [self.features[at] for at in np.flatnonzero(unseen.any(0))]
            message = (
                f"{counted(int(unseen.any(1).sum()), 'row')} had a value of {listed(names)} that "
                f"fitting never saw. Such a value {self.unseen_fate}."
            )
            warnings.warn(message, UnseenLevelWarning, stacklevel=depth)
        for name, rows in self.outside_dates(table).items():
            message = (
                f"{counted(rows, 'row')} had a date in {label_text(name)} outside the fitted ones. "
                "Such a date counts as the nearest one, and the figures for new rows may not hold."
            )
            warnings.warn(message, DateRangeWarning, stacklevel=depth)
        return bins

    def outside_dates(self, table: Batches) -> dict[Hashable, int]:
        """For each chosen date, the rows before or after all the fitted ones, if there are any."""
        ends = {
            name: replace(
                one, rule=replace(one.rule, edges=(np.nextafter(low, -np.inf), high), missing=None)
            )
            for name, one in self.bins.columns.items()
            if name in self.dates and isinstance(one.rule, Cuts)
            for low, high in [self.dates[name]]
        }
        parts = assign(table, ends) if ends else {}
        rows = {name: int(np.isin(part, [0, 2]).sum()) for name, part in parts.items()}
        return {name: count for name, count in rows.items() if count}

    def need_classes(self, asked: str) -> None:
        """Refuse what was `asked` if the target is a quantity."""
        if not self.bins.classes:
            raise OptionError(
                f"{asked} needs classes, but {listed(self.bins.target)} was taken for a quantity, "
                "whose expected value predict gives. To fit it as classes, list it in nominal."
            )

    def _class_array(self) -> Array:
        classes = self.bins.classes
        kinds = {type(label) for label in classes}
        if kinds in ({date}, {datetime}) and not getattr(classes[0], "tzinfo", None):
            return np.array(classes, "datetime64")
        return np.array(classes) if kinds in ({int}, {float}, {bool}) else objects(classes)


@dataclass(frozen=True, eq=False)
class ByTables(Predicting):
    """Predictions as a sum of small tables."""

    predictor: Predictor
    unseen_fate = "counts as its column's average"

    def means(self, bins: Codes) -> Floats:
        return self.predictor.means(bins)

    def likeliest(self, bins: Codes) -> Array:
        predictor, (bins, rows) = self.predictor, distinct_rows(bins)
        runs = (softmax(predictor.sums(bins[run])) for run in self.batches(bins))
        return np.concatenate(list(map(likeliest, runs)))[rows]

    def contributions(self, bins: Codes, klass: Array) -> tuple[Floats, Floats]:
        predictor = self.predictor
        return predictor.link(predictor.intercept), contributions(predictor, bins, klass)


@dataclass(frozen=True, eq=False)
class BySegments(Predicting):
    """Predictions as the means of each row's segment."""

    found: Segmentation
    unseen_fate = "goes the way that most rows went"

    def places(self, bins: Codes) -> Ints:
        """The place of each row's segment."""
        return in_blocks(partial(locate, self.found.tree), bins)

    def means(self, bins: Codes) -> Floats:
        return self.found.means.take(self.places(bins), axis=0)

    def likeliest(self, bins: Codes) -> Array:
        return likeliest(self.found.means).take(self.places(bins))

    def contributions(self, bins: Codes, klass: Array) -> tuple[Floats, Floats]:
        return self.found.overall, path_contributions(self.found, bins, klass)
