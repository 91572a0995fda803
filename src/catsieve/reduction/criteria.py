"""The four criteria by which a search for a reduct ranks columns.

| Criterion | With a target         | Without one          |
|-----------|-----------------------|----------------------|
| entropy   | CCDAR                 | CCAR                 |
| tau       | the association basis |                      |
| ep        |                       | the structural basis |
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from catsieve.arrays import Floats
from catsieve.errors import OptionError
from catsieve.measures.class_weights import ClassWeights, class_alphas, class_scales
from catsieve.measures.losses import misses
from catsieve.reduction.counting.seam import Formula, Impurity

CriterionName = Literal["entropy", "tau", "ep"]


@dataclass(frozen=True)
class Criterion:
    """An impurity to lower, and the figures that the papers read from it.

    Attributes:
        value: The measure of a set of columns, from its impurity.
        coefficient: The figure for a step, from the values before and after it.
    """

    impurity: Impurity
    value_name: str
    value: Callable[[float], float]
    coefficient_name: str
    coefficient: Callable[[float, float], float]


def choose_criterion(
    name: CriterionName | None,
    class_weights: ClassWeights | None,
    classes: Sequence[Hashable],
    totals: Floats,
) -> Criterion:
    """The criterion for classes with these total weights. One class stands for no target."""
    if name is None:
        name = "entropy" if class_weights is None else "tau"
    if name not in ("entropy", "tau", "ep"):
        raise OptionError(f"criterion must be 'entropy', 'tau' or 'ep', not {name!r}.")
    if class_weights is not None and name != "tau":
        raise OptionError(f"Class weights belong to the criterion 'tau', not to {name!r}.")
    has_target, total = len(classes) > 1, float(totals.sum())
    if name == "entropy":
        return _conditional_entropy(len(classes), total) if has_target else _joint_entropy(total)
    if name == "tau" and has_target:
        return _tau("gk" if class_weights is None else class_weights, classes, totals)
    if name == "ep" and not has_target:
        return _ep(total)
    raise OptionError(
        "The criterion 'ep' ignores the target. Leave the target out, or use 'tau' or 'entropy'."
        if has_target
        else "The criterion 'tau' and its class weights need a target. Name one, or use 'ep'."
    )


def _tau(class_weights: ClassWeights, classes: Sequence[Hashable], totals: Floats) -> Criterion:
    shares = totals / totals.sum()
    alphas = class_alphas(class_weights, classes, shares)
    if not alphas.all():
        raise OptionError(
            f"Class {classes[int(alphas.argmin())]!r} has no weight, which would hide the columns "
            "that only it needs. A reduct needs a positive weight for every class."
        )
    scales = class_scales(alphas, shares)
    unexplained = float(scales @ misses(totals, totals.sum()))
    return Criterion(
        Impurity(Formula.GINI, scales),
        "tau",
        lambda impurity: max(1 - impurity / unexplained, 0.0),
        "gain",
        lambda before, after: max(after - before, 0.0),
    )


def _conditional_entropy(classes: int, total: float) -> Criterion:
    return Criterion(
        Impurity(Formula.CLASS_ENTROPY, np.ones(classes)),
        "conditional entropy",
        lambda impurity: max(impurity / total / math.log(2), 0.0),
        "rho",
        lambda before, after: 1 - after / before if after < before else 0.0,
    )


def _joint_entropy(total: float) -> Criterion:
    def bits(impurity: float) -> float:
        nats = math.log(total) - impurity / total
        return nats / math.log(2) if nats > 1e-13 else 0.0  # eta's root would magnify rounding

    return Criterion(
        Impurity(Formula.CELL_ENTROPY, np.ones(1)),
        "entropy",
        bits,
        "eta",
        lambda before, after: math.sqrt(before / after) if before < after else 1.0,
    )


def _ep(total: float) -> Criterion:
    return Criterion(
        Impurity(Formula.COLLISION, np.ones(1)),
        "Ep",
        lambda impurity: impurity / total**2,
        "drop",
        lambda before, after: max(before - after, 0.0),
    )
