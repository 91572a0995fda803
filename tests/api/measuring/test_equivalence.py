import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catsieve as cs
from tests import oracle
from tests.api.measuring.tables import cases

SETS = st.sampled_from([[], ["a"], ["b"], ["a", "b"], ["b", "a"], ["y"], ["c", "y"]])


@given(cases(), SETS, SETS, st.sampled_from(["gk", "equal", "inverse"]))
def test_agrees_with_the_oracle(case, a, b, scheme):
    found = cs.equivalence(case.data, "y", a, b, class_weights=scheme, **case.keywords)
    assert found.holds == oracle.equivalences(case.exact, ["y"], a, b, scheme)


@pytest.mark.parametrize(("extra", "strongest"), [(0, "E3"), (1, None)])
def test_one_row_in_billions_is_seen(extra, strongest):
    data = {"a": [0, 0, 1, 1], "b": [0, 0, 0, 0], "y": [0, 1, 0, 1]}
    counts = np.array([10**9 + extra, 10**9, 10**9, 10**9])
    assert cs.equivalence(data, "y", "a", "b", counts=counts).strongest == strongest


def test_numbers_are_taken_as_they_are():
    x = np.random.default_rng(0).normal(size=2000)
    found = cs.equivalence({"x": x, "cube": -(x**3), "y": x * 1000 % 1 > 0.5}, "y", "x", "cube")
    assert found.strongest == "E1"
    assert "each determines the target" in found.summary
