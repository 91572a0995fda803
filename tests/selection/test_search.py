import numpy as np
import polars as pl
import pytest

import catsieve as cs
from tests import simulations
from tests.simulations import noise_columns


def draw(rng, chance):
    return (rng.random(len(chance)) < chance).astype(int)


@pytest.mark.parametrize("weights", simulations.WEIGHT_KINDS)
@pytest.mark.parametrize("kind", simulations.NOISE_KINDS)
def test_noise_is_chosen_in_at_most_one_run_in_twenty(kind, weights):
    classes = list(simulations.CLASS_SHARES)
    runs = [simulations.chooses_noise(run, kind, classes[run % 3], weights) for run in range(240)]
    assert np.mean(runs) <= 0.05


@pytest.mark.parametrize("network", ["alarm", "child", "insurance"])
def test_choices_lie_in_the_markov_blanket(network, public_data):
    right, found = simulations.blanket_scores(public_data / "networks" / f"{network}.bif")
    assert right >= 0.95
    assert found >= 0.70


@pytest.mark.parametrize("class_weights", ["gk", "equal", "inverse"])
@pytest.mark.parametrize("rows", [2_000, 100_000])
def test_flu_is_explained_by_its_two_tests(rows, class_weights):
    rng = np.random.default_rng(rows)
    table = simulations.flu(rng, rows)
    for kind in simulations.NOISE_KINDS:
        noisy = table | noise_columns(rng, kind, rows, 8)
        assert sorted(cs.select(noisy, "Y", class_weights=class_weights).features) == ["X1", "X2"]


def test_noise_is_not_credited_with_what_strong_columns_had_yet_to_gain():
    def chooses_noise(seed):
        rng = np.random.default_rng(seed)
        table = simulations.flu(rng, 2000) | noise_columns(rng, "numbers", 2000, 8)
        return any(
            "noise" in name for name in cs.select(table, "Y", class_weights="equal").features
        )

    # After three columns, a fourth is tested at four twentieths.
    assert np.mean([chooses_noise(seed) for seed in range(60)]) <= 0.2


@pytest.mark.parametrize(
    ("name", "target", "never"),
    [
        ("adult", "income", {"fnlwgt"}),
        ("splice", "Class", {"Instance_name"}),
        ("gss-2016", "partyid", {"id", "zodiac"}),
        ("diabetes-130", "readmitted", {"encounter_id", "patient_nbr"}),
    ],
)
def test_public_tables_give_sensible_columns(name, target, never, public_data):
    features = cs.select(public_data / f"{name}.csv.gz", target).features
    assert len(features) >= 3
    assert not never & set(features)


def test_a_row_number_is_not_chosen_from_a_sorted_file():
    profile = cs.select({"row": np.arange(500), "y": np.arange(500) // 250}, "y")
    assert profile.features == []
    assert profile.set_aside["row"].startswith("identifier")


def test_a_cut_that_shows_only_given_another_column_is_found():
    rng = np.random.default_rng(0)
    group, x = rng.integers(0, 2, 4000), rng.uniform(0, 10, 4000)
    y = draw(rng, np.where(group, 0.95 - 0.45 * (x > 3), 0.05 + 0.45 * (x > 3)))
    profile = cs.select({"x": x, "group": group}, y)
    assert profile.features == ["group", "x"]
    assert profile.binning.cuts["x"] == [pytest.approx(3, abs=0.1)]


def test_three_hundred_codes_that_behave_in_three_ways_become_three_groups():
    rng = np.random.default_rng(0)
    area = rng.integers(0, 300, 30_000)
    y = draw(rng, np.array([0.15, 0.5, 0.85])[area % 3])
    for result in (
        cs.select({"area": area}, y, nominal="all").binning,
        cs.discretize({"area": area}, y, nominal="all"),
    ):
        kinds = [np.bincount(np.array(group) % 3) for group in result.groups["area"]]
        assert len(kinds) == 3
        assert sum(map(max, kinds)) >= 297


def test_integer_codes_are_grouped_when_their_order_means_nothing():
    rng = np.random.default_rng(0)
    code = rng.integers(1, 13, 3000)
    profile = cs.select({"code": code}, draw(rng, 0.2 + 0.6 * (code % 2)))
    assert profile.binning.groups["code"] == [[1, 3, 5, 7, 9, 11], [2, 4, 6, 8, 10, 12]]


@pytest.mark.parametrize("kind", ["few levels", "numbers"])
def test_a_pair_that_matters_only_together_is_found_among_a_hundred(kind):
    rng = np.random.default_rng(1)
    table = noise_columns(rng, kind, 3000, 98)
    a, b = rng.normal(size=(2, 3000))
    table |= {"a": a, "b": b} if kind == "numbers" else {"a": a > 0, "b": b > 0}
    profile = cs.select(table, draw(rng, 0.15 + 0.7 * ((a > 0) ^ (b > 0))))
    assert {step.column: step.partner for step in profile.steps} == {"a": "b", "b": "a"}
    assert profile.tau == pytest.approx(0.49, abs=0.05)
    assert profile.unpaired == []


def test_a_wide_table_says_which_pairs_were_not_tried():
    rng = np.random.default_rng(0)
    matrix = rng.integers(0, 2, (1000, 300))
    y = matrix[:, 280] ^ matrix[:, 290]
    narrow = cs.select(matrix, y, pair_columns=10)
    assert len(narrow.unpaired) == 290
    assert "290 columns" in repr(narrow)
    assert sorted(cs.select(matrix, y, pair_columns=300).features) == [280, 290]


def test_a_proxy_that_came_first_is_pruned():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 5000))
    proxy = np.where(rng.random(5000) < 0.9, a + b, rng.integers(0, 3, 5000))
    table, y = {"proxy": proxy, "a": a, "b": b}, draw(rng, 0.1 + 0.4 * (a + b))
    assert cs.select(table, y, max_features=1).features == ["proxy"]
    assert sorted(cs.select(table, y).features) == ["a", "b"]
    assert sorted(cs.select(table, y, max_features=2).features) == ["a", "b"]


