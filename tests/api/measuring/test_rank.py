import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catsieve as cs
from tests import oracle
from tests.api.measuring.tables import cases, close, survey


def theil_u(table, y, x):
    return oracle.mutual_information(table, y, x) / oracle.entropy(table, y)


EXACT = {
    "tau": oracle.tau,
    "lambda": oracle.lambda_,
    "theil_u": theil_u,
    "mutual_information": oracle.mutual_information,
}


@pytest.mark.parametrize("measure", EXACT)
@given(cases(), st.sampled_from([[], ["c"], ["c", "b"]]))
def test_gains_agree_with_the_oracle(measure, case, known):
    found = cs.rank(case.data, "y", known, measure=measure, columns=["a", "b"], **case.keywords)
    before = EXACT[measure](case.exact, ["y"], known)
    joints = [[*known, name] for name in found.features]
    close(found.scores, [EXACT[measure](case.exact, ["y"], by) - before for by in joints])
    assert found.cells.tolist() == [oracle.domain_size(case.exact, by) for by in joints]
    assert (np.diff(found.scores) < 1e-9).all()


@pytest.mark.parametrize("scheme", ["gk", "inverse", {0: 1, 1: 0, 2: 3}])
@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 600)])
@pytest.mark.parametrize("missing", ["level", "drop"])
def test_each_column_scores_as_in_associate(scheme, weights, missing):
    data = pd.DataFrame(survey())
    data.loc[::7, "a"] = data.loc[::5, "b"] = np.nan
    keywords = {"class_weights": scheme, "weights": weights, "missing": missing}
    found = cs.rank(data, "y", **keywords)
    alone = [cs.associate(data, "y", name, **keywords) for name in found.features]
    close(found.scores, [one.tau_adjusted for one in alone])
    close(found.tau, [one.tau for one in alone])
    close(found.p_values, [one.p_value for one in alone])


def test_dropping_leaves_out_rows_that_lack_a_given_value():
    data = pd.DataFrame(survey()).drop(columns="amount")
    data.loc[::7, "a"] = data.loc[::5, "b"] = np.nan
    found = cs.rank(data, "y", "a", missing="drop")
    for name, score in zip(found.features, found.scores, strict=True):
        close(score, cs.rank(data[["a", name, "y"]].dropna(), "y", "a").scores[0])


def test_a_column_filled_for_one_class_is_undefined_and_last():
    data = survey()
    data["partial"] = np.where(data["y"] == 0, data["b"], np.nan)
    found = cs.rank(data, "y", missing="drop")
    assert found.features[-1] == "partial"
    assert np.isnan(found.scores[-1])
    assert "Undefined for partial" in repr(found)


def test_many_levels_of_noise_do_not_win():
    data = survey() | {"zip": np.random.default_rng(1).integers(0, 250, 600).astype(str)}
    data["id"] = np.arange(600)
    found = cs.rank(data, "y")
    assert cs.rank(data, "y", measure="tau").features[0] == "zip"
    assert found.features[0] == "a"
    assert list(found.set_aside) == ["id"]


def test_given_reveals_an_interaction_and_hides_a_twin():
    a, b, noise = np.random.default_rng(0).integers(0, 2, (3, 400))
    found = cs.rank({"a": a, "twin": 1 - a, "noise": noise, "b": b}, a ^ b, given="a")
    assert found.features[0] == "b"
    assert found.scores[0] > 0.98
    assert found.scores[found.features.index("twin")] == 0


def test_ties_go_to_fewer_cells_and_then_the_earlier_column():
    fine = np.arange(120) % 6
    data = {"fine": fine, "second": fine % 2, "first": 1 - fine % 2}
    assert cs.rank(data, fine % 2).features == ["second", "first", "fine"]


def test_errors():
    with pytest.raises(cs.OptionError, match="no target"):
        cs.rank(survey(), None)
    with pytest.raises(cs.OptionError, match="measure must be"):
        cs.rank(survey(), "y", measure="gini")
    with pytest.raises(cs.ColumnError, match="amount"):
        cs.rank(survey(), "y", "amuont")
    with pytest.raises(cs.DataError, match="no columns to rank"):
        cs.rank(survey(), "y", "a", columns="a")
