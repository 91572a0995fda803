from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter
from catsieve.measures.class_weights import class_alphas, class_scales
from catsieve.measures.gains.baseline import Baseline
from catsieve.measures.gains.gain import level_gains
from tests import oracle


def gains_given(given, x, y, scheme="gk", **keywords):
    request = Request(target=y, columns=["given", "x"], nominal="all", **keywords)
    counter = open_counter({"given": given, "x": x}, request)
    shares = counter.root.weight / counter.root.weight.sum()
    scales = class_scales(class_alphas(scheme, counter.schema.classes, shares), shares)
    baseline = Baseline.of(counter.cells([counter.view(0)]), scales, counter.schema.weighted)
    table = counter.count(baseline.cells, counter.view(1))
    return baseline, level_gains(baseline, table, counter.schema.sizes[1:])


def rows(*tops, most):
    row = st.tuples(*(st.integers(0, top) for top in tops))
    return st.lists(row, min_size=2, max_size=most).filter(lambda all: len({r[2] for r in all}) > 1)


@given(rows(2, 3, 2, 4, most=25), st.sampled_from(["gk", "equal", "inverse"]))
def test_gain_is_the_rise_in_tau(table, scheme):
    given, x, y, weights = np.array(table).T
    baseline, gains = gains_given(given, x, y, scheme, weights=weights + 1)
    exact = oracle.table(["given", "x", "y"], [row[:3] for row in table], (weights + 1).tolist())
    before, after = (oracle.tau(exact, ["y"], by, scheme) for by in (["given"], ["given", "x"]))
    assert baseline.tau == pytest.approx(float(before), abs=1e-12)
    assert gains.cellwise.gain[0] / baseline.initial == pytest.approx(after - before, abs=1e-12)
    assert gains.pooled.gain[0] <= gains.cellwise.gain[0] + 1e-12


@given(rows(1, 2, 2, most=7), st.sampled_from(["gk", "inverse"]))
def test_moments_are_those_of_shuffling_within_cells(table, scheme):
    given, x, y = np.array(table).T
    baseline, gains = gains_given(given, x, y, scheme)
    one_hot = (y[:, None] == np.unique(y)) * np.sqrt(baseline.scales)
    mean = variance = 0
    for cell in set(given):
        residuals = one_hot[given == cell] - one_hot[given == cell].mean(0)
        members = x[given == cell, None] == np.unique(x[given == cell])
        shuffled = residuals[list(permutations(range(len(residuals))))]
        draws = (((members.T @ shuffled) ** 2).sum(2) / members.sum(0)).sum(1)
        mean, variance = mean + draws.mean(), variance + draws.var()
    assert gains.cellwise.mean[0] == pytest.approx(mean, abs=1e-12)
    assert gains.cellwise.variance[0] == pytest.approx(variance, abs=1e-12)


def test_p_value_is_near_pearsons_on_a_full_table_of_two_classes():
    counts = np.array([[520, 480], [470, 530], [515, 485]])
    x, y = np.indices(counts.shape).reshape(2, -1)
    _, gains = gains_given(x * 0, x, y, counts=counts.ravel())
    expected = chi2_contingency(counts).pvalue
    assert np.exp(gains.cellwise_log_p()[0]) == pytest.approx(expected, rel=0.02)


def test_p_values_keep_their_order_past_underflow():
    x = np.array([0, 1])
    tails = [gains_given(x * 0, x, x, counts=[n, n])[1].cellwise_log_p() for n in (5e3, 6e3)]
    assert -np.inf < tails[1][0] < tails[0][0] < np.log(1e-300)
