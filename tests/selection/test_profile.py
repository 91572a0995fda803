import json
import pickle

import numpy as np
import pandas as pd
import pytest

import catsieve as cs
from tests import oracle


def simulate(seed, rows):
    """A table, and the true chance of "yes" in each row."""
    rng = np.random.default_rng(seed)
    job, age = rng.choice(["clerk", "nurse", "pilot"], rows), rng.integers(18, 80, rows)
    chance = 1 / (1 + np.exp(1.5 - 2 * (job == "pilot") - 1.5 * (age > 50)))
    y = np.where(rng.random(rows) < chance, "yes", "no")
    return pd.DataFrame({"job": job, "age": age, "noise": rng.normal(size=rows), "y": y}), chance


@pytest.fixture(scope="module")
def profile():
    return cs.select(simulate(0, 6000)[0], "y")


def test_steps_and_association_agree_with_the_reference(profile):
    table = simulate(0, 6000)[0]
    cells = profile.binning.transform(table, codes=True).assign(y=table["y"]).value_counts()
    exact = oracle.table(cells.index.names, cells.index, cells.tolist())
    for at, step in enumerate(profile.steps, 1):
        assert step.tau == pytest.approx(float(oracle.tau(exact, ["y"], profile.features[:at])))
        assert step.cells == oracle.domain_size(exact, profile.features[:at])
    matrix = np.array(oracle.gamma(exact, ["y"], profile.features), float)
    assert profile.association.matrix == pytest.approx(matrix)
    assert sum(step.gain for step in profile.steps) == pytest.approx(profile.tau)


def test_probabilities_are_near_the_truth(profile):
    new, chance = simulate(1, 2000)
    probabilities = profile.predict_proba(new[["noise", "age", "job"]])
    assert probabilities.sum(1) == pytest.approx(1)
    assert np.abs(probabilities[:, 1] - chance).mean() < 0.025
    assert (profile.predict(new) == np.where(probabilities[:, 1] > 0.5, "yes", "no")).all()


def test_proportional_prediction_is_a_seeded_draw(profile):
    new = pd.DataFrame({"job": ["pilot"] * 20_000, "age": 30})
    drawn = profile.predict(new, method="proportional", seed=3)
    assert (drawn == "yes").mean() == pytest.approx(profile.predict_proba(new)[0, 1], abs=0.015)
    assert (drawn == profile.predict(new, method="proportional", seed=3)).all()
    assert (drawn != profile.predict(new, method="proportional", seed=4)).any()


def test_an_unseen_level_counts_as_average_and_is_counted(profile):
    new = pd.DataFrame({"job": ["clerk", "judge", None, "pilot"], "age": 30, "y": "no"})
    with pytest.warns(cs.UnseenLevelWarning, match="2 rows.*job"):
        clerk, judge, missing, pilot = profile.predict_proba(new)[:, 1]
    assert clerk < judge == missing < pilot
    assert profile.evaluate(new).unseen_rows == 2


def test_a_missing_column_is_named(profile):
    with pytest.raises(cs.ColumnError, match="'age'"):
        profile.predict(pd.DataFrame({"job": ["clerk"]}))


def test_evaluate_is_the_brier_skill_on_weighted_rows(profile):
    new = simulate(2, 3000)[0]
    weights = np.random.default_rng(0).uniform(0, 3, len(new))
    truth, probabilities = pd.get_dummies(new["y"]).to_numpy(float), profile.predict_proba(new)
    model, plain = (
        weights @ ((guess - truth) ** 2).sum(1) for guess in (probabilities, profile.class_shares)
    )
    evaluation = profile.evaluate(new, weights=weights)
    assert evaluation.tau == pytest.approx(1 - model / plain)
    observed = (truth.T * weights) @ probabilities / (weights @ truth)[:, None]
    assert evaluation.observed == pytest.approx(observed)
    assert evaluation.observed == pytest.approx(evaluation.expected, abs=0.03)


def test_held_out_tau_foretells_new_rows(profile):
    fresh = profile.evaluate(simulate(3, 100_000)[0]).tau
    assert 0.005 < profile.held_out_tau_se < 0.02
    assert profile.held_out_tau == pytest.approx(fresh, abs=2.5 * profile.held_out_tau_se)


def test_held_out_tau_repeats_the_choice_of_columns():
    rng = np.random.default_rng(0)
    profile = cs.select(rng.integers(0, 3, (200, 400)), rng.integers(0, 2, 200), k=8)
    assert profile.held_out_tau < 0.02


def test_counted_rows_are_split_like_repeated_ones(profile):
    cells = simulate(0, 6000)[0].drop(columns="noise").value_counts().reset_index()
    held_out = cs.select(cells, "y", counts="count").held_out_tau
    assert held_out == pytest.approx(profile.held_out_tau, abs=0.01)


def test_groups_keep_a_patient_from_predicting_themself():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(100), 20)
    table = {"ward": patient.astype(str), "patient": patient, "y": rng.integers(0, 2, 100)[patient]}
    assert cs.select(table, "y", exclude="patient").held_out_tau > 0.9
    assert cs.select(table, "y", groups="patient").held_out_tau < 0.05


def test_a_pickle_holds_the_figure_and_no_rows():
    table = simulate(0, 50_000)[0]
    profile = cs.select(table, "y")
    assert pickle.loads(pickle.dumps(profile)).held_out_tau is None
    figure, pickled = profile.held_out_tau, pickle.dumps(profile)
    assert len(pickled) < 10_000
    assert pickle.loads(pickled).held_out_tau == figure
    assert (pickle.loads(pickled).predict_proba(table) == profile.predict_proba(table)).all()


def test_later_changes_to_the_data_do_not_reach_the_profile():
    rng = np.random.default_rng(0)
    matrix = np.asfortranarray(rng.integers(0, 2, (500, 3), np.uint8))
    y = matrix[:, 0] ^ (rng.random(500) < 0.1)
    expected, profile = cs.select(matrix, y).held_out_tau, cs.select(matrix, y)
    matrix[:], y[:] = 200, 200
    assert profile.held_out_tau == expected


def test_a_profile_of_nothing_predicts_the_class_shares():
    table = {"x": [0, 1] * 50, "y": [True, True, True, True, False, False] * 16 + [True] * 4}
    profile = cs.select(table, "y")
    assert profile.predict_proba(table) == pytest.approx(np.tile([0.32, 0.68], (100, 1)))
    assert profile.predict(table).tolist() == [True] * 100
    assert "No column explains y" in repr(profile)
    assert profile.to_frame().is_empty()


def test_every_face_of_a_profile_tells_the_same(profile):
    printed = json.loads(json.dumps(profile.to_dict(), allow_nan=False))
    assert printed["features"] == profile.to_frame()["column"].to_list() == ["job", "age"]
    assert f"{printed['held_out_tau']:.3f}" in repr(profile)
    assert "job is pilot and age &gt; 50" in profile.to_html()


def test_two_groups_are_enough_to_hold_one_out_and_one_is_not():
    table = simulate(0, 5000)[0]
    assert cs.select(table, "y", groups=np.arange(5000) % 2).held_out_tau > 0.15
    with pytest.raises(cs.DataError, match="one group"):
        _ = cs.select(table, "y", groups=np.zeros(5000)).held_out_tau
