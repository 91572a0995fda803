"""`select` on rows that are not independent: groups, weights, time, and columns that leak."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import catsieve as cs
from tests.cli.test_commands import catsieve
from tests.dependent_rows import GROUP_KINDS, chosen_in_groups, clustered, found_under_weights


@pytest.mark.parametrize("groups", [5, 30, 300])
def test_noise_is_seldom_chosen_in_groups(groups):
    runs = [chosen_in_groups(seed, groups, kind) for seed in range(8) for kind in GROUP_KINDS]
    assert sum(map(bool, runs)) <= 3


def test_those_groups_fool_a_search_that_ignores_them():
    table, target, _ = clustered(0, 30, "alike outcomes")
    assert cs.select(table, target, groups=False).features


@pytest.mark.parametrize("kind", ["alike outcomes", "strata and weights"])
def test_real_effects_are_found_within_and_between_groups(kind):
    assert sorted(chosen_in_groups(1, 300, kind, within=1.5, between=2)) == ["between", "within"]


def test_a_few_groups_still_show_an_effect_within_them():
    assert chosen_in_groups(1, 5, "alike outcomes", within=2) == ["within"]


def test_groups_that_mean_nothing_cost_no_detail():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40_000, 3))
    y = rng.random(len(x)) < expit(2 * np.sin(2 * x[:, 0]) + x[:, 1] * (x[:, 2] > 0))
    taus = [
        cs.select(x[:20_000], y[:20_000], groups=groups).evaluate(x[20_000:], y[20_000:]).tau
        for groups in (None, np.arange(20_000) % 60, np.arange(20_000) // 2)
    ]
    assert taus == pytest.approx([taus[0]] * 3, abs=0.004)


def test_weights_leave_the_power_of_a_rao_scott_test():
    weights = np.random.default_rng(0).lognormal(0, 0.5, 2000)
    ours, theirs = np.mean([found_under_weights(seed, weights) for seed in range(60)], 0)
    assert ours >= theirs - 0.1 > 0.5


def dated(drift, rows=6000):
    """The odds wander with the day, which says nothing of the days after the last."""
    rng = np.random.default_rng(0)
    day, x = np.sort(rng.integers(400, size=rows)), rng.normal(size=rows)
    odds = x + drift * np.array([1, -1, 1, -1, -1, 1, -1, 1, -1, 1])[day // 40]
    y = rng.random(rows) < expit(odds)
    return pl.DataFrame({"day": pl.Series(day + 19_000).cast(pl.Date), "x": x, "y": y})


def test_a_chosen_date_is_checked_on_later_rows(tmp_path):
    table = dated(2)
    profile, trusting = cs.select(table, "y"), cs.select(table, "y", time=False)
    assert profile.features == trusting.features == ["day", "x"]
    assert profile.held_out_tau < 0.1 < 0.4 < trusting.held_out_tau
    assert profile.steps[-1].tau == profile.held_out_tau
    profile.save(tmp_path / "model.json")
    loaded = cs.load(tmp_path / "model.json")
    assert "On later rows" in str(loaded)
    assert "later" not in str(trusting)
    loaded.predict(table)
    with pytest.warns(cs.DateRangeWarning, match="2 rows had a date in day outside"):
        loaded.predict(
            table[[0, 9, -1]].with_columns(
                day=table["day"][[0, 3000, -1]] + pl.Series([-1, 0, 1]) * pl.duration(days=1)
            )
        )


def test_a_declared_time_is_no_predictor_and_orders_the_check(tmp_path):
    table = dated(0).with_columns(y=pl.col("y") ^ (pl.int_range(pl.len()) >= 4200))
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    profile = cs.select(shuffled, "y", time="day")
    expected = cs.select(table[:4200], "y", exclude="day").evaluate(table[4200:]).tau
    assert profile.features == ["x"]
    assert profile.held_out_tau == pytest.approx(expected, abs=0.03)
    assert expected < -0.3
    shuffled.write_csv(tmp_path / "t.csv")
    assert (
        "On later rows" in catsieve("select", tmp_path / "t.csv", "-t", "y", "--time", "day").stdout
    )


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"time": "word"}, "cannot be the time"),
        ({"time": "y"}, "cannot be the time"),
        ({"time": "day", "keep": "day"}, "cannot also be kept"),
        ({"time": [1, 2]}, "name of a column"),
        ({"time": "same"}, "none are later"),
    ],
)
def test_a_bad_time_is_explained(keywords, message):
    table = dated(0, 200).with_columns(word=(pl.col("x") > 0).cast(str) + "!", same=1)
    with pytest.raises(cs.CatsieveError, match=message):
        str(cs.select(table, "y", **keywords))


def leaky(rows=3000):
    rng = np.random.default_rng(0)
    x, a, b = rng.normal(size=rows), *rng.integers(6, size=(2, rows))
    return rng, {"x": x, "a": a, "b": b}, rng.random(rows) < expit(x - 1.5)


def test_a_column_that_is_filled_for_one_class_is_flagged_with_the_figure_without_it():
    rng, table, y = leaky()
    onset = np.where(y & (rng.random(len(y)) < 0.7), rng.integers(20, 70, len(y)), np.nan)
    profile = cs.select(table | {"onset": onset}, y)
    assert list(profile.leaks) == ["onset"]
    assert profile.held_out_tau_without_leaks == pytest.approx(
        cs.select(table, y).held_out_tau, abs=0.01
    )
    first, second, *_ = profile.describe().findings
    assert "onset is only filled in for one class" in first
    assert second.startswith("Without onset")


def test_two_columns_that_give_the_target_together_are_flagged():
    _, table, _ = leaky()
    profile = cs.select(table, table["a"] > table["b"])
    assert set(profile.leaks) == {"a", "b"}
    assert profile.held_out_tau_without_leaks < 0.01


def test_a_skip_pattern_is_named_and_is_no_leak():
    rng, table, y = leaky()
    asked = rng.random(len(y)) < np.where(y, 0.7, 0.3)
    answers = {"skipped": np.where(asked, rng.integers(4, size=len(y)), np.nan)}
    table["x"][::10] = np.nan
    profile = cs.select(table | answers, y)
    assert not profile.leaks
    assert profile.held_out_tau_without_leaks is None
    assert "For skipped, what matters is whether there is a value" in str(profile)


def test_a_quantity_in_groups_keeps_a_smooth_effect_of_a_number_that_marks_them():
    rng = np.random.default_rng(0)
    group, x = np.arange(40_000) // 20, rng.normal(size=(40_000, 3))
    x[:, 1] = rng.normal(size=2000)[group]
    y = x[:, 0] + x[:, 1] + rng.normal(size=2000)[group] + rng.normal(size=len(x))
    profile = cs.select(x[:2000], y[:2000], groups=group[:2000])
    assert sorted(profile.features) == [0, 1]
    assert profile.evaluate(x[2000:], y[2000:]).tau > 0.46  # of at most 0.5


def test_ordered_labels_can_be_the_time():
    table = dated(0)
    waves = np.array(["spring", "summer", "autumn", "winter"])
    number = np.arange(len(table)) * 4 // len(table)
    by_label = cs.select(
        table.with_columns(day=waves[number]), "y", time="day", ordered={"day": list(waves)}
    )
    assert (
        by_label.held_out_tau
        == cs.select(table.with_columns(day=number), "y", time="day").held_out_tau
    )
