"""The target as classes: sorted, observed, and read jointly if it has several columns."""

import re
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from catsieve.arrays import Array, Floats, code_type, objects
from catsieve.coding.columns.census import LabelCensus
from catsieve.coding.columns.codes import Nominal
from catsieve.coding.columns.roles import stands_alone, values_in_rows
from catsieve.errors import DataError
from catsieve.inputs.raw import Indexed, Raw, as_labels
from catsieve.limits import MOST_CLASSES, check_limit

_BIN_IT = "If it is a measurement, cut it into a few classes first."
_AS_NUMBERS = "If it is a measurement, give it as numbers and list it in numeric."
_PROGRAMS_MISSING = {"NA", "<NA>", "NaN", "nan", "NULL", "#N/A", "\\N"}
_REGION_CODE = re.compile("(?!(YES|NO|TRUE|FALSE|MALE|GOOD|BAD|PASS|FAIL|HIGH|LOW)$)[A-Z]{2,4}")
_NEGLIGIBLE_SHARE = 1e-14


def sorted_labels(labels: Iterable[Any]) -> list[Any]:
    """Numbers by value, then other labels by type and text, then missing."""
    return sorted(labels, key=label_order)


def label_order(label: Any) -> tuple[Any, ...]:
    """A key under which labels of mixed types sort."""
    if label is None:
        return (3,)
    if isinstance(label, tuple):
        return (2, *map(label_order, label))
    if isinstance(label, Real):
        return (0, label)
    if hasattr(label, "left") and hasattr(label, "right"):  # an interval, as from pandas.cut
        return (1, type(label).__name__, label.left, label.right)
    return (1, type(label).__name__, str(label))


def label_text(label: Any) -> str:
    """A class, a level or a column name as text."""
    if isinstance(label, tuple):
        return " / ".join(map(label_text, label))
    return "(missing)" if label is None else str(label)


def joint_labels(columns: Sequence[Raw]) -> Indexed:
    """One column of labels; tuples of them, if there are several columns."""
    first, *others = map(as_labels, columns)
    if not others:
        return first
    codes, labels = first.codes.astype(np.int64), [(label,) for label in first.values]
    for other in others:
        width = len(other.values)
        keys, codes = np.unique(codes * width + other.codes, return_inverse=True)
        labels = [(*labels[key // width], other.values[key % width]) for key in keys.tolist()]
    return Indexed(codes.astype(code_type(len(labels))), objects(labels))


def missing_markers(classes: Array) -> list[str]:
    """The classes that are a program's word for missing. Beside EU, NA is North America."""
    markers = sorted(one for one in classes if one in _PROGRAMS_MISSING)
    others = [one for one in classes if one not in _PROGRAMS_MISSING]
    among_codes = any(isinstance(one, str) and _REGION_CODE.fullmatch(one) for one in others)
    return [one for one in markers if one != "NA" or not among_codes] if len(others) > 1 else []


def markers_besides(classes: Sequence[Any]) -> set[str]:
    """The labels of new rows' target that mean missing, given the classes that were fitted."""
    return _PROGRAMS_MISSING - set(classes)


def check_balance(classes: Sequence[Any], weights: Floats) -> None:
    """Refuse a target that is constant as far as floats can tell, given its classes' weights."""
    if weights.max() >= weights.sum() * (1 - _NEGLIGIBLE_SHARE):
        raise DataError(
            f"The class {classes[int(weights.argmax())]!r} has practically all of the weight, "
            "so there is nothing to explain. Check the weights and counts."
        )


def has_classes(census: LabelCensus) -> bool:
    """Whether the values are few enough, and repeat enough, to be classes."""
    return census.distinct <= MOST_CLASSES and not stands_alone(census)


def classes_from(name: Hashable, census: LabelCensus, quantities: bool = False) -> Nominal:
    """The sorted classes of a target, or an error if it has too few or too many."""
    advice = _AS_NUMBERS if quantities else _BIN_IT
    if census.distinct == 1:
        raise DataError(
            f"The target {name!r} is constant: it has only one class, {census.levels[0]!r}, so "
            "there is nothing to explain. Choose a target with two or more classes."
        )
    if stands_alone(census):
        raise DataError(
            f"The target {name!r} has a different value in nearly every row "
            f"({values_in_rows(census.sample, census.present)}), so it has no classes. {advice}"
        )
    check_limit(census.distinct, MOST_CLASSES, f"classes in the target {name!r}", advice)
    return Nominal(objects(sorted_labels(census.levels.tolist())), has_missing=False)
