import json
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import catsieve as cs
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter
from tests import oracle
from tests.api.measuring.tables import cases, close, or_nan, survey

SCHEMES = st.sampled_from(["gk", "equal", "inverse"])


@given(cases(), st.sampled_from([[], ["a"], ["a", "b"], ["c", "b", "a"]]), SCHEMES)
def test_agrees_with_the_oracle(case, by, scheme):
    found = cs.associate(case.data, "y", by, class_weights=scheme, **case.keywords)
    arguments = case.exact, ["y"], by
    close(found.matrix, oracle.gamma(*arguments))
    close(found.vector, oracle.theta(*arguments))
    close(found.tau, oracle.tau(*arguments, scheme))
    for name in ("omega", "phi", "lambda_", "conditional_entropy", "mutual_information", "rho"):
        close(getattr(found, name), or_nan(getattr(oracle, name), *arguments))
    close(found.joint_entropy, oracle.entropy(case.exact, [*by, "y"]))
    close(found.eta, oracle.eta(case.exact, "y", by))
    close(found.ep, oracle.ep(case.exact, ["y"]))
    close(found.rho_given(by[:1]), oracle.rho_given(*arguments, by[:1]))
    assert found.cells == oracle.domain_size(case.exact, by)
    assert found.joint_cells == oracle.domain_size(case.exact, [*by, "y"])


@given(cases())
def test_a_joint_target(case):
    found = cs.associate(case.data, ["c", "y"], "a", **case.keywords)
    assert found.classes == oracle.categories(case.exact, ["c", "y"])
    close(found.matrix, oracle.gamma(case.exact, ["c", "y"], ["a"]))


@given(cases())
def test_errors_of_both_kinds_follow_from_the_matrix(case):
    found = cs.associate(case.data, "y", "a", **case.keywords)
    joint = found.shares[:, None] * found.matrix
    close(found.miss_rates, 1 - found.matrix.diagonal())
    close(found.false_alarm_rates, (joint.sum(axis=0) - joint.diagonal()) / (1 - found.shares))


def test_agrees_with_scipy_and_scikit_learn():
    data = survey()
    x, y = data["b"], data["y"]
    found, table = cs.associate(data, "y", "b"), pd.crosstab(x, y).to_numpy()
    close(found.cramers_v, stats.contingency.association(table))
    close(found.entropy, stats.entropy(table.sum(axis=0), base=2))
    close(found.mutual_information, metrics.mutual_info_score(x, y) / math.log(2))
    close(found.theil_u, metrics.homogeneity_score(y, x))
    close(found.rho, metrics.normalized_mutual_info_score(x, y, average_method="geometric"))


def test_the_p_value_is_near_chi_squared_for_two_classes():
    table = [[520, 480], [470, 530], [500, 500]]
    expected = stats.chi2_contingency(table).pvalue
    assert cs.associate(table).p_value == pytest.approx(expected, rel=0.05)


def test_tau_adjusted_is_the_usual_formula_until_cells_near_rows():
    found = cs.associate(survey(), "y", ["a", "b", "noise"])
    close(found.tau_adjusted, 1 - (1 - found.tau) * 599 / (600 - found.cells))
    data = {"name": np.minimum(np.arange(600), 597).astype(str), "y": np.arange(600) // 300}
    lonely = cs.associate(data, "y", "name")
    assert lonely.tau == 1
    assert 0 < lonely.tau_adjusted < 0.01
    assert "cells of fewer than" in lonely.interval().reason


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 600)])
def test_degenerate_predictors_are_exact(weights):
    data = survey() | {"same": np.zeros(600), "twin": 5 - survey()["y"]}
    constant, twin = (cs.associate(data, "y", by, weights=weights) for by in ("same", "twin"))
    for name in ("tau", "tau_adjusted", "lambda_", "theil_u"):
        assert (getattr(constant, name), getattr(twin, name)) == (0, 1)
    assert (constant.mutual_information, constant.p_value) == (0, 1)
    close([constant.rho, constant.cramers_v, twin.rho, twin.cramers_v], [np.nan, np.nan, 1, 1])
    assert "undefined for a constant predictor" in repr(constant)


def test_many_valued_numbers_are_binned_without_the_target():
    data = survey()
    data["amount"][:30] = np.nan
    found = cs.associate(data, "y", "amount")
    assert (found.binned, found.cells) == ({"amount": 10}, 11)
    assert "without looking" in repr(found)
    other = cs.associate(data, "noise", "amount")
    close(other.predictor_entropy, found.predictor_entropy)
    assert cs.associate(data, "y", "amount", nominal="amount").cells == 571


def test_a_column_of_mostly_zeros_keeps_its_tail():
    amount = np.concatenate([np.zeros(920), np.linspace(1, 9, 80)])
    assert cs.associate({"amount": amount}, amount > 5).tau > 0.85


