"""The weight of evidence of bins against two classes, and their information value."""

import numpy as np

from catsieve.arrays import Floats


def weights_of_evidence(counts: Floats) -> Floats:
    """For `counts[bin, class]`, the log of a bin's share of the first class over the second's.

    A class that a bin lacks gets half a row, or half of what the other class's rows there would
    lead one to expect, if that is less. So the weight is finite, and has the sign that the rows do.
    """
    totals = counts.sum(0)
    expected = counts[:, ::-1] * totals / totals[::-1]
    shares = np.where(counts > 0, counts, np.clip(expected, 1e-300, 1) / 2) / totals
    return np.where(counts.any(1), np.log(shares[:, 0] / shares[:, 1]), 0.0)


def information_values(counts: Floats) -> Floats:
    """Each bin's part of the information value."""
    first, second = (counts / counts.sum(0)).T
    parts: Floats = (first - second) * weights_of_evidence(counts)
    return parts


def chance_value(freedom: float, totals: Floats) -> float:
    """What so many free numbers add by chance to the information value, given the class sizes."""
    return freedom * float((1 / totals).sum())
