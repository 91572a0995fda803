"""How much each class counts in tau."""

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np

from catsieve.arrays import Floats
from catsieve.errors import OptionError
from catsieve.inputs.matching import spelling

ClassWeights = Literal["gk", "equal", "inverse"] | Mapping[Any, float]


def class_alphas(scheme: ClassWeights, classes: Sequence[Hashable], shares: Floats) -> Floats:
    """The weight of each class's theta in tau. They sum to 1; a class without rows has none."""
    occurs = (shares > 0) & (shares < 1)
    if isinstance(scheme, Mapping):
        raw = _custom(scheme, classes)
    elif not isinstance(scheme, str) or scheme not in ("gk", "equal", "inverse"):
        raise OptionError(
            "class_weights must be 'gk', 'equal', 'inverse' or a mapping from class to weight, "
            f"not {scheme!r}."
        )
    elif scheme == "gk":
        raw = shares * (1 - shares)
    else:
        raw = np.ones(len(shares)) if scheme == "equal" else 1 / np.where(occurs, shares, 1)
    raw = np.where(occurs, raw, 0)
    return raw / (raw.sum() or 1)


def class_scales(alphas: Floats, shares: Floats) -> Floats:
    """The factor on each class's squared error that makes a sum of them this tau.

    The largest is 1, and under Goodman and Kruskal's weights all are.
    """
    variances = shares * (1 - shares)
    scales: Floats = alphas / np.where(variances > 0, variances, 1)
    return scales / (scales.max() or 1)


def _custom(weights: Mapping[Any, float], classes: Sequence[Hashable]) -> Floats:
    # Spellings find a class of any type, since a command line can only give text.
    spelled = {spelling(label): at for at, label in enumerate(classes)}
    places = {label: spelled[spelling(label)] for label in weights if spelling(label) in spelled}
    places |= {label: at for at, label in enumerate(classes)}
    raw = np.full(len(classes), np.nan)
    for label, weight in weights.items():
        if label not in places:
            raise OptionError(
                f"class_weights names {label!r}, which is not a class. The classes are {classes}."
            )
        if not isinstance(weight, Real) or not 0 <= weight < math.inf:
            raise OptionError(
                f"The weight of class {label!r} is {weight!r}. "
                "Class weights must be finite and not negative."
            )
        raw[places[label]] = weight
    if np.isnan(raw).any():
        raise OptionError(
            f"class_weights has no weight for class {classes[np.isnan(raw).argmax()]!r}. "
            "Give each class one; 0 ignores it."
        )
    if not raw.any():
        raise OptionError("The class weights are all zero. Make at least one positive.")
    return raw
