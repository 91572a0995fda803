"""Mending an earlier reduct, and searches that take too long."""

import logging
import time
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catsieve as cs
from tests import oracle
from tests.reduction.tables import cases

XOR = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [0, 1, 0, 1], "y": [0, 1, 1, 0]}


@settings(max_examples=200)
@given(cases(), st.sets(st.integers(0, 5)), st.booleans())
def test_any_start_is_mended_into_a_reduct(case, places, smallest):
    start = [f"x{at}" for at in sorted(places)]
    found = cs.reduct(case.data, case.target, smallest, start=start, **case.keywords)
    every = case.all_reducts()
    assert tuple(found.features) in every
    assert found.core == oracle.core(case.exact, case.names, case.decision)
    assert set(found.came) == set(found.features) - set(start)
    assert set(found.went) == set(start) - set(found.features)
    if smallest:
        assert len(found.features) == min(map(len, every))
    elif any(set(one) <= set(start) for one in every):
        assert not found.came


def test_a_reduct_that_still_holds_is_left_alone():
    assert cs.reduct(XOR, "y").features == ["a", "b"]
    found = cs.reduct(XOR, "y", start=["c", "a"])
    assert (found.features, found.came, found.went, found.share) == (["a", "c"], {}, {}, 1)
    assert "nothing came or went" in repr(found)
    assert cs.reduct(XOR, "y", start=found).features == ["a", "c"]


def test_each_change_has_its_reason():
    table = XOR | {"c": [7] * 4, "d": [0, 0, 1, 1]}
    found = cs.reduct(table, "y", start=["a", "c", "d", "old"])
    assert "every reduct has it" in found.came["b"]
    assert [why.split()[:2] for why in found.went.values()] == [
        ["not", "needed"],
        ["set", "aside"],
        ["not", "among"],
    ]
    assert [step.feature for step in found.steps] == ["b"]


def test_an_approximate_reduct_is_mended_too():
    x = np.random.default_rng(0).integers(2, size=(2000, 8))
    y = x[:, 0] ^ (x[:, 1:6].sum(axis=1) == 5)
    found = cs.reduct(x, y, keep=0.7, start=[7])
    assert (found.features, list(found.went)) == ([0], [7])
    assert found.share == pytest.approx(cs.reduct(x, y, keep=0.7).share)


@pytest.fixture
def endless(monkeypatch):
    """A table that would take hours, under a clock that moves a tenth of a second when read."""
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 10)
    random = np.random.default_rng(0)
    return random.integers(2, size=(300, 80)), random.integers(2, size=300)


def test_a_list_cut_short_does_not_pass_for_whole(endless):
    with pytest.raises(cs.TimeLimitError, match="may be more") as raised:
        list(cs.reducts(*endless, time_limit=20))
    assert raised.value.found
    assert all(cs.is_reduct(endless[0], names, endless[1]) for names in raised.value.found[:3])


def test_a_list_that_ends_in_time_raises_nothing():
    assert sorted(cs.reducts(XOR, "y", time_limit=600)) == [("a", "b"), ("a", "c")]
    with pytest.raises(cs.OptionError, match="time_limit must be"):
        cs.reducts(XOR, "y", time_limit=-1)


def test_both_exact_searches_report_their_bounds(endless, caplog):
    with caplog.at_level(logging.WARNING, "catsieve"):
        cs.reduct(*endless, smallest=True, time_limit=8)
        with pytest.raises(cs.TimeLimitError):
            list(cs.reducts(*endless, max_size=8, time_limit=8))
    assert "the smallest reduct has" in caplog.text
    assert "reducts listed: 0; the smallest has" in caplog.text
