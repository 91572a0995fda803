"""Segments do all that a profile does."""

import json
import pickle
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import catsieve as cs
from catsieve.cli import app

RELEASED = Path(__file__).parents[1] / "model" / "saved" / "version-2"
COLUMNS = ["age", "job", "noise"]


def people(seed, rows=4000):
    rng = np.random.default_rng(seed)
    age, job = rng.integers(20, 70, rows), rng.choice(["clerk", "cook", "nurse"], rows)
    amount = 2.0 * (age > 45) + (job == "cook") + rng.normal(size=rows)
    grade = np.digitize(amount, [0, 1.5, 3])
    return pl.DataFrame(
        {
            "age": age,
            "job": job,
            "noise": rng.integers(0, 4, rows),
            "amount": amount,
            "event": amount > 2.5,
            "grade": grade,
            "brand": np.where(amount > 2, "a", rng.choice(["b", "c", "d"], rows)),
        }
    )


OLD, NEW = people(0), people(1)
TARGETS = {
    "two classes": ("event", {}),
    "classes": ("brand", {}),
    "one class sought": ("brand", {"of": "a"}),
    "two classes sought": ("brand", {"of": ["b", "c"]}),
    "ordered": ("grade", {"ordered": ["grade"]}),
    "quantity": ("amount", {}),
}


@pytest.fixture(scope="module", params=TARGETS)
def found(request):
    target, options = TARGETS[request.param]
    return cs.segments(OLD, target, columns=COLUMNS, groups=False, **options)


def test_segments_hold_on_rows_like_the_fitted_ones(found):
    check = found.evaluate(NEW, by="noise")
    assert check.describe().findings[0] == "The model holds on these 4,000 rows."
    assert check.tau == pytest.approx(found.held_out_tau, abs=0.04)
    assert check.score_stability < 0.02
    assert list(check.by) == [0, 1, 2, 3]
    np.testing.assert_allclose(check.observed, check.expected, atol=0.04)


def test_segments_do_not_hold_when_a_column_breaks(found):
    broken = NEW.with_columns(pl.col("age").shuffle(0))
    assert "does not hold" in found.evaluate(broken).describe().findings[0]
    older = NEW.filter(pl.col("age") > 40).select(COLUMNS)
    assert "age" in found.evaluate(older).describe().findings[0]


def test_an_evaluation_of_segments_is_that_of_their_predictions():
    found = cs.segments(OLD, "event", columns=COLUMNS)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(NEW))
    check, chance = found.evaluate(NEW, weights=weights), found.predict_proba(NEW)[:, 1]
    truth = NEW["event"].to_numpy()
    losses = [weights @ (one - truth) ** 2 for one in (chance, OLD["event"].mean())]
    assert check.tau == pytest.approx(1 - losses[0] / losses[1])
    assert check.auc == pytest.approx(roc_auc_score(truth, chance, sample_weight=weights))


def test_sought_classes_are_judged_on_their_joint_share():
    found = cs.segments(OLD, "brand", of=["b", "c"], columns=COLUMNS)
    chance = found.predict_proba(NEW)[:, 1:3].sum(1)
    before, truth = (one["brand"].is_in(["b", "c"]).to_numpy() for one in (OLD, NEW))
    tau = 1 - ((chance - truth) ** 2).sum() / ((before.mean() - truth) ** 2).sum()
    assert found.evaluate(NEW).tau == pytest.approx(tau)
    assert 'predicting whether brand is "b" or "c"' in found.evaluate(NEW).describe().findings[1]


def test_saved_and_pickled_segments_evaluate_and_explain_alike(found, tmp_path):
    found.save(tmp_path / "model.json")
    for again in cs.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(found)):
        assert again.evaluate(NEW).to_dict() == found.evaluate(NEW).to_dict()
        assert again.explain(NEW).equals(found.explain(NEW))


