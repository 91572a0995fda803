"""`select` on quantities and on ordered classes."""

import numpy as np
import polars as pl
import pytest

import catsieve as cs
from tests.amounts import AMOUNT_KINDS, chooses_noise_for_amount, trends_found
from tests.cli.test_commands import catsieve
from tests.model.sql.engines import DuckDB, SQLite
from tests.simulations import NOISE_KINDS


def priced(seed, rows=4000, unit=1.0, origin=0.0):
    rng = np.random.default_rng(seed)
    size, noise, kind = *rng.normal(size=(2, rows)), rng.choice(list("abc"), rows)
    truth = 2 * size + (kind == "a") * (1 + (size > 0))
    price = (truth + rng.normal(size=rows)) * unit + origin
    return pl.DataFrame({"size": size, "kind": kind, "noise": noise, "price": price}), truth


@pytest.fixture(scope="module")
def profile():
    return cs.select(priced(0)[0], "price")


def test_a_quantity_is_explained_and_its_figures_hold(profile):
    new, truth = priced(1, 20_000)
    predicted, evaluation = profile.predict(new), profile.evaluate(new)
    misses = predicted - new["price"].to_numpy()
    assert (profile.kind, profile.classes, profile.features) == ("quantity", [], ["size", "kind"])
    assert np.mean((predicted - truth) ** 2) < 0.03
    assert evaluation.rmse == pytest.approx(np.sqrt(np.mean(misses**2)))
    assert evaluation.tau == pytest.approx(1 - np.mean(misses**2) / new["price"].var(), abs=1e-3)
    assert profile.held_out_tau == pytest.approx(evaluation.tau, abs=2.5 * profile.held_out_tau_se)
    assert profile.steps[0].tau == pytest.approx(0.74, abs=0.03)
    assert profile.explain(new).sum_horizontal().to_numpy() == pytest.approx(predicted)
    assert "95% interval" in str(profile)
    assert "root mean squared error" in str(evaluation)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (3e12, 0), (-1, 1e7)])
def test_the_scale_of_a_quantity_changes_nothing_even_in_sql(profile, unit, origin):
    table = priced(0, unit=unit, origin=origin)[0]
    scaled = cs.select(table, "price")
    predicted = scaled.predict(table)
    assert (predicted - origin) / unit == pytest.approx(profile.predict(table), abs=1e-3)
    for engine in (DuckDB(), SQLite()):
        engine.load(table)
        found = np.array(
            [row[-1] for row in engine.rows(scaled.to_sql("data", dialect=engine.dialect))[1]]
        )
        assert found == pytest.approx(predicted, rel=1e-9, abs=abs(unit) * 1e-9)


def test_a_saved_quantity_applies_as_it_predicts(profile, tmp_path):
    new = priced(1, 50)[0]
    profile.save(tmp_path / "model.json")
    new.write_csv(tmp_path / "new.csv")
    assert cs.load(tmp_path / "model.json").to_dict() == profile.to_dict()
    catsieve("apply", tmp_path / "model.json", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["prediction"].to_numpy() == pytest.approx(
        profile.predict(new)
    )


def test_counts_are_repeated_rows_of_a_quantity():
    table = priced(0, 500)[0].with_columns(n=pl.int_range(pl.len()) % 3 + 1)
    repeated = table[np.repeat(np.arange(500), table["n"])].drop("n")
    one, other = cs.select(table, "price", counts="n"), cs.select(repeated, "price", groups=False)
    assert one.predict(table) == pytest.approx(other.predict(table), abs=1e-3)


def test_one_huge_value_hides_no_effect():
    table, truth = priced(0)
    profile = cs.select(table.with_columns(table["price"].scatter(7, 1e9)), "price")
    assert profile.features == ["size", "kind"]
    assert np.mean((profile.predict(table) - truth) ** 2) < 0.05
    assert "far from all the others" in str(profile)


def test_predictions_stay_among_the_values_seen():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 3))
    y = np.exp(x.sum(1) / 2)
    assert cs.select(x, y, interactions=False).predict(x).min() == y.min()


def test_what_needs_classes_says_so(profile):
    table = priced(0, 100)[0]
    for ask in (
        lambda: profile.predict_proba(table),
        lambda: profile.predict(table, method="proportional"),
        lambda: profile.explain(table, of=1),
        lambda: cs.select(table, "price", class_weights="equal"),
    ):
        with pytest.raises(cs.OptionError, match=r"needs classes.*nominal"):
            ask()


@pytest.mark.parametrize("kind", AMOUNT_KINDS)
def test_noise_is_seldom_chosen_for_an_amount(kind):
    runs = [
        chooses_noise_for_amount(seed, noise, kind, 400)
        for seed in range(10)
        for noise in NOISE_KINDS
    ]
    assert sum(runs) <= 3


def test_a_score_has_the_power_of_a_trend_test():
    ours, theirs = np.sum([trends_found(seed) for seed in range(20)], 0)
    assert ours >= 0.9 * theirs > 40


def test_ordered_classes_keep_their_order_and_are_scored_by_it():
    order = ["low", "mid", "high"]
    table, new = (
        one.with_columns(price=pl.Series(np.array(order)[np.digitize(one["price"], [-1, 2])]))
        for one, _ in (priced(0), priced(1))
    )
    profile = cs.select(table, "price", ordered={"price": order})
    below = (new["price"].to_numpy()[:, None] == np.array(order)).cumsum(1)
    shares = np.cumsum([(table["price"] == one).mean() for one in order])
    model, plain = (
        ((one - below) ** 2).sum() for one in (profile.predict_proba(new).cumsum(1), shares)
    )
    assert profile.classes == order
    assert profile.evaluate(new).tau == pytest.approx(1 - model / plain)
    assert profile.held_out_tau == pytest.approx(1 - model / plain, abs=0.03)


def test_a_quantity_whose_squares_would_vanish_is_refused():
    values = np.random.default_rng(0).normal(size=200)
    with pytest.raises(cs.DataError, match="smaller unit"):
        cs.discretize({"x": values}, values * 1e-300)
