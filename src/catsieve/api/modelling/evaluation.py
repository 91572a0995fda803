"""Whether a model still holds on new rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from math import isnan, sqrt
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from catsieve.api.arguments import check_choice
from catsieve.api.modelling.rows.predicting import Predicting
from catsieve.api.modelling.rows.tallies import Period, Tally, Tallying, merged
from catsieve.api.result import Result
from catsieve.arrays import Floats
from catsieve.binning.rules import Cuts
from catsieve.coding.request import Request, source_of
from catsieve.coding.target import label_text, markers_besides, sorted_labels
from catsieve.errors import DataError, OptionError
from catsieve.model.scoring import Yardstick
from catsieve.model.stability import column_shift, shift
from catsieve.report.document import Document
from catsieve.report.wording.modelling.evaluation import Figures, Promise, evaluation_document
from catsieve.report.wording.words import listed
from catsieve.runtime.workers import add_up

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Figures, Result):
    """A model's record on new rows: its `Figures`, and in `by` those of each part of the rows."""

    by: dict[Any, Evaluation]
    _by_name: Hashable
    _promise: Callable[[], Promise]

    @property
    def expected(self) -> Floats:
        """The matrix that the model promised for new rows."""
        return self._promise().matrix if self.classes else self.observed

    def to_frame(self) -> pl.DataFrame:
        """A row for each part with `by`; else for each true and predicted class, or each column."""
        import polars as pl

        if self.by:
            rows = [{"by": label_text(label), **one._row()} for label, one in self.by.items()]
            return pl.DataFrame(rows, infer_schema_length=None)
        if not (self.classes and self.rows):
            rows = [{"column": label_text(a), "stability": b} for a, b in self.stability.items()]
            return pl.DataFrame(rows, schema={"column": str, "stability": float})
        labels = list(map(label_text, self.classes))
        return pl.DataFrame(
            {
                "true": [label for label in labels for _ in labels],
                "predicted": labels * len(labels),
                "observed": self.observed.ravel(),
                "expected": self.expected.ravel(),
                "count": self.confusion.ravel(),
            }
        )

    def describe(self) -> Document:
        promise = self._promise() if self.rows else None
        return evaluation_document(self, promise, self._by_name, self.by)

    def _row(self) -> dict[str, Any]:
        row = {name: getattr(self, name) for name in ("all_rows", "rows", "tau", "tau_se")}
        own = ("auc", "ks", "log_loss") if self.classes else ("rmse",)
        row |= {name: getattr(self, name) for name in (*own, "score_stability")}
        for kind, rates in (("predicted", self.predicted_rates), ("actual", self.actual_rates)):
            names = [f"{kind}_{label_text(one)}" for one in self.classes] or [kind]
            row |= dict(
                zip(names, rates.tolist() if self.rows else [None] * len(names), strict=True)
            )
        return row | {f"stability_{label_text(a)}": b for a, b in self.stability.items()}

    def _attributes(self) -> Iterable[str]:
        names = [field.name for field in fields(self) if not field.name.startswith("_")]
        return [*names, "expected"] if self.rows else names


@dataclass(frozen=True)
class Standard:
    """What a model's new rows are held against.

    Attributes:
        shares: Each class's share of the fitted rows, or a quantity's mean.
        yardstick: How errors count in tau.
        bands: Where each band of the score starts, and its fitted rows, if those are known.
        titles: A survey file's wording for the columns.
        promise: The figures for new rows. It is called only if they are needed, as it may refit.
    """

    shares: Floats
    yardstick: Yardstick
    bands: Floats | None
    titles: Mapping[Any, str]
    promise: Callable[[], Promise]


