"""The sums over new rows from which an evaluation is made. Those of batches add up."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from catsieve.api.modelling.rows.predicting import Predicting
from catsieve.arrays import Array, Codes, Floats, Ints, objects
from catsieve.binning.rules import Cuts
from catsieve.coding.request import Source, Sources
from catsieve.coding.rows import rows_in_use
from catsieve.errors import DataError, OptionError
from catsieve.inputs.batches import Frame
from catsieve.inputs.matching import match_labels
from catsieve.inputs.raw import Indexed, as_floats, as_labels
from catsieve.inputs.text.quantities import as_meant
from catsieve.model.predictor import distinct_rows
from catsieve.model.scoring import Score, Yardstick
from catsieve.model.stability import scores_of
from catsieve.runtime.workers import add_up

Period = Literal["day", "week", "month", "quarter", "year"]

_MOST_PARTS = 1000


@dataclass(frozen=True)
class Tally:
    """Sums with weights in units of `scale`.

    Attributes:
        score: That of the rows with a target.
        spreads: For each column, and then for the score, the weight of all rows in each bin.
        squares: The squared weights of all rows, and of those with a target.
        rows: All rows, and those with a target, with an unseen level and of a new class.
    """

    score: Score
    spreads: list[Floats]
    squares: Floats
    scale: float
    rows: Ints

    def __add__(self, other: Tally) -> Tally:
        scale = max(self.scale, other.scale)
        mine, theirs = self.scale / scale, other.scale / scale
        return Tally(
            self.score.scaled(mine) + other.score.scaled(theirs),
            [a * mine + b * theirs for a, b in zip(self.spreads, other.spreads, strict=True)],
            self.squares * mine**2 + other.squares * theirs**2,
            scale,
            self.rows + other.rows,
        )


def merged(batches: Any) -> dict[Any, Tally]:
    """Several batches' tallies as one for each part."""
    parts: dict[Any, Tally] = {}
    for batch in batches:
        for label, tally in batch.items():
            parts[label] = parts[label] + tally if label in parts else tally
    _check_parts(len(parts))
    return parts


@dataclass(frozen=True)
class Tallying:
    """How to tally any batch. `starts` are those of the score's bands, but for the first."""

    model: Predicting
    shares: Floats
    yardstick: Yardstick
    starts: Floats
    sources: Sources
    by: Source | None
    period: Period | None

    def __call__(self, frame: Frame) -> dict[Any, Tally]:
        rows, classes = rows_in_use(frame, self.sources), self.model.bins.classes
        repeats, weights = (
            np.ones(frame.rows) if one is None else np.nan_to_num(one, posinf=0)
            for one in (rows.all_counts, rows.all_weights)
        )
        truth, used = np.full(frame.rows, np.nan), slice(None) if rows.used is None else rows.used
        if rows.all_targets and classes:
            known = {label: at for at, label in enumerate(classes)}
            truth[used] = match_labels(rows.target_labels(), known, unseen=len(known))
        elif rows.all_targets:
            truth[used] = as_floats(rows.of(rows.all_targets[0]))
        if np.isinf(truth).any():
            raise DataError("The target has infinite values. Leave those rows out.")
        bins, counted = self.model.bins_of(frame), np.flatnonzero((repeats > 0) & (weights > 0))
        parts = self._parts(frame, bins)
        order = counted[np.argsort(parts.codes[counted], kind="stable")]
        runs = np.split(order, np.flatnonzero(np.diff(parts.codes[order])) + 1)
        _check_parts(len(runs))
        return merged(
            {
                parts.values[parts.codes[run[0]]]: self._tally(
                    bins[run], truth[run], repeats[run], weights[run]
                )
            }
            for run in runs
            if len(run)
        )

    def _parts(self, frame: Frame, bins: Codes) -> Indexed:
        """Each row's part: a period, a bin of a chosen number, or else its own value."""
        if self.by is None:
            return Indexed(np.zeros(frame.rows, np.uint8), objects([None]))
        column, fitted = self.by.column(frame), self.model.bins.columns.get(self.by.name)
        if (meant := as_meant(column, True)).unit in ("date", "datetime"):
            return _periods(as_floats(meant), self.period or "month")
        if self.period and any(one is not None for one in as_labels(column).values):
            raise OptionError(f"period needs dates, but {self.by.name!r} has none. Convert it.")
        if fitted and self.by.in_table and isinstance(fitted.rule, Cuts):
            own = bins[:, self.model.features.index(self.by.name)]
            return Indexed(own, objects(fitted.rule.labels()))
        return as_labels(column)

    def _tally(self, bins: Codes, truth: Floats, repeats: Floats, weights: Floats) -> Tally:
        model, scale, has_target = self.model, weights.max(), ~np.isnan(truth)
        powers = np.stack([repeats * (weights / scale) ** power for power in range(3)])
        classes, bands = len(model.bins.classes), np.zeros(len(self.starts) + 1)
        if classes:  # rows that are alike in their bins and their class are scored once
            klass = np.where(has_target, truth, classes + 1).astype(np.uint32)
            states, places = distinct_rows(np.vstack([bins.T, klass]).T)
            powers = np.stack([np.bincount(places, one, len(states)) for one in powers])
            bins, truth, has_target = states[:, :-1], states[:, -1], states[:, -1] <= classes
        (count, weight, square), scores = powers, []
        for run in model.batches(bins):
            means, known = model.means(bins[run]), has_target[run]
            bands += np.bincount(
                self.starts.searchsorted(scores_of(means)), weight[run], len(bands)
            )
            scores.append(self._score(means[known], truth[run][known], *powers[1:, run][:, known]))
        spreads = [
            np.bincount(own, weight, len(column.counts)).astype(np.float64)
            for own, column in zip(bins.T, model.bins.columns.values(), strict=True)
        ]
        is_new = (truth == classes) & bool(classes)
        kinds = slice(None), has_target, model.is_unseen(bins).any(1), is_new
        squares = np.array([square.sum(), square[has_target].sum()])
        rows = np.array([int(count[kind].sum()) for kind in kinds])
        return Tally(add_up(scores), [*spreads, bands], squares, scale, rows)

    def _score(self, means: Floats, truth: Array, weight: Floats, square: Floats) -> Score:
        if self.model.bins.classes:
            return Score.of(means, self.shares, self.yardstick, truth, weight, square)
        return Score.of_values(means[:, 0], self.shares[0], truth, weight, square)


def _periods(microseconds: Floats, period: Period) -> Indexed:
    """Each moment's period, under a name that sorts as time does. A week has its Monday's."""
    import polars as pl

    length, layout = {
        "day": ("1d", "%F"),
        "week": ("1w", "%F"),
        "month": ("1mo", "%Y-%m"),
        "quarter": ("1q", "%Y-Q%q"),
        "year": ("1y", "%Y"),
    }[period]
    moments = pl.Series(microseconds, nan_to_null=True).cast(pl.Int64).cast(pl.Datetime("us"))
    starts = moments.dt.truncate(length)
    labels = starts.drop_nulls().unique().sort().dt.to_string(layout)
    return Indexed(starts.rank("dense").fill_null(0).to_numpy(), objects([None, *labels]))


def _check_parts(count: int) -> None:
    if count > _MOST_PARTS:
        raise OptionError(
            f"by splits the rows into more than {_MOST_PARTS:,} parts. "
            "Bin that column first, or choose a longer period."
        )
