import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import catsieve as cs
from tests.dependent_rows import clustered


def people(seed, rows=4000):
    """The rate is 60% for those over 50 who do not work, 25% for others over 50, and else 5%."""
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "age": rng.integers(18, 90, rows),
            "job": rng.choice(["none", "clerk", "nurse", "smith"], rows),
            "height": rng.normal(170, 9, rows).round(),
        }
    )
    is_old, is_idle = (table["age"] > 50).to_numpy(), (table["job"] == "none").to_numpy()
    rates = 0.05 + 0.2 * is_old + 0.35 * (is_old & is_idle)
    return table.with_columns(ill=np.where(rng.random(rows) < rates, "yes", "no"))


def test_planted_segments_are_found_and_worded():
    table = people(0)
    found = cs.segments(table, "ill")
    assert found.rules == [
        "age over 50; job is none",
        "age over 50; job is not none",
        "age up to 50",
    ]
    frame = found.to_frame()
    assert found.of == ["yes"]
    assert np.all(
        (frame["low"].to_numpy() < [0.6, 0.25, 0.05])
        & (frame["high"].to_numpy() > [0.6, 0.25, 0.05])
    )
    assert frame["rows"].to_list() == np.bincount(found.assign(table))[1:].tolist()
    overall = (table["ill"] == "yes").mean()
    assert frame["index"].to_numpy() == pytest.approx(100 * frame["rate"].to_numpy() / overall)
    assert frame["cumulative_share"][-1] == pytest.approx(1)
    new = people(1, 40_000)
    truth = (new["ill"] == "yes").to_numpy()
    tau = 1 - ((found.predict_proba(new)[:, 1] - truth) ** 2).mean() / truth.var()
    assert abs(found.held_out_tau - tau) < 2 * found.held_out_tau_se


def noise(seed, kind):
    rng = np.random.default_rng(seed)
    table = {f"n{at}": rng.normal(size=500) for at in range(3)}
    table |= {f"l{size}": rng.integers(size, size=500).astype(str) for size in (2, 5, 30)}
    target = {
        "classes": rng.choice(list("abc"), 500),
        "rare": rng.random(500) < 0.03,
        "weighted": rng.random(500) < 0.3,
        "skewed": rng.lognormal(0, 1.5, 500),
    }[kind]
    return table, target, {"weights": rng.lognormal(0, 1, 500)} if kind == "weighted" else {}


@pytest.mark.parametrize("kind", ["classes", "rare", "weighted", "skewed", "groups"])
def test_noise_is_one_segment(kind):
    tables = (
        clustered(seed, 40, "alike outcomes") if kind == "groups" else noise(seed, kind)
        for seed in range(200)
    )
    sizes = [len(cs.segments(table, target, **design)) for table, target, design in tables]
    assert sum(size > 1 for size in sizes) <= 10


def test_a_real_effect_is_found_among_groups():
    table, target, design = clustered(0, 100, "alike outcomes", within=1.5)
    assert "within" in cs.segments(table, target, **design).features


def effects(kind, rng, rows):
    """Columns, and each row's true rate."""
    numbers, flags = rng.normal(size=(rows, 8)).round(1), rng.integers(2, size=(rows, 20))
    if kind == "equal and weak":
        return numbers, expit(0.35 * numbers.sum(1) - 1)
    if kind == "flags":
        return flags, expit(0.5 * (flags - 0.5).sum(1) - 1)
    if kind == "labels":
        codes = rng.integers(20, size=(rows, 4))
        rates = expit(rng.normal(0, 0.5, (4, 20))[np.arange(4), codes].sum(1) - 1)
        return np.char.add("level ", codes.astype(str)), rates
    # A small group that is all but pure owes nothing to luck.
    return numbers, np.where(
        numbers[:, 0] > 1.7, 0.97, 0.1 + 0.25 * flags[:, 0] * (numbers[:, 1] > 0)
    )


@pytest.mark.parametrize("kind", ["equal and weak", "flags", "labels", "one pure group"])
def test_the_best_segments_rate_holds_on_new_rows(kind):
    """Counting the fitted rows would be 8 to 19 points too high in the first three."""
    errors, covered = [], []
    for seed in range(160):
        rng = np.random.default_rng(seed)
        x, rates = effects(kind, rng, 8000)
        found = cs.segments(x[:2000], rng.random(2000) < rates[:2000], of=True, groups=False)
        truth, best = rates[2000:][found.assign(x[2000:]) == 1].mean(), found.to_frame()[0]
        errors.append(best["rate"][0] - truth)
        covered.append(best["low"][0] < truth < best["high"][0])
    assert abs(np.mean(errors)) < 0.02
    assert np.mean(covered) >= 0.9


def test_a_quiet_segments_mean_does_not_pay_for_a_noisy_ones_luck():
    covered = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(9000, 1)) + rng.normal(0, 0.15, (9000, 4))
        means = np.exp(1.5 * x.mean(1))
        found = cs.segments(x[:1000], means[:1000] * rng.lognormal(-0.02, 0.2, 1000), groups=False)
        truth, lowest = (
            means[1000:][found.assign(x[1000:]) == len(found)].mean(),
            found.to_frame()[-1],
        )
        covered.append(lowest["low"][0] < truth < lowest["high"][0])
    assert np.mean(covered) >= 0.85


