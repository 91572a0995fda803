import json
import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import catsieve as cs
from catsieve.cli import app
from tests.model.sql import engines


def loans(seed, rows):
    """Risk falls with income, is lowest in middle age, and is high where income is refused."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(7, 0.6, rows), rng.integers(18, 80, rows)
    job, is_refused = rng.choice(["fixed", "temp", "own", None], rows), rng.random(rows) < 0.04
    risk = np.where(is_refused, 1, 1.5 * (7 - np.log(income))) + ((age - 45) / 22) ** 2
    is_bad = rng.logistic(size=rows) < risk + (job == "temp") - 2.5
    columns = {"income": np.where(is_refused, -999, income), "age": age, "job": job.tolist()}
    return pl.DataFrame(
        {**columns, "noise": rng.random(rows), "y": np.where(is_bad, "bad", "good")}
    )


TABLE, NEW, REFUSED = loans(0, 6000), loans(1, 20_000), {"income": [-999]}


@pytest.fixture(scope="module")
def card():
    return cs.scorecard(TABLE, "y", event="bad", special=REFUSED)


def steps(card, name):
    return np.diff(card.points[name][: len(card.binning.cuts[name]) + 1])


def test_points_are_on_the_scale_and_add_up(card):
    scores, reasons = card.score(NEW), card.reasons(NEW)
    assert scores.dtype == np.int64
    assert reasons.select(pl.sum_horizontal("^.*_points$")).to_series().to_list() == list(scores)
    bad, good = card.predict_proba(NEW).T
    assert good / bad == pytest.approx(50 * 2 ** ((scores - 600) / 20))
    other = cs.scorecard(TABLE, "y", event="good", pdo=40, base=(0, 1), special=REFUSED)
    bad, good = other.predict_proba(NEW).T
    assert bad / good == pytest.approx(2 ** (other.score(NEW) / 40))


def test_reasons_are_the_columns_furthest_below_average(card):
    for row in card.reasons(NEW[:200]).rows(named=True):
        lost = {name: own[-1] - row[f"{name}_points"] for name, own in card.points.items()}
        worst = [name for name in sorted(lost, key=lambda one: -lost[one]) if lost[name] > 0]
        assert [row[f"reason_{at}"] for at in (1, 2, 3)] == [*worst, None, None, None][:3]


def test_points_turn_only_where_the_data_clearly_do(card):
    assert set(card.features) == {"income", "age", "job"}
    assert (steps(card, "income") > 0).all()
    assert steps(card, "age")[0] > 0 > steps(card, "age")[-1]
    forced = cs.scorecard(TABLE, "y", event="bad", special=REFUSED, monotone="auto")
    assert (steps(forced, "age") <= 0).all()


def test_bins_are_few_round_and_hold_events():
    card = cs.scorecard(TABLE, "y", event="bad", special=REFUSED, max_bins=4, min_events=150)
    bins = card.to_frame().filter(~pl.col("bin").is_in(["-999", "(missing)", "(unseen)"]))
    assert bins["events"].min() >= 150
    assert bins["column"].value_counts()["count"].max() == 4
    assert all(cut % 50 == 0 for cut in card.binning.cuts["income"])


def test_a_step_with_no_events_on_one_side_moves_until_it_has_enough():
    x = np.arange(1000)
    card = cs.scorecard({"x": x}, (x >= 600) & (x % 2 == 0), event=True, min_events=10, columns="x")
    assert card.binning.cuts == {"x": [620]}


def test_held_out_figures_hold_on_new_rows(card):
    auc = roc_auc_score(NEW["y"] == "good", card.score(NEW))
    assert card.evaluate(NEW).auc == pytest.approx(auc)
    assert card.held_out_auc == pytest.approx(auc, abs=0.02)
    sections = {one.title: one.figure for one in card.describe().sections}
    roc, calibration = sections["ROC curve"], sections["Calibration"]
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(auc, abs=0.02)
    assert calibration.x == pytest.approx(calibration.y, abs=0.06)
    assert card.to_html().count("<svg") == 2


@pytest.mark.parametrize("opened", [engines.DuckDB, engines.SQLite])
def test_sql_gives_the_same_points_and_reasons(opened):
    names = {"age": "a'ge\n*/ \"; --", "job": "score"}
    card = cs.scorecard(TABLE.rename(names), "y", event="bad", special=REFUSED)
    odd = pl.DataFrame({"income": [None, 1e9], "age": [None, 3], "job": ["new", None]})
    new, engine = pl.concat([NEW[:500], odd], how="diagonal").rename(names), opened()
    engine.load(new)
    _, rows = engine.rows(card.to_sql("data", dialect=engine.dialect, bins=True))
    engine.connection.close()
    with pytest.warns(cs.UnseenLevelWarning):
        expected = card.reasons(new).hstack(card.binning.transform(new).rename(lambda a: a + "_"))
    assert [row[new.width + 1 :] for row in rows] == expected.rows()


def test_commands_fit_save_and_apply(card, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    table, model, scored = (tmp_path / name for name in ("t.parquet", "card.json", "out.parquet"))
    TABLE.write_parquet(table)
    options = "-t", "y", "--event=bad", "--special=income=-999", "--monotone=income=down", "--json"
    assert json.loads(run("scorecard", table, *options, "--save", model))["event"] == "bad"
    run("apply", model, table, "-o", scored)
    assert pl.read_parquet(scored).drop(TABLE.columns).equals(card.reasons(TABLE))
    for copy in (cs.load(model), pickle.loads(pickle.dumps(card))):
        assert copy.to_frame().equals(card.to_frame())
    assert run("sql", model).strip() == card.to_sql("data")
    again = json.loads(run("select", table, "-t", "y", "--binning", model, "--json"))
    assert again["binning"]["cuts"] == card.binning.cuts


@pytest.mark.parametrize("verb", [cs.select, cs.scorecard])
def test_given_bins_are_kept_and_the_rest_chosen(verb):
    mine = cs.discretize(TABLE, "y", columns=["age", "job"], cuts={"age": [25, 30.5, 60, 200]})
    model = verb(TABLE, "y", event="bad", binning=mine, special=REFUSED)
    assert set(model.features) == {"income", "age", "job"}
    assert all(model.binning.columns[name].rule == one.rule for name, one in mine.columns.items())
    refused = NEW.filter(pl.col("income") == -999)
    assert "-999" in model.binning.table("income")["bin"]
    rate = (refused["y"] == "bad").mean()
    assert model.predict_proba(refused)[:, 0].mean() == pytest.approx(rate, abs=0.07)


@pytest.mark.parametrize("kind", ["classes", "quantity"])
def test_a_monotone_effect_never_turns_whatever_the_other_columns(kind):
    rng = np.random.default_rng(0)
    x, z = rng.uniform(0, 10, (2, 5000))
    y = x / 3 + np.sin(2 * x) + (x - 5) * (z - 5) / 10 + z / 4 + rng.logistic(size=5000)
    table = {"x": x, "z": z, "y": y if kind == "quantity" else y > 3}
    grid = {"x": np.tile(np.linspace(-1, 11, 200), 5), "z": np.repeat([0.0, 2, 5, 8, 10], 200)}
    slopes = []
    for monotone in (None, {"x": "up"}):
        model = cs.select(table, "y", monotone=monotone)
        means = model.predict(grid) if kind == "quantity" else model.predict_proba(grid)[:, 1]
        slopes.append(np.diff(means.reshape(5, -1)))
    assert slopes[0].min() < 0 <= slopes[1].min() < slopes[1].max()


def test_a_column_that_goes_the_other_way_is_left_out_with_a_note():
    profile = cs.select(TABLE, "y", event="bad", monotone={"income": "up"}, special=REFUSED)
    assert profile.binning.cuts["income"] == []
    profile = cs.select(TABLE.filter(pl.col("income") > 0), "y", monotone={"income": "down"})
    assert "income" not in profile.features
    assert "As asked, the rate of good may only fall with income." in profile.notes
    assert any(note.startswith("income was left out") for note in profile.notes)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"target": "job"}, "two classes, but job has 3"),
        ({"target": "income", "event": None}, "income is a quantity"),
        ({"event": "awful"}, "Choose 'bad' or 'good'"),
        ({"event": None}, "Give as event"),
        ({"pdo": 0}, "pdo must be"),
        ({"base": 600}, "base must be"),
        ({"monotone": {"job": "up"}}, "has no order"),
        ({"monotone": {"age": "rising"}}, "'up', 'down' or 'auto'"),
        ({"columns": "noise"}, "No column earns points"),
    ],
)
def test_bad_requests_are_explained(keywords, message):
    with pytest.raises(cs.CatsieveError, match=message):
        cs.scorecard(TABLE, **{"target": "y", "event": "bad", **keywords})


def test_given_bins_that_contradict_a_direction_are_refused():
    mine = cs.discretize(TABLE, "y", columns="age", cuts={"age": [30, 60]})
    with pytest.raises(cs.OptionError, match=r"do not go up: the rate of bad is .* in \(30, 60\]"):
        cs.scorecard(TABLE, "y", event="bad", binning=mine, monotone={"age": "up"})