def test_an_explanation_adds_up_to_the_prediction(found):
    parts = found.explain(NEW)
    total = parts.select("(base)", *found.features).sum_horizontal()
    if not found.classes:
        np.testing.assert_allclose(total, found.predict(NEW))
        return
    chances = found.predict_proba(NEW)
    np.testing.assert_allclose(total, chances[:, 1] if chances.shape[1] == 2 else chances.max(1))
    first = found.explain(NEW, of=found.classes[0]).drop("(class)").sum_horizontal()
    np.testing.assert_allclose(first, chances[:, 0], atol=1e-12)


def test_each_column_is_credited_with_its_own_effect():
    parts = cs.segments(OLD, "amount", columns=COLUMNS).explain(NEW)
    is_old, is_cook = NEW["age"] > 45, NEW["job"] == "cook"
    assert parts.columns == ["(base)", "age", "job"]
    np.testing.assert_allclose(parts["(base)"], OLD["amount"].mean())
    np.testing.assert_allclose(parts["age"], 2 * (is_old - is_old.mean()), atol=0.15)
    np.testing.assert_allclose(parts["job"], is_cook - is_cook.mean(), atol=0.15)


def test_a_segment_of_several_leaves_is_explained_along_each_path(tmp_path):
    content = json.loads((RELEASED / "segments.json").read_bytes())
    saved, second = content["segments"], {"feature": 1, "bins": [0], "yes": 0, "no": 1}
    saved["tree"] = {"feature": 0, "bins": [0], "yes": second, "no": 1}
    saved["segments"] = [saved["segments"][0], saved["segments"][-1]]
    saved["segments"][0]["share"], saved["segments"][1]["share"] = 0.25, 0.75
    (tmp_path / "model.json").write_text(json.dumps(content))
    found, jobs = cs.load(tmp_path / "model.json"), pl.read_csv(RELEASED / "others.csv")[["job"]]
    rows = jobs.join(pl.DataFrame({"age": range(0, 100, 10)}), how="cross")
    parts = found.explain(rows).drop("(class)")
    np.testing.assert_allclose(parts.sum_horizontal(), found.predict_proba(rows)[:, 1])
    assert parts.n_unique() == 3


def test_one_segment_explains_nothing_and_removes_no_errors():
    found = cs.segments(OLD, "event", columns=["noise"])
    assert found.explain(NEW).columns == ["(class)", "(base)"]
    assert found.evaluate(NEW).tau == pytest.approx(0, abs=1e-9)


def test_segments_draw_classes_in_proportion():
    found = cs.segments(OLD, "event", columns=COLUMNS)
    drawn = found.predict(NEW, method="proportional")
    assert drawn.mean() == pytest.approx(found.predict_proba(NEW)[:, 1].mean(), abs=0.02)
    assert (drawn != found.predict(NEW)).any()


def test_a_query_of_segments_can_give_the_bins():
    found = cs.segments(OLD, "event", columns=COLUMNS)
    answer = duckdb.connect().register("t", NEW).sql(found.to_sql("t", bins=True)).pl()
    assert answer["segment"].to_list() == found.assign(NEW).tolist()
    assert answer["age_bin"].to_list() == found.binning.transform(NEW)["age"].to_list()


def test_the_command_evaluates_released_segments_but_not_bins(tmp_path):
    found, rows = cs.load(RELEASED / "segments.json"), pl.read_csv(RELEASED / "others.csv")
    rows = rows.with_columns(pl.Series(found.target[0], found.predict(rows, method="proportional")))
    rows.write_csv(path := tmp_path / "rows.csv")

    def evaluate(name):
        return CliRunner().invoke(app, ["evaluate", str(RELEASED / name), str(path), "--json"])

    printed = json.loads(evaluate("segments.json").stdout)
    assert printed == found.evaluate(rows).to_dict()
    assert printed["auc"] > 0.55
    assert "holds only bins" in str(evaluate("binning.json").exception)