def rules_for(labels, risky):
    column = np.repeat(np.array(labels, object), 200).tolist()
    target = [(one in risky) != (at % 10 == 0) for at, one in enumerate(column)]
    return cs.segments({"x": column}, target, of=True, groups=False)


BANDS = [f"{low} to {low + 9}" for low in range(0, 90, 10)]


@pytest.mark.parametrize(
    ("labels", "risky", "rules"),
    [
        ([*"abcde", None], ["a"], ["x is a", "x is not a, or is missing"]),
        (
            ["missing", "this or that", "a, b", "c", "d", "e", "f"],
            ["missing", "this or that"],
            ['x is "missing" or "this or that"', 'x is neither "missing" nor "this or that"'],
        ),
        (
            BANDS,
            BANDS[5:],
            ['x is "50 to 59" through "80 to 89"', 'x is "0 to 9" through "40 to 49"'],
        ),
    ],
)
def test_rules_on_labels_are_short_and_plain(labels, risky, rules):
    assert rules_for(labels, risky).rules == rules


def test_a_list_that_is_cut_short_is_also_given_in_full():
    labels = [f"shop {one}" for one in "abcdefghijklmnopqrstuvwxyz"]
    found = rules_for(labels, labels[:12])
    assert found.rules[0].endswith("or 6 others")
    assert all(one in found.to_html() for one in labels[:12])


def test_a_clear_group_that_is_too_small_is_not_called_chance():
    found = cs.segments({"x": list("ab") * 19}, ["u", "v"] * 19, groups=False)
    assert "at least 20 rows on each side" in found.describe().findings[0]


def test_looking_ahead_passes_over_the_best_first_split():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(2, size=(3, 6000))
    rates = 0.15 + 0.5 * (a ^ b) + 0.06 * a + 0.12 * c
    found = cs.segments({"a": a, "b": b, "c": c}, rng.random(6000) < rates, max_segments=4)
    assert found.features == ["a", "b"]


