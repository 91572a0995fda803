import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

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


def test_steps_lifts_and_matrix_are_those_of_new_rows():
    rng = np.random.default_rng(0)

    def draw(rows):
        x = rng.normal(size=(rows, 4))
        table = pd.DataFrame(x).assign(shop=rng.integers(0, 300, rows).astype(str))
        scores = x[:, :3] @ [[0, 1, 1], [0, 0.6, -0.6], [0, 0, 0.4]] + [1, 0, -2]
        return table, (scores + rng.gumbel(size=(rows, 3))).argmax(1)

    (table, y), (new, new_y) = draw(4000), draw(100_000)
    profile = cs.select(table, y, k=5)
    for count, step in enumerate(profile.steps, 1):
        first = cs.select(table, y, columns=profile.features[:count], k=count)
        assert step.tau == pytest.approx(first.evaluate(new, new_y).tau, abs=0.015)
    assert sum(step.gain for step in profile.steps) == pytest.approx(profile.held_out_tau)
    assert [abs(step.gain) < 0.002 for step in profile.steps[3:]] == [True, True]
    assert [step.chosen_in for step in profile.steps[:2]] == [1, 1]
    assert profile.leading_features == [0, 1]
    observed = profile.evaluate(new, new_y).observed
    assert profile.association.matrix == pytest.approx(observed, abs=0.02)
    lift = (observed.diagonal() - profile.class_shares) / (1 - profile.class_shares)
    assert profile.association.vector == pytest.approx(lift, abs=0.03)


def test_training_tau_of_a_saturated_profile_is_the_references():
    cells = {"a": [0, 0, 1, 1] * 2, "b": [0, 1] * 4, "y": [0] * 4 + [1] * 4}
    counts = [9000, 2000, 4000, 7000, 1000, 8000, 3000, 500]
    exact = oracle.table(list(cells), zip(*cells.values(), strict=True), counts)
    tau = float(oracle.tau(exact, ["y"], ["a", "b"]))
    assert cs.select(cells, "y", counts=counts).tau == pytest.approx(tau, abs=1e-4)


def test_equal_effects_are_equally_important_whichever_enters_first():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 3)) + rng.normal(size=(20_000, 1))
    profile = cs.select(x, x.sum(1) / 2 + rng.logistic(size=20_000) > 0)
    assert profile.steps[0].gain > 4 * profile.steps[2].gain
    assert list(profile.importance.values()) == pytest.approx([1 / 3] * 3, abs=0.04)
    assert sum(profile.importance.values()) == pytest.approx(1)


def test_an_explanation_adds_up_to_the_probability(profile):
    new = pd.DataFrame({"job": ["pilot", "clerk"], "age": [30, 70]})
    parts = profile.explain(new)
    assert parts.columns == ["(class)", "(base)", "job", "age"]
    assert parts["(class)"].to_list() == ["yes", "yes"]
    assert parts[:, 1:].sum_horizontal().to_list() == pytest.approx(
        profile.predict_proba(new)[:, 1]
    )
    assert np.sign(parts[:, 2:].to_numpy()).tolist() == [[1, -1], [-1, 1]]
    assert profile.explain(new, of="no")[:, 2:].to_numpy() == pytest.approx(
        -parts[:, 2:].to_numpy()
    )
    with pytest.raises(cs.OptionError, match="no and yes"):
        profile.explain(new, of="maybe")


def test_auc_is_scikit_learns(profile):
    new = simulate(1, 3000)[0]
    weights = np.random.default_rng(0).uniform(0, 3, len(new))
    auc = roc_auc_score(new["y"], profile.predict_proba(new)[:, 1], sample_weight=weights)
    assert profile.evaluate(new, weights=weights).auc == pytest.approx(auc)
    assert profile.held_out_auc == pytest.approx(auc, abs=0.03)
    assert f"AUC {profile.held_out_auc:.3f}" in " ".join(profile.describe().findings)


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
    assert cs.select(table, "y", exclude="patient", groups=False).held_out_tau > 0.9
    assert cs.select(table, "y", exclude="patient").held_out_tau < 0.05
    assert cs.select(table, "y", groups="patient").held_out_tau < 0.05


def test_a_pickle_holds_the_figure_and_no_rows():
    table = simulate(0, 50_000)[0]
    profile = cs.select(table, "y")
    pickled, figure = pickle.dumps(profile), profile.held_out_tau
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
    assert "over 50" in profile.to_html()


def test_two_groups_are_enough_to_hold_one_out_and_one_is_not():
    table = simulate(0, 5000)[0]
    assert cs.select(table, "y", groups=np.arange(5000) % 2).held_out_tau > 0.15
    with pytest.raises(cs.DataError, match="one group"):
        _ = cs.select(table, "y", groups=np.zeros(5000)).held_out_tau


@pytest.mark.parametrize("seed", range(3))
def test_a_value_that_only_held_out_rows_have_does_not_spoil_its_bin(seed):
    x = np.random.default_rng(seed).normal(size=400)
    assert cs.select({"x": x}, x > 0).held_out_tau > 0.95