def evaluate(
    model: Predicting,
    standard: Standard,
    data: Any,
    request: Request,
    by: Any,
    period: Period | None,
) -> Evaluation:
    """Tally the rows a batch at a time. Without a target, the model's own is used if there."""
    check_choice("period", period or "month", get_args(Period))
    if period and by is None:
        raise OptionError("period needs a column of dates. Name one in by.")
    table, classes, is_asked = model.open(data), model.bins.classes, request.target is not None
    if not is_asked and any(name in table for name in model.bins.target):
        request = replace(request, target=model.bins.target)
    sources = replace(request, no_class=markers_besides(classes)).sources(table)
    targets = [replace(one, is_number=not classes) for one in sources.targets]
    if isinstance(by, str) and by in get_args(Period) and by not in table:
        raise OptionError(
            f"There is no column {by!r}. Give a column of dates as by, and {by!r} as period."
        )
    split = None if by is None else source_of(table, by, "by")
    names = [*model.features, *sources.columns, *([split.name] if split and split.in_table else [])]
    for name in names:
        table.position(name)
    bands, promise = standard.bands, standard.promise
    starts = np.empty(0) if bands is None else bands[1:, 0]
    sources = replace(sources, targets=targets)
    step = Tallying(model, standard.shares, standard.yardstick, starts, sources, split, period)
    tallies = table.reduce(list(dict.fromkeys(names or table.names[:1])), step, merged)
    if not tallies or (is_asked and not any(one.rows[1] for one in tallies.values())):
        raise DataError("There is nothing to score: no row has a target and a weight above 0.")

    def evaluation(tally: Tally, each: dict[Any, Evaluation]) -> Evaluation:
        figures = vars(_figures(model, bands, tally, {**table.titles, **standard.titles}))
        return Evaluation(**figures, by=each, _by_name=split and split.name, _promise=promise)

    order = _in_order(tallies, model, split.name) if split else []
    whole = evaluation(
        add_up(tallies.values()), {one: evaluation(tallies[one], {}) for one in order}
    )
    if whole.new_class_rows == whole.rows > 0:
        raise DataError(
            f"No row has one of the model's classes ({listed(classes)}). "
            "Check that the target is the same, and spelled alike."
        )
    return whole


def _in_order(labels: Iterable[Any], model: Predicting, name: Hashable) -> list[Any]:
    rule = getattr(model.bins.columns.get(name), "rule", None)
    places = {one: at for at, one in enumerate(rule.labels() if isinstance(rule, Cuts) else ())}
    return sorted(sorted_labels(labels), key=lambda label: places.get(label, 0))


def _figures(
    model: Predicting, bands: Floats | None, tally: Tally, titles: Mapping[Any, str]
) -> Figures:
    score, classes, columns = tally.score, model.bins.classes, model.bins.columns
    all_rows, rows, unseen, of_new_classes = tally.rows.tolist()
    # Unequal weights leave as much noise as fewer equal rows would.
    effective = tally.spreads[-1].sum() ** 2 / tally.squares[0]
    shifts = {
        name: column_shift(column, spread, effective)
        for (name, column), spread in zip(columns.items(), tally.spreads, strict=False)
    }
    of_score = None if bands is None else shift(bands[:, 1], tally.spreads[-1], effective)
    weight = score.weight or np.nan
    predicted, actual = score.totals / weight
    rmse = sqrt(score.losses[0] / weight)
    deviations = np.sqrt(predicted * (1 - predicted)) if classes else np.array([rmse])
    fitted_rows = sum(one.counts.sum() for one in columns.values()) / max(len(columns), 1)
    return Figures(
        target=model.bins.target,
        classes=classes,
        tau=score.tau if rows else None,
        tau_se=score.standard_error if rows else None,
        auc=_defined(score.auc),
        ks=_defined(score.ks),
        log_loss=_defined(score.surprise / weight) if classes else None,
        accuracy=score.accuracy,
        rmse=None if classes else _defined(rmse),
        predicted_rates=predicted,
        actual_rates=actual,
        observed=score.matrix if classes else np.empty((0, 0)),
        confusion=(score.choices[: len(classes)] * rows / (score.weight or 1)).round(6),
        stability={name: index for name, (index, _) in shifts.items()},
        score_stability=of_score[0] if of_score else None,
        all_rows=all_rows,
        rows=rows,
        unseen_rows=unseen,
        new_class_rows=of_new_classes,
        _titles=titles,
        _rate_errors=deviations * sqrt(tally.squares[1] / weight**2 + 1 / (fitted_rows or np.inf)),
        _shift_chances=[chance for _, chance in (*shifts.values(), of_score or (0, 1))],
    )


def _defined(figure: float) -> float | None:
    return None if isnan(figure) else float(figure)