def test_alike_groups_are_joined_as_all_other_rows(tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(dict(zip("abc", rng.integers(2, size=(3, 4000)), strict=True)))
    a, b, c = table.to_numpy().T
    target = rng.random(4000) < 0.05 + 0.8 * (a & b) + 0.45 * (1 - a & c)
    cs.segments(table, target, max_segments=3, groups=False).save(tmp_path / "model.json")
    found = cs.load(tmp_path / "model.json")
    assert found.rules[2:] == ["All other rows"]
    assert (found.assign(table) == 3 - 2 * (a & b) - (1 - a & c)).all()
    assert found.to_frame()["rate"].to_list() == pytest.approx([0.85, 0.5, 0.05], abs=0.03)


@pytest.mark.parametrize("kind", ["classes", "quantity"])
def test_groups_above_the_average_are_never_joined(kind):
    """Here the two groups that are most alike are the best, and the reader must be told who."""
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(2, size=(3, 4000))
    rates = np.where(a, np.where(b, 0.6, 0.02), np.where(c, 0.6, 0.3))
    target = rng.random(4000) < rates if kind == "classes" else rng.normal(rates, 0.3)
    found = cs.segments({"a": a, "b": b, "c": c}, target, max_segments=3, groups=False)
    assert "All other rows" not in found.rules[:2]


def test_a_leak_is_named_first_and_saved(tmp_path):
    table = people(0)
    assert cs.segments(table, "ill").leaks == []
    is_treated = (table["ill"] == "yes") & (table["height"] > 168)
    table = table.with_columns(ward=pl.when(is_treated).then(pl.col("job")))
    cs.segments(table, "ill").save(tmp_path / "model.json")
    found = cs.load(tmp_path / "model.json")
    assert found.leaks == ["ward"]
    assert found.describe().findings[0].startswith("Possible leak: ward is only filled in")


@pytest.mark.parametrize("lasts", [True, False])
def test_a_rule_on_a_date_is_checked_on_later_rows(tmp_path, lasts):
    rng = np.random.default_rng(0)
    day, flag = rng.integers(1000, size=4000), rng.integers(2, size=4000)
    rates = 0.1 + (0.6 * flag + 0.1 * (day > 300) if lasts else 0.6 * (day // 250 % 2 == 0))
    table = {"day": np.datetime64("2020-01-01") + day, "flag": flag, "y": rng.random(4000) < rates}
    cs.segments(table, "y", groups=False).save(tmp_path / "model.json")
    found = cs.load(tmp_path / "model.json")
    assert "day" in found.features
    assert ("worse on later rows" in found.describe().findings[0]) != lasts
    assert (found.held_out_tau > 0.2) == lasts


def test_a_declared_time_is_never_split_and_orders_the_check(tmp_path):
    rng = np.random.default_rng(0)
    day, flag = np.arange(4000) // 4, rng.integers(2, size=4000)
    rates = 0.1 + 0.5 * (flag ^ (day >= 700)) + 0.2 * (day < 200)
    table = pl.DataFrame({"day": day, "flag": flag, "y": rng.random(4000) < rates})
    cs.segments(table, "y", time="day", groups=False).save(tmp_path / "model.json")
    found = cs.load(tmp_path / "model.json")
    earlier = cs.segments(table[:2800], "y", exclude="day", groups=False)
    assert found.features == ["flag"]
    assert found.held_out_tau == pytest.approx(earlier.evaluate(table[2800:]).tau, abs=0.01)
    assert "fitting the earlier rows by day" in " ".join(found.describe().findings)
    with pytest.raises(cs.OptionError, match="cannot be the time"):
        cs.segments(table, "y", time="y")


def test_of_looks_for_a_top_box():
    rng = np.random.default_rng(0)
    low, high = rng.integers(2, size=(2, 3000))
    is_top = rng.random(3000) < 0.1 + 0.2 * high
    target = np.where(is_top, rng.choice(["good", "great"], 3000), np.where(low, "poor", "fair"))
    table = {"low": low, "high": high}
    assert cs.segments(table, target, max_segments=2).features == ["low"]
    found = cs.segments(table, target, max_segments=2, of=["good", "great"])
    assert (found.features, found.of, len(found.classes)) == (["high"], ["good", "great"], 4)
    assert found.to_frame()["rate"].to_list() == pytest.approx([0.3, 0.1], abs=0.03)


def test_a_quantity_has_means_and_missing_values_are_placed():
    rng = np.random.default_rng(0)
    income = np.where(rng.random(3000) < 0.2, np.nan, rng.integers(100, size=3000))
    table = {"income": income, "spent": rng.normal(np.where(income > 40, 500, 300), 80)}
    found = cs.segments(table, "spent")
    assert found.rules == ["income over 40", "income up to 40 or missing"]
    assert found.predict({"income": [41, 40, np.nan]}) == pytest.approx([500, 300, 300], abs=6)
    with pytest.raises(cs.OptionError, match="needs classes"):
        found.predict_proba(table)
    with pytest.raises(cs.OptionError, match="needs classes"):
        cs.segments(table, "spent", of=300)


@pytest.mark.parametrize("seed", range(3))
def test_having_a_value_is_preferred_to_a_cut_that_is_no_better(seed):
    rng = np.random.default_rng(seed)
    onset = np.where(rng.random(3000) < 0.8, np.nan, rng.integers(1, 80, 3000))
    is_ill = rng.random(3000) < np.where(onset > 0, 0.5, 0.2)
    found = cs.segments({"onset": onset}, is_ill, max_segments=2)
    assert found.rules == ["onset is not missing", "onset is missing"]


def test_a_measurement_is_cut_at_a_round_number():
    rng = np.random.default_rng(0)
    bmi = rng.normal(27, 5, 20_000)
    found = cs.segments({"bmi": bmi}, rng.random(20_000) < 0.1 + 0.1 * (bmi > 30))
    assert found.rules == ["bmi over 30", "bmi up to 30"]
    assert found.to_frame()["rows"][0] == (bmi > 30).sum()


def test_ordered_labels_are_split_between_neighbours():
    rng = np.random.default_rng(0)
    levels, codes = ["none", "school", "college", "doctor"], rng.integers(4, size=3000)
    table = {
        "study": np.take(levels, codes),
        "y": rng.random(3000) < np.take([0.1, 0.6, 0.1, 0.7], codes),
    }
    assert (
        cs.segments(table, "y", max_segments=2, ordered={"study": levels}).rules[0]
        == "study is doctor"
    )


def test_row_order_counts_and_the_scale_of_weights_change_nothing():
    table, weights = people(2), np.random.default_rng(0).lognormal(0, 0.5, 4000)
    counted = table.drop("height").group_by(pl.all()).len()
    for one, other in [
        (cs.segments(table, "ill"), cs.segments(table.reverse(), "ill")),
        (
            cs.segments(table.drop("height"), "ill", groups=False),
            cs.segments(counted, "ill", counts="len"),
        ),
        [cs.segments(table, "ill", weights=weights * scale) for scale in (1, 1000)],
    ]:
        assert one.rules == other.rules
        figures = [each.to_frame().drop("rule", "condition").to_numpy() for each in (one, other)]
        assert figures[0] == pytest.approx(figures[1])


def test_groups_widen_the_intervals():
    table, target, design = clustered(0, 100, "alike outcomes", between=3)
    alone, grouped = (
        cs.segments(table, target, columns=["between"], **keywords).to_frame()
        for keywords in ({"groups": False}, design)
    )
    assert ((grouped["high"] - grouped["low"]) > 1.2 * (alone["high"] - alone["low"])).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"of": "maybe"}, "The classes are no and yes"),
        ({"of": ["no", "yes"]}, "not all"),
        ({"of": []}, "some of the classes"),
        ({"max_segments": 1}, "2 or more"),
        ({"max_segments": 1000}, "from 2 to 64"),
    ],
)
def test_bad_options(keywords, message):
    with pytest.raises(cs.OptionError, match=message):
        cs.segments(people(0, 100), "ill", **keywords)