def test_a_twin_is_named_and_a_leak_is_flagged():
    x = np.arange(200) % 3
    profile = cs.select({"first": x, "twin": x.copy(), "y": x}, "y")
    assert profile.features == ["first"]
    assert profile.alternatives == {"first": {"twin": pytest.approx(1)}}
    assert list(profile.leaks) == ["first", "twin"]


def test_a_real_but_tiny_gain_stops_the_search():
    cells = np.indices((2, 2, 2)).reshape(3, -1)
    strong, faint, y = cells
    chance = 0.2 + 0.6 * strong + 0.004 * faint
    counts = np.round(1e8 * np.where(y, chance, 1 - chance))
    profile = cs.select({"strong": strong, "faint": faint}, y, counts=counts)
    assert profile.features == ["strong"]
    assert "too small" in profile.stop_reason


def test_k_goes_past_the_guard_and_keep_forces_columns_in():
    rng = np.random.default_rng(0)
    table = noise_columns(rng, "few levels", 2000, 8) | {"x": rng.integers(0, 2, 2000)}
    y = draw(rng, 0.2 + 0.6 * table["x"])
    profile = cs.select(table, y, k=4, keep="noise3")
    assert profile.features[:2] == ["noise3", "x"]
    assert len(set(profile.features)) == 4
    assert [step.passed_guard for step in profile.steps] == [False, True, False, False]
    assert profile.predict_proba(table)[:, 1] == pytest.approx(0.2 + 0.6 * table["x"], abs=0.1)


