"""The six ways in which two predictors can be alike, with respect to a target."""

from collections import defaultdict
from fractions import Fraction
from itertools import pairwise, product

import numpy as np

from catsieve.arrays import Array
from catsieve.counting.counts import Cells
from catsieve.inputs.raw import are_whole
from catsieve.measures.association import Measures

# Sums of sampling weights are rounded, so values this close cannot be told apart.
_ROUNDING = 1e-11


def relations(a: Measures, b: Measures, joint_cells: int) -> dict[str, bool]:
    """Which relations hold. `joint_cells` is the number that the two predictors make together."""
    alike = a.cells == b.cells == joint_cells
    determine = a.cells == a.joint_cells and b.cells == b.joint_cells
    same = [True] * 3 if alike or determine else _same_values(a, b)
    structure = {"E1": alike and determine, "E2": determine, "E2'": alike}
    return structure | dict(zip(("E3", "E4", "E5"), same, strict=True))


def _same_values(a: Measures, b: Measures) -> list[bool]:
    """Whether the matrices, the vectors and the taus are equal: exactly, if rows are counted."""
    if abs(a.tau - b.tau) > _ROUNDING:
        return [False] * 3
    if a.weighted or not are_whole(a.counts.weight):
        same_vector = bool(np.abs(a.vector - b.vector).max() <= _ROUNDING)
        return [
            same_vector and bool(np.abs(a.matrix - b.matrix).max() <= _ROUNDING),
            same_vector,
            True,
        ]
    gaps = _exact_confusion(a.counts) - _exact_confusion(b.counts)
    return [not gaps.any(), not gaps.diagonal().any(), gaps.diagonal() @ _exact_scales(a) == 0]


def _exact_confusion(cells: Cells) -> Array:
    """The matrix times each class's rows, as fractions. Cells of one size share a division."""
    products: dict[tuple[int, int, int], int] = defaultdict(int)
    states = list(zip(cells.states.klass.tolist(), map(int, cells.weight), strict=True))
    for start, stop in pairwise(cells.states.starts.tolist()):
        size = sum(rows for _, rows in states[start:stop])
        for (one, rows), (other, other_rows) in product(states[start:stop], repeat=2):
            products[one, other, size] += rows * other_rows
    confusion = np.zeros((cells.classes, cells.classes), object)
    for (one, other, size), total in products.items():
        confusion[one, other] += Fraction(total, size)
    return confusion


def _exact_scales(measures: Measures) -> list[Fraction]:
    """The factor on each class's right guesses in tau, up to a common one."""
    sizes = [int(rows) for rows in measures.counts.by_class(measures.counts.weight)]
    spreads = [rows * (sum(sizes) - rows) for rows in sizes]
    if measures.class_weights == "gk":
        return [Fraction(1)] * len(sizes)
    if measures.class_weights == "inverse":
        return [Fraction(1, rows * spread) for rows, spread in zip(sizes, spreads, strict=True)]
    # A weight such as 0.1 means the simple fraction beside its float.
    alphas = [Fraction(one).limit_denominator() for one in measures.alphas / measures.alphas.max()]
    return [alpha / spread for alpha, spread in zip(alphas, spreads, strict=True)]
