"""scikit-learn estimators, as thin faces over `select`, `discretize` and `reduct`.

A parameter means what it does in those functions. Parameters name columns as the table does: by
name in a frame, and by position in an array.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import (
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets

from catsieve.api.modelling.by_hand import Monotone
from catsieve.api.modelling.discretizing import discretize
from catsieve.api.modelling.selection import select
from catsieve.api.reducing.reducts import reduct
from catsieve.arrays import Array, Floats
from catsieve.binning.cutting import Measure
from catsieve.coding.request import Names, Orders, SettledTarget
from catsieve.coding.target import label_order
from catsieve.inputs.units import Quantity
from catsieve.measures.class_weights import ClassWeights
from catsieve.reduction.criteria import CriterionName
from catsieve.selection.stepwise import DEFAULT_PAIR_COLUMNS
from catsieve.sklearn.base import Estimator, Selecting, as_target

__all__ = ["Discretizer", "ProfileClassifier", "ProfileRegressor", "ReductSelector", "Selector"]

# ruff: noqa: N803 (scikit-learn's metadata routing knows the data by the name X)
# mypy: allow-subclassing-any

WeightKind = Literal["sampling", "counts"]
Missing = Literal["level", "drop"]


class _Searching(Estimator):
    def __init__(
        self,
        *,
        max_features: int | None = None,
        k: int | None = None,
        keep: Names = (),
        class_weights: ClassWeights = "gk",
        pair_columns: int = DEFAULT_PAIR_COLUMNS,
        interactions: bool = True,
        nominal: Names | None = None,
        numeric: Names | None = None,
        ordered: Orders | None = None,
        missing: Missing = "level",
        weight_kind: WeightKind = "sampling",
        threads: int | None = None,
    ) -> None:
        self.max_features = max_features
        self.k = k
        self.keep = keep
        self.class_weights = class_weights
        self.pair_columns = pair_columns
        self.interactions = interactions
        self.nominal = nominal
        self.numeric = numeric
        self.ordered = ordered
        self.missing = missing
        self.weight_kind = weight_kind
        self.threads = threads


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


class Discretizer(TransformerMixin, Estimator):
    """Replace each column by the numbers of its bins, as `catsieve.discretize` finds them.

    Missing values and unseen levels each have a number of their own. Columns that are set aside,
    such as identifiers, are dropped. `sample_weight` holds sampling weights, unless `weight_kind`
    is "counts". With `woe`, a bin's weight of evidence takes the place of its number.

    Attributes:
        binning_: The `Discretization`.
    """

    def __init__(
        self,
        *,
        max_bins: int = 5,
        bins: int | None = None,
        search: Literal["optimal", "greedy"] = "optimal",
        measure: Measure | None = None,
        cuts: Mapping[Any, Iterable[Quantity]] | None = None,
        special: Mapping[Any, Iterable[Quantity]] | None = None,
        merge: Mapping[Any, Iterable[Iterable[Any]]] | None = None,
        monotone: Monotone | None = None,
        event: Any = None,
        woe: bool = False,
        min_bin_share: float = 0.0,
        nominal: Names | None = None,
        numeric: Names | None = None,
        ordered: Orders | None = None,
        missing: Missing = "level",
        weight_kind: WeightKind = "sampling",
        threads: int | None = None,
    ) -> None:
        self.max_bins = max_bins
        self.bins = bins
        self.search = search
        self.measure = measure
        self.cuts = cuts
        self.special = special
        self.merge = merge
        self.monotone = monotone
        self.event = event
        self.woe = woe
        self.min_bin_share = min_bin_share
        self.nominal = nominal
        self.numeric = numeric
        self.ordered = ordered
        self.missing = missing
        self.weight_kind = weight_kind
        self.threads = threads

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


class ReductSelector(Selecting):
    """Keep columns that say all that the table does, as `catsieve.reduct` finds them.

    Without `y`, they tell the rows apart. `sample_weight` holds sampling weights, unless
    `weight_kind` is "counts".

    Attributes:
        reduct_: The `Reduct`.
        support_: Whether each column was chosen.
    """

    def __init__(
        self,
        *,
        smallest: bool = False,
        criterion: CriterionName | None = None,
        class_weights: ClassWeights | None = None,
        keep: float = 1.0,
        costs: Mapping[Any, float] | None = None,
        time_limit: float | None = None,
        missing: Missing = "level",
        weight_kind: WeightKind = "sampling",
        threads: int | None = None,
    ) -> None:
        self.smallest = smallest
        self.criterion = criterion
        self.class_weights = class_weights
        self.keep = keep
        self.costs = costs
        self.time_limit = time_limit
        self.missing = missing
        self.weight_kind = weight_kind
        self.threads = threads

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
