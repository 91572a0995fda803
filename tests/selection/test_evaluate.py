import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from typer.testing import CliRunner

import catsieve as cs
from catsieve import limits
from catsieve.cli import app


def loans(seed, rows, risk=0.0, drift=0.0):
    rng = np.random.default_rng(seed)
    x, kind = rng.normal(drift, size=rows), rng.choice(list("abc"), rows)
    is_bad = rng.logistic(size=rows) < x + (kind == "a") - 2 + risk
    days = [date(2024, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 90, rows)]
    return pl.DataFrame({"x": x, "kind": kind, "day": days, "y": np.where(is_bad, "bad", "good")})


@pytest.fixture(scope="module")
def profile():
    return cs.select(loans(0, 6000), "y", exclude="day")


def verdict(evaluation):
    return evaluation.describe().findings[0]


def test_the_metrics_are_those_of_scikit_learn(profile):
    new, weights = loans(1, 2000), np.random.default_rng(0).uniform(1, 3, 2000)
    found, chance = profile.evaluate(new, weights=weights), profile.predict_proba(new)[:, 1]
    truth = new["y"].to_numpy() == "good"
    false, true, _ = metrics.roc_curve(truth, chance, sample_weight=weights)
    assert found.ks == pytest.approx((true - false).max())
    assert found.auc == pytest.approx(metrics.auc(false, true))
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, chance, sample_weight=weights))
    assert found.predicted_rates[1] == pytest.approx(np.average(chance, weights=weights))
    assert found.actual_rates[1] == pytest.approx(np.average(truth, weights=weights))
    counts = metrics.confusion_matrix(new["y"], profile.predict(new).astype(str))
    assert profile.evaluate(new).confusion.tolist() == counts.tolist()


def test_the_first_sentence_tells_a_change_that_stability_cannot_see(profile):
    changed = profile.evaluate(loans(2, 3000, risk=1))
    assert max(changed.stability.values()) < 0.02
    assert "does not hold" in verdict(changed)
    assert f"against an actual {changed.actual_rates[0]:.1%}" in verdict(changed)


@pytest.mark.parametrize("rows", [40, 400, 4000])
def test_rows_like_the_fitted_ones_raise_no_alarm(profile, rows):
    verdicts = [verdict(profile.evaluate(loans(seed, rows), by="day")) for seed in range(1, 21)]
    assert verdicts.count(f"The model holds on these {rows:,} rows.") >= 19


def test_stability_needs_no_target(profile):
    assert profile.evaluate(loans(0, 6000)).score_stability == pytest.approx(0, abs=1e-9)
    new = loans(3, 3000, drift=1).drop("y")
    found = profile.evaluate(new)
    assert (found.tau, found.auc, found.rows, found.all_rows) == (None, None, 0, 3000)
    assert "x and the score have shifted" in verdict(found)
    assert verdict(profile.evaluate(loans(3, 500).drop("y"), by="kind")).endswith("are stable.")
    old = profile.binning.table("kind")["share"].to_numpy()
    now = np.bincount(profile.binning.transform(new, codes=True)["kind"]) / 3000
    assert found.stability["kind"] == pytest.approx((now - old) @ np.log(now / old))


def test_parts_are_evaluated_as_if_alone_in_any_batches(profile, tmp_path, monkeypatch):
    new = loans(4, 3000).with_columns(y=pl.when(pl.col("day").dt.month() < 3).then("y"))
    whole = profile.evaluate(new, by="day")
    assert list(whole.by) == ["2024-01", "2024-02", "2024-03"]
    alone = profile.evaluate(new.filter(pl.col("day").dt.month() == 2))
    assert whole.by["2024-02"].tau == pytest.approx(alone.tau)
    assert whole.by["2024-02"].stability == pytest.approx(alone.stability)
    assert whole.to_frame()["tau"].is_null().to_list() == [False, False, True]
    assert list(profile.evaluate(new, by="day", period="quarter").by) == ["2024-Q1"]
    assert list(profile.evaluate(new, by="kind").by) == ["a", "b", "c"]
    assert next(iter(profile.evaluate(new, by="x").by)).startswith("(-inf")
    new.write_csv(tmp_path / "new.csv")
    profile.save(tmp_path / "model.json")
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 700)
    paths = [str(tmp_path / name) for name in ("model.json", "new.csv")]
    printed = json.loads(CliRunner().invoke(app, ["evaluate", *paths, "--by=day", "--json"]).stdout)
    for name in ("tau", "ks", "log_loss", "stability", "score_stability"):
        assert printed["by"]["2024-02"][name] == pytest.approx(getattr(alone, name))


def test_dask_gives_the_same_figures(profile):
    frames = pytest.importorskip("dask.dataframe")
    new = loans(5, 900).to_pandas()
    with pytest.importorskip("distributed").Client(processes=False, dashboard_address=None):
        lazy = profile.evaluate(frames.from_pandas(new, 3), by="day")
    whole = profile.evaluate(new, by="day")
    assert lazy.to_frame()["ks"].to_list() == pytest.approx(whole.to_frame()["ks"].to_list())


def test_bad_splits_are_refused(profile):
    new = loans(6, 2000)
    with pytest.raises(cs.OptionError, match="needs dates"):
        profile.evaluate(new, by="kind", period="year")
    with pytest.raises(cs.OptionError, match="more than 1,000 parts"):
        profile.evaluate(new, by=np.arange(2000))
