"""What the estimators share: taking tables, targets and weights as scikit-learn passes them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from catsieve.api.arguments import check_choice
from catsieve.api.options import TableOptions, defaults
from catsieve.arrays import Array, Flags, Floats
from catsieve.coding.request import SettledTarget
from catsieve.errors import DataError
from catsieve.inputs.frames import Frame, open_frame
from catsieve.inputs.raw import as_labels
from catsieve.inputs.series import is_column, library_of, raw_column

# ruff: noqa: N803 (scikit-learn's metadata routing knows the data by the name X)
# mypy: allow-subclassing-any


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(BaseEstimator):
    """Takes tables by position, as scikit-learn does, without forcing them into numbers."""

    missing: Literal["level", "drop"] = defaults(TableOptions)["missing"]
    weight_kind: Literal["sampling", "counts"] = "sampling"
    threads: int | None = defaults(TableOptions)["threads"]

    def _run(self, function: Any, X: Any, y: Any, sample_weight: Any, **design: Any) -> Any:
        """Call a public function with this estimator's parameters."""
        options = self.get_params(deep=False) | design
        options.pop("woe", None)  # which only concerns transform
        kind = options.pop("weight_kind")
        check_choice("weight_kind", kind, ("sampling", "counts"))
        frame = open_frame(_as_table(X, self))
        validate_data(self, frame.native, y, skip_check_array=True)
        self._names = list(frame.names)
        if sample_weight is not None:
            weights = _as_weights(sample_weight, frame.rows)
            options["counts" if kind == "counts" else "weights"] = weights
        if kind == "counts" and design and design["groups"] is None:
            options["groups"] = False  # repeated rows are then evidence, as their counts are
        return function(frame, None if y is None else self._target(y), **options)

    def _target(self, y: Any) -> Any:
        """Fractions are a quantity even with `nominal="all"`, which speaks of `X`."""
        if getattr(getattr(y, "dtype", None), "ordered", False):
            return getattr(y, "array", y)
        target = as_target(y)
        has_fractions = target.dtype.kind == "f" and (np.floor(target) < target).any()
        return SettledTarget(target, is_quantity=True) if has_fractions else target

    def _new_rows(self, X: Any) -> Frame:
        check_is_fitted(self)
        frame = open_frame(_as_table(X, self))
        validate_data(self, frame.native, reset=False, skip_check_array=True)
        return replace(frame, names=self._names)

    def _mask(self, names: Iterable[Hashable]) -> Flags:
        chosen = set(names)
        return np.array([name in chosen for name in self._names])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


class Selecting(SelectorMixin, Estimator):
    support_: Flags

    def transform(self, X: Any) -> Any:
        """The chosen columns, with their types, in the table's own order."""
        table = self._new_rows(X).native
        match library_of(table):
            case "polars":  # where selecting no column would lose the rows
                return table.drop(compress(table.columns, ~self.support_))
            case "pyarrow":
                return table.select(self.get_support(indices=True).tolist())
            case "pandas":
                return table.take(self.get_support(indices=True), axis=1)
        return table[:, self.support_]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_


def _as_table(X: Any, estimator: BaseEstimator) -> Any:
    """A frame as it is, and anything else as a matrix whose values keep their types."""
    if library_of(X) == "dask" or type(X).__name__ == "LazyFrame":
        raise DataError(
            f"{type(estimator).__name__} needs a table in memory. Collect it first, or pass it to "
            "catsieve's own functions, such as catsieve.select, which read it in parts."
        )
    if library_of(X) in ("pandas", "polars", "pyarrow") and len(getattr(X, "shape", ())) == 2:
        return X
    return check_array(_unlisted(X), dtype=None, ensure_all_finite=False, estimator=estimator)


def as_target(y: Any) -> Array:
    """An array, which is matched by position and cannot be mistaken for column names."""
    target: Array = column_or_1d(_unlisted(y), warn=True)
    if target.dtype.kind == "f" and library_of(y) in ("pandas", "polars", "pyarrow"):
        series = y if is_column(y) else open_frame(y).series(0)
        if re.match(
            "(?i)u?int|bool", str(series.type if library_of(y) == "pyarrow" else series.dtype)
        ):
            labels = as_labels(raw_column("y", series))  # only their gaps made them floats
            return labels.values[labels.codes]
    return target


def _as_weights(sample_weight: Any, rows: int) -> Floats:
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape not in ((), (rows,)):
        raise DataError(
            f"sample_weight has the shape {weights.shape}. Give one for each of {rows:,} rows."
        )
    if not weights.any():
        raise DataError("Every sample weight is zero. Give some rows a weight above it.")
    return np.broadcast_to(weights, rows)


def _unlisted(values: Any) -> Any:
    """Lists with text become arrays of objects, or a NaN among them would become "nan"."""
    has_text = isinstance(values, list | tuple) and np.asarray(values).dtype.kind == "U"
    return np.array(values, object) if has_text else values
