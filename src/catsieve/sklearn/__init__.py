"""scikit-learn estimators, as thin faces over `select`, `discretize` and `reduct`.

A parameter means what it does in those functions. Parameters name columns as the table does: by
name in a frame, and by position in an array. Each estimator is a dataclass, which writes the
explicit `__init__` that scikit-learn reads.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import ClassifierMixin, OneToOneFeatureMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets

from catsieve.api.modelling.discretizing import discretize
from catsieve.api.modelling.selection import select
from catsieve.api.options import (
    DiscretizeOptions,
    Monotone,
    Points,
    ReductOptions,
    SelectOptions,
    defaults,
)
from catsieve.api.reducing.reducts import reduct
from catsieve.arrays import Array, Floats
from catsieve.binning.cutting import Measure
from catsieve.coding.request import Names, Orders, SettledTarget
from catsieve.coding.target import label_order
from catsieve.measures.class_weights import ClassWeights
from catsieve.reduction.criteria import CriterionName
from catsieve.sklearn.base import Estimator, Selecting, as_target

__all__ = ["Discretizer", "ProfileClassifier", "ProfileRegressor", "ReductSelector", "Selector"]

# ruff: noqa: N803 (scikit-learn's metadata routing knows the data by the name X)
# mypy: allow-subclassing-any

_SELECT, _DISCRETIZE, _REDUCT = map(defaults, (SelectOptions, DiscretizeOptions, ReductOptions))


@dataclass(kw_only=True, eq=False, repr=False)
class _Binning(Estimator):
    nominal: Names | None = _SELECT["nominal"]
    numeric: Names | None = _SELECT["numeric"]
    ordered: Orders | None = _SELECT["ordered"]


@dataclass(kw_only=True, eq=False, repr=False)
class _Searching(_Binning):
    max_features: int | None = _SELECT["max_features"]
    k: int | None = _SELECT["k"]
    keep: Names = _SELECT["keep"]
    class_weights: ClassWeights = _SELECT["class_weights"]
    pair_columns: int | None = _SELECT["pair_columns"]
    interactions: bool = _SELECT["interactions"]


class Selector(Selecting, _Searching):
    """Keep the few columns that explain the target, as `catsieve.select` finds them.

    `sample_weight` holds sampling weights, unless `weight_kind` is "counts".

    Attributes:
        profile_: The `Profile`, whose `features` are in the order chosen.
        support_: Whether each column was chosen.
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, strata: Any = None
    ) -> Self:
        """Choose the columns."""
        self.profile_ = self._run(select, X, y, sample_weight, groups=groups, strata=strata)
        self.support_ = self._mask(self.profile_.features)
        return self


class ProfileClassifier(ClassifierMixin, _Searching):
    """Predict from the few binned columns that `catsieve.select` finds.

    `sample_weight` holds sampling weights, unless `weight_kind` is "counts".

    Attributes:
        profile_: The `Profile`, which can be printed, saved or turned into SQL.
        classes_: The classes, in the order of `predict_proba`'s columns.
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, strata: Any = None
    ) -> Self:
        """Choose the columns and their bins."""
        if y is not None and (y := as_target(y)).dtype.kind == "f":
            check_classification_targets(y[~np.isnan(y)])
        self.profile_ = self._run(select, X, y, sample_weight, groups=groups, strata=strata)
        classes = sorted(self.profile_.classes, key=label_order)  # as scikit-learn's metrics assume
        kinds = set(map(type, classes))
        is_boxed = y.dtype == object and kinds in ({int}, {bool})  # which no metric would take
        self.classes_ = np.array(classes) if is_boxed else np.fromiter(classes, y.dtype)
        return self

    def _target(self, y: Any) -> Any:
        return SettledTarget(y, is_quantity=False)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class for each row."""
        frame = self._new_rows(X)
        probabilities: Floats = self.profile_.predict_proba(frame)
        classes = self.profile_.classes
        return probabilities[
            :, sorted(range(len(classes)), key=lambda at: label_order(classes[at]))
        ]

    def predict(self, X: Any) -> Array:
        """The most likely class of each row."""
        frame = self._new_rows(X)
        return np.asarray(self.profile_.predict(frame), self.classes_.dtype)


class ProfileRegressor(RegressorMixin, _Searching):
    """Predict a quantity from the few binned columns that `catsieve.select` finds.

    `sample_weight` holds sampling weights, unless `weight_kind` is "counts".

    Attributes:
        profile_: The `Profile`, which can be printed, saved or turned into SQL.
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, strata: Any = None
    ) -> Self:
        """Choose the columns and their bins."""
        self.profile_ = self._run(select, X, y, sample_weight, groups=groups, strata=strata)
        return self

    def _target(self, y: Any) -> Any:
        target = as_target(y)
        return SettledTarget(target * 1 if target.dtype == bool else target, is_quantity=True)

    def predict(self, X: Any) -> Floats:
        """The expected value for each row."""
        frame = self._new_rows(X)
        return np.asarray(self.profile_.predict(frame), np.float64)


@dataclass(kw_only=True, eq=False, repr=False)
class Discretizer(TransformerMixin, _Binning):
    """Replace each column by the numbers of its bins, as `catsieve.discretize` finds them.

    Missing values and unseen levels each have a number of their own. Columns that are set aside,
    such as identifiers, are dropped. `sample_weight` holds sampling weights, unless `weight_kind`
    is "counts". With `woe`, a bin's weight of evidence takes the place of its number.

    Attributes:
        binning_: The `Discretization`.
    """

    max_bins: int = _DISCRETIZE["max_bins"]
    bins: int | None = _DISCRETIZE["bins"]
    search: Literal["optimal", "greedy"] = _DISCRETIZE["search"]
    measure: Measure | None = _DISCRETIZE["measure"]
    cuts: Points | None = _DISCRETIZE["cuts"]
    special: Points | None = _DISCRETIZE["special"]
    merge: Mapping[Any, Iterable[Iterable[Any]]] | None = _DISCRETIZE["merge"]
    monotone: Monotone | None = _DISCRETIZE["monotone"]
    event: Any = _DISCRETIZE["event"]
    woe: bool = False
    min_bin_share: float = _DISCRETIZE["min_bin_share"]

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, strata: Any = None
    ) -> Self:
        """Find each column's bins."""
        self.binning_ = self._run(discretize, X, y, sample_weight, groups=groups, strata=strata)
        return self

    def transform(self, X: Any) -> Any:
        """The number of each value's bin, or its weight of evidence, in the kind of table given."""
        frame = self._new_rows(X)
        return self.binning_.transform(frame, codes=not self.woe, woe=self.woe)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The names of the binned columns."""
        names: Array = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        positions = {name: at for at, name in enumerate(self._names)}
        return names[[positions[name] for name in self.binning_.columns]]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class ReductSelector(Selecting):
    """Keep columns that say all that the table does, as `catsieve.reduct` finds them.

    Without `y`, they tell the rows apart. `sample_weight` holds sampling weights, unless
    `weight_kind` is "counts".

    Attributes:
        reduct_: The `Reduct`.
        support_: Whether each column was chosen.
    """

    smallest: bool = False
    criterion: CriterionName | None = _REDUCT["criterion"]
    class_weights: ClassWeights | None = _REDUCT["class_weights"]
    keep: float = _REDUCT["keep"]
    costs: Mapping[Any, float] | None = _REDUCT["costs"]
    time_limit: float | None = _REDUCT["time_limit"]

    def _target(self, y: Any) -> Any:
        return as_target(y)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find a reduct."""
        self.reduct_ = self._run(reduct, X, y, sample_weight)
        self.support_ = self._mask(self.reduct_.features)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
