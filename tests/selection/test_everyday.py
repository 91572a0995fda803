"""Small and plain tables on which a search must not fail."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.datasets import load_iris

import catsieve as cs


def drawn(rng, log_odds):
    return rng.random(len(log_odds)) < expit(log_odds)


def test_iris_is_promised_what_it_gets():
    x, y = load_iris(return_X_y=True)
    assert cs.select(x, y.astype(str)).held_out_tau > 0.85


@pytest.mark.parametrize("seed", range(10))
def test_a_strong_predictor_of_a_rare_event_is_chosen(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=2300)
    assert cs.select({"x": x}, drawn(rng, 3 * x - 7)).features == ["x"]


@pytest.mark.parametrize("seed", range(3))
def test_a_level_that_most_rows_share_and_that_has_no_events_is_no_obstacle(seed):
    rng = np.random.default_rng(seed)
    x = np.minimum(rng.integers(1, 36, 23_000), 12)
    y = rng.random(len(x)) < 0.25 / x * (x < 12)
    profile = cs.select({"x": x}, y)
    rates = profile.predict_proba({"x": [1, 4, 12]})[:, 1]
    assert rates == pytest.approx([0.25, 0.0625, 0], abs=0.04)


def test_a_steep_curve_in_few_rows_is_not_taken_for_steps():
    def shortfall(seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(5400, 2))
        y = drawn(rng, log_odds := x @ [8, 3] - 4)
        best = 1 - ((expit(log_odds) - y) ** 2).mean() / y.var()
        return best - cs.select(x[:400], y[:400]).evaluate(x[400:], y[400:]).tau

    assert np.mean([shortfall(seed) for seed in range(20)]) < 0.045


def test_correlated_columns_bring_no_stand_in_and_no_interaction():
    def is_right(seed):
        rng = np.random.default_rng(seed)
        a, b, c = rng.normal(size=40_000) * 0.9**0.5 + rng.normal(size=(3, 40_000)) * 0.1**0.5
        profile = cs.select({"a": a, "b": b, "c": c}, drawn(rng, a - 2 * np.sin(b) - 2))
        return sorted(profile.features) == ["a", "b"] and not profile.interactions

    assert sum(map(is_right, range(8))) >= 7


@pytest.mark.parametrize("seed", range(5))
def test_one_clear_column_of_thousands_is_found_in_a_few_dozen_rows(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(38, 3000)), np.arange(38) % 2
    x[:, 1234] += 3 * y
    assert cs.select(x, y).features[:1] == [1234]


def test_a_pair_among_a_thousand_columns_is_found_by_default():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(1600, 1000))
    y = rng.random(len(x)) < 0.2 + 0.6 * ((x[:, 400] + x[:, 900]) % 3 == 0)
    profile = cs.select(x, y)
    assert (sorted(profile.features), profile.unpaired) == ([400, 900], [])


@pytest.mark.parametrize("seed", range(3))
def test_under_a_limit_sets_are_compared_with_their_interactions(seed):
    rng, rows = np.random.default_rng(seed), 14_000
    grade, size, m = (
        rng.integers(6, size=rows),
        rng.lognormal(9, 0.7, rows),
        rng.integers(3, 6, rows),
    )
    fee = size * m * (1 + 0.6 * grade + rng.uniform(0, 0.6, rows)) / 200
    paid = size * m / 40 * rng.lognormal(0, 0.15, rows)
    columns = {"size": size, "m": m.astype(str), "fee": fee, "total": fee + size * m / 40}
    table = pl.DataFrame({**columns, "paid": paid, "grade": grade})
    assert cs.select(table[:7000], "grade", max_features=3).evaluate(table[7000:]).tau >= 0.6


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_kept_column_of_noise_has_an_honest_p_value(rows):
    def p_values(seed):
        rng = np.random.default_rng(seed)
        table = {"label": rng.choice(list("abcd"), rows), "number": rng.normal(size=rows)}
        profile = cs.select(table, rng.random(rows) < 0.3, keep=list(table))
        return [pick.verdict.p_value for pick in profile._parts.outcome.stage.picks.values()]

    assert 0.025 <= np.mean(np.array([p_values(seed) for seed in range(300)]) < 0.05) <= 0.07


def test_segments_of_a_wide_table_take_little_memory():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 2000))
    y = drawn(rng, 2 * (x[:, 7] > 0) + 2 * (x[:, 1500] > 0) - 2)
    peaks = []
    for verb in (cs.select, cs.segments):
        tracemalloc.start()
        assert {*verb(x, y).features} >= {7, 1500}
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_near_copies_of_a_column_that_grades_many_classes_are_left_out():
    def columns_chosen(seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=300)
        grades = np.digitize(x + 0.5 * rng.normal(size=300), np.linspace(-2.5, 2.5, 9))
        copies = {name: x + 0.3 * rng.normal(size=300) for name in "abc"}
        return len(cs.select({"x": x, **copies}, np.array(list("jcfaihbged"))[grades]).features)

    assert sum(columns_chosen(seed) > 1 for seed in range(40)) <= 4


@pytest.mark.parametrize("seed", range(3))
def test_a_close_relation_is_found_in_a_few_small_groups(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, 4))
    y = x[:, 0] + 0.2 * rng.normal(size=60)
    assert cs.select(x, y, groups=np.arange(60) % 7).features == [0]


def test_one_level_that_holds_a_rare_class_is_found_among_noise():
    rng, month = np.random.default_rng(0), np.arange(72) % 12
    noise = {f"noise {at}": rng.normal(size=72) for at in range(20)}
    found = cs.select({"month": np.char.add("m", month.astype(str)), **noise}, month == 3)
    assert found.features == ["month"]


def test_the_ends_of_a_small_normal_sample_are_not_held_in():
    x = np.random.default_rng(0).normal(size=14)
    assert cs.select({"x": x}, x).predictor.bounds == pytest.approx((x.min(), x.max()))


def test_a_flag_that_a_chosen_number_determines_may_still_add_to_it():
    rng = np.random.default_rng(0)
    day = rng.integers(200, size=4000)
    weekend = day % 7 > 4
    y = np.sin(day / 30) + 0.3 * weekend + 0.5 * rng.normal(size=4000)
    assert cs.select({"day": day + 0.5, "weekend": weekend}, y).features == ["day", "weekend"]


def test_segments_of_a_single_event_have_a_standard_error():
    found = cs.segments({"x": np.random.default_rng(0).normal(size=400)}, np.arange(400) == 7)
    assert found.held_out_tau_se == pytest.approx(0, abs=0.01)


def test_noise_with_an_oversampled_class_gets_nothing_chosen():
    def chooses(seed):
        rng = np.random.default_rng(seed)
        x = np.hstack([rng.integers(3 * np.arange(1, 7), size=(1000, 6)), rng.random((1000, 2))])
        rows = np.append(np.arange(100, 1000), rng.integers(100, size=900))
        return bool(cs.select(x[rows], rows < 100).features)

    assert sum(map(chooses, range(40))) <= 4