def test_wide_joint_predictors_do_not_overflow():
    matrix = np.random.default_rng(0).integers(0, 10, (500, 41))
    assert cs.associate(np.vstack([matrix, matrix]), 40, range(40)).cells == 500


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({0: -1, 1: 1, 2: 1}, "negative"),
        ({0: 0, 1: 0, 2: 0}, "all zero"),
        ({0: 1, 1: 1, 2: 1, 7: 1}, "not a class"),
        ("balanced", "'gk'"),
    ],
)
def test_bad_class_weights(weights, message):
    with pytest.raises(cs.OptionError, match=message):
        cs.associate(survey(), "y", "a", class_weights=weights)
    with pytest.raises(cs.OptionError, match=message):
        cs.rank(survey(), "y", class_weights=weights)


@pytest.mark.parametrize(
    "call",
    [
        lambda found: found.interval("omega"),
        lambda found: found.interval(level=95),
        lambda found: found.interval("theta", of="absent"),
        lambda found: found.interval("tau", of=0),
        lambda found: found.retained("a", resamples=0),
        lambda found: found.retained("noise"),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(cs.CatsieveError):
        call(cs.associate(survey(), "y", ["a", "b"]))


def test_cells_chosen_by_the_target_carry_no_inference_and_no_rows():
    counter = open_counter(survey(20_000), Request(target="y"))
    cells = counter.cells([counter.view(0)])
    found = cs.Association.of(cells, counter.schema, ["a"], "gk", "the cells were chosen")
    saved = pickle.dumps(found)
    assert len(saved) < 3000
    assert pickle.loads(saved).tau == found.tau
    assert math.isnan(found.p_value)
    assert pickle.loads(pickle.dumps(found.interval())).reason == "the cells were chosen"
    assert "no p-value" in repr(found)
    json.dumps(found.to_dict(), allow_nan=False)


def test_retention_matches_a_bootstrap_of_rows():
    data = survey(500)
    whole = cs.associate(data, "y", ["a", "b"])
    found = whole.retained("a", resamples=4000)
    close(found.share, cs.associate(data, "y", "a").tau / whole.tau)

    def tau(x, y):
        table = np.bincount(3 * x + y, minlength=3 * x.max() + 3).reshape(-1, 3) / len(y)
        agreement = (table.sum(axis=0) ** 2).sum()
        return ((table**2 / table.sum(axis=1, keepdims=True)).sum() - agreement) / (1 - agreement)

    rng, shares = np.random.default_rng(0), []
    strata = [np.flatnonzero(data["y"] == klass) for klass in range(3)]
    for _ in range(2000):
        rows = np.concatenate([rng.choice(stratum, len(stratum)) for stratum in strata])
        a, b, y = (data[name][rows] for name in "aby")
        shares.append(tau(a, y) / tau(4 * a + b, y))
    close([found.low, found.high], np.quantile(shares, [0.025, 0.975]), 0.012)
    close(found.mean, np.mean(shares), 0.004)
    assert (whole.retained(["b", "a"]).low, whole.retained([]).high) == pytest.approx((1, 0))


def test_nothing_to_retain():
    with pytest.raises(cs.DataError, match="no association"):
        cs.associate([[5, 5], [5, 5]]).retained([])


def test_contingency_tables_match_their_rows():
    frame = pd.DataFrame(survey())
    expected = cs.associate(frame, "y", "a")
    table = pd.crosstab(frame["a"], frame["y"])
    labelled = pl.DataFrame({"a": list("uvw"), **{str(k): table[k].to_numpy() for k in table}})
    padded = np.pad(table.to_numpy(), ((0, 1), (1, 0)))
    with_totals = pd.crosstab(frame["a"], frame["y"], margins=True)
    for data in (table, table.to_numpy().tolist(), labelled, padded, with_totals):
        found = cs.associate(data)
        close(found.matrix, expected.matrix)
        close(
            [found.tau_adjusted, *found.interval()], [expected.tau_adjusted, *expected.interval()]
        )
    found = cs.associate(table)
    assert (found.by, found.target, found.classes) == (["a"], ["y"], [0, 1, 2])
    joint = cs.associate(pd.crosstab([frame["a"], frame["b"]], frame["y"], margins=True))
    close(joint.tau, cs.associate(frame, "y", ["a", "b"]).tau)


def test_a_table_of_shares_has_measures_but_no_inference():
    counts = np.array([[30, 10], [5, 55]])
    found = cs.associate(counts / 100)
    close(
        [found.tau, found.p_value, found.tau_adjusted], [cs.associate(counts).tau, np.nan, np.nan]
    )
    assert "shares" in found.interval().reason


@pytest.mark.parametrize(
    "data",
    [
        [[1, -2], [3, 4]],
        [[1, np.nan], [3, 4]],
        [[1, 2], [3]],
        [[0, 0], [0, 0]],
        {"a": ["u", "v"], "y": ["p", "q"]},
    ],
)
def test_what_is_not_a_contingency_table(data):
    with pytest.raises(cs.DataError, match="name the target"):
        cs.associate(data)


def test_numeric_row_labels_in_a_plain_frame_are_not_taken_for_counts():
    table = pd.DataFrame({"year": [2020, 2021], "yes": [50, 90], "no": [50, 10]})
    with pytest.raises(cs.DataError, match="labels or counts"):
        cs.associate(table)
    assert cs.associate(table, by="year").tau == pytest.approx(4 / 21)
    assert cs.associate(table.set_index("year")).tau == pytest.approx(4 / 21)