def test_class_weights_change_what_matters():
    rng = np.random.default_rng(0)
    common, rare = rng.integers(0, 2, 5000), rng.random(5000) < 0.04
    y = np.where(rare & (rng.random(5000) < 0.7), 2, draw(rng, 0.2 + 0.6 * common))
    table = {"common": common, "rare": rare}
    assert cs.select(table, y, max_features=1).features == ["common"]
    assert cs.select(table, y, max_features=1, class_weights="inverse").features == ["rare"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "k is 3.* 2 usable"),
        ({"k": 1, "max_features": 1}, "not both"),
        ({"max_features": 0}, "max_features must be"),
        ({"keep": ["a", "b"], "max_features": 1}, "only 1"),
        ({"keep": "y"}, "cannot also be kept"),
        ({"class_weights": {0: 1, 1: -1}}, "not negative"),
    ],
)
def test_bad_options_are_refused(options, message):
    table = {"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10, "y": [0, 1] * 20}
    with pytest.raises(cs.OptionError, match=message):
        cs.select(table, "y", **options)


@pytest.mark.parametrize("share", [0.001, 0.01])
def test_a_rare_class_in_a_tail_is_cut_out_and_flagged(share):
    rng = np.random.default_rng(0)
    y = rng.random(100_000) < share
    profile = cs.select({"x": rng.normal(size=len(y)) + 20 * y}, y)
    assert profile.leaks == {"x": pytest.approx(1)}
    assert len(profile.binning.cuts["x"]) == 1


@pytest.mark.parametrize("rows", [5_000, 50_000])
def test_one_step_gets_one_cut(rows):
    def cuts(seed):
        rng = np.random.default_rng(seed)
        x = rng.random(rows)
        y = draw(rng, 0.2 + 0.5 * (x > 0.3))
        return cs.select({"x": x}, y).binning.cuts["x"], cs.discretize(
            {"x": x}, y, max_bins=40
        ).cuts["x"]

    found = [one == [pytest.approx(0.3, abs=0.01)] for seed in range(15) for one in cuts(seed)]
    assert np.mean(found) >= 0.8


@pytest.mark.parametrize("steps", [lambda x: x > 0.3137, lambda x: np.floor(40 * x)])
def test_a_copy_is_not_chosen_for_the_cuts_that_the_original_lacks(steps):
    x = np.random.default_rng(0).random(20_000)
    profile = cs.select({"x": x, "copy": x.copy()}, steps(x))
    assert profile.features == ["x"]
    assert list(profile.alternatives["x"]) == ["copy"]
    assert profile.tau > 0.9


def test_hundreds_of_integer_codes_are_grouped_too():
    rng = np.random.default_rng(0)
    area = rng.integers(200, 500, 50_000)
    profile = cs.select({"area": area}, draw(rng, np.array([0.15, 0.5, 0.85])[area % 3]))
    assert len(profile.binning.groups["area"]) == 3


def test_a_real_risk_of_a_rare_class_is_not_too_small():
    table = {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [500_000, 28, 500_000, 138]}
    assert cs.select(table, "y", counts="n").features == ["x"]


def test_a_pair_beats_a_single_column_that_leaves_it_no_room():
    rng = np.random.default_rng(0)
    main, u, v = rng.integers(0, 2, (3, 20_000))
    y = draw(rng, 0.05 + 0.4 * main + 0.5 * (u ^ v))
    assert sorted(cs.select({"main": main, "u": u, "v": v}, y, max_features=2).features) == [
        "u",
        "v",
    ]


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_the_search_goes_on_after_the_cells_thin_out(kind):
    found, false = np.mean([simulations.weak_effects_found(seed, kind) for seed in range(3)], 0)
    assert found >= 19
    assert false < 1


def test_a_rare_class_with_steady_effects_is_predicted_better_than_by_its_rate():
    assert np.mean([simulations.rare_class_tau(seed) > 0 for seed in range(20)]) >= 0.95


def test_many_levels_with_a_modest_effect_are_found():
    runs = np.array([simulations.finds_many_levels(seed) for seed in range(20)])
    assert (runs.mean(0) >= 0.9).all()


def test_a_thousand_levels_that_nearly_determine_twenty_classes():
    assert simulations.lookup_accuracy(0) >= 0.93


@pytest.mark.parametrize("options", [{"k": 2}, {"keep": "shop"}])
def test_a_forced_label_of_noise_does_no_harm(options):
    rng = np.random.default_rng(0)
    x, shop = rng.normal(size=30_000), rng.integers(0, 3000, 30_000).astype(str)
    table = pl.DataFrame({"x": x, "shop": shop, "y": x + rng.logistic(size=30_000) > 0})
    alone, forced = (cs.select(table[:10_000], "y", **one) for one in ({}, options))
    assert sorted(forced.features) == ["shop", "x"]
    taus = [profile.evaluate(table[10_000:]).tau for profile in (alone, forced)]
    assert taus[1] > taus[0] - 0.003


def test_three_columns_that_act_together_get_a_table():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (28_000, 5))
    chance = 1 / (1 + np.exp(-x[:, :3].sum(1) - 8 * x[:, :3].prod(1)))
    y = draw(rng, chance)
    best = 1 - ((chance - y) ** 2).mean() / y.var()
    profile, additive = (cs.select(x[:8000], y[:8000], interactions=one) for one in (True, False))
    assert [0, 1, 2] in map(sorted, profile.interactions)
    assert profile.evaluate(x[8000:], y[8000:]).tau > best - 0.02
    assert additive.interactions == []
    assert additive.evaluate(x[8000:], y[8000:]).tau < best - 0.05


def test_a_table_with_too_many_combinations_is_searched_on_a_sample(monkeypatch):
    monkeypatch.setattr("catsieve.budgets.CELLS", 5000)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40_000, 4))
    y = x[:, :2].sum(1) + rng.logistic(size=len(x)) > 0
    profile = cs.select(x, y)
    assert sorted(profile.features) == [0, 1]
    assert "a random 4," in profile.notes[-1]
    assert profile.held_out_tau == pytest.approx(profile.evaluate(x, y).tau, abs=0.03)
    assert profile.binning.table(0)["count"].sum() == len(x)
    labels = rng.integers(0, 8, (40_000, 6))
    filled = cs.select(labels, labels[:, 0] + rng.logistic(size=len(x)) > 4, k=6)
    assert filled.held_out_tau == pytest.approx(filled.tau, abs=0.03)


def test_among_many_rows_what_a_fit_has_yet_to_settle_is_no_interaction():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 5, (300_000, 4))
    odds = sum(rng.normal(size=(5, 4))[column] for column in x.T)
    odds += rng.normal(size=(5, 5, 4))[x[:, 0], x[:, 1]]
    profile = cs.select(x, (odds + rng.gumbel(size=odds.shape)).argmax(1), nominal="all")
    assert [sorted(columns) for columns in profile.interactions] == [[0, 1]]
