"""New rows as a model's bins, with warnings of what fitting never saw."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

import numpy as np

from catsieve.arrays import Array, Codes, Flags, objects
from catsieve.binning.rules import Cuts
from catsieve.coding.target import label_text
from catsieve.errors import DateRangeWarning, OptionError, UnseenLevelWarning
from catsieve.inputs.batches import Batches
from catsieve.model.bins import Bins, assign, open_new
from catsieve.report.wording.words import counted, listed

_ROWS_IN_A_BLOCK = 2**18


def in_blocks(step: Callable[[Codes], Array], bins: Codes) -> Array:
    """What `step` gives for each row of bins, with its working arrays kept within the cache."""
    first = step(bins[:_ROWS_IN_A_BLOCK])
    if len(first) == len(bins):
        return first
    whole = np.empty_like(first, shape=(len(bins), *first.shape[1:]))
    whole[:_ROWS_IN_A_BLOCK] = first
    for start in range(_ROWS_IN_A_BLOCK, len(bins), _ROWS_IN_A_BLOCK):
        whole[start : start + _ROWS_IN_A_BLOCK] = step(bins[start : start + _ROWS_IN_A_BLOCK])
    return whole


class NewRows:
    """The base of what applies a model. `dates` has the span of each fitted date."""

    bins: Bins
    dates: Mapping[Hashable, tuple[float, float]]
    unseen_fate = "counts as its column's average"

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

    def checked_bins(self, table: Batches, depth: int = 4) -> Codes:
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

    def _need_classes(self, asked: str) -> None:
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
