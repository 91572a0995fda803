"""Random tables, as catsieve and the oracle each take them."""

from dataclasses import dataclass

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from tests import oracle

NAMES = ["a", "b", "c", "y"]


@dataclass
class Case:
    data: dict
    keywords: dict
    exact: oracle.Table


@st.composite
def cases(draw):
    """A small table with no weights, with counts or with sampling weights."""
    row = st.tuples(*[st.integers(0, draw(st.integers(1, 3))) for _ in NAMES])
    rows = draw(st.lists(row, min_size=4, max_size=25))
    assume(len({row[-1] for row in rows}) > 1)
    kind = draw(st.sampled_from([None, "counts", "weights"]))
    masses = [draw(st.integers(1, 9)) if kind else 1 for _ in rows]
    data = dict(zip(NAMES, map(np.array, zip(*rows, strict=True)), strict=True))
    keywords = {kind: np.array(masses) / (7 if kind == "weights" else 1)} if kind else {}
    return Case(data, keywords, oracle.table(NAMES, rows, masses))


def survey(rows=600, seed=0):
    """Two columns that explain y, a number that explains it too, and noise."""
    rng = np.random.default_rng(seed)
    a, b, amount = rng.integers(0, 3, rows), rng.integers(0, 4, rows), rng.normal(size=rows)
    y = np.digitize(a + (b == 1) + 0.4 * amount + rng.normal(0, 0.7, rows), [0.7, 1.8])
    return {"a": a, "b": b, "amount": amount, "noise": rng.integers(0, 5, rows), "y": y}


def close(found, expected, tolerance=1e-9):
    """Assert that floats match exact values, with NaN only where NaN is expected."""
    np.testing.assert_allclose(found, np.array(expected, float), rtol=0, atol=tolerance)


def or_nan(function, *arguments):
    try:
        return float(function(*arguments))
    except oracle.UndefinedError:
        return np.nan
