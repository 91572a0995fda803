import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

import catsieve as cs
from tests.simulations import NOISE_KINDS, noise_columns


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    income = rng.uniform(0, 100, 80_000)
    chance = 0.2 + 0.3 * (income > 30) + 0.4 * (income > 97)
    job = rng.choice(list("abcd"), 80_000, p=[0.5, 0.3, 0.19, 0.01])
    y = (rng.random(80_000) < chance) | (job == "d")
    income[:500], income[500:900] = 50, np.nan
    return pd.DataFrame({"income": income, "job": job, "y": y})


def test_the_data_decide_the_number_of_bins(table):
    binning = cs.discretize(table, "y")
    assert binning.cuts == {"income": pytest.approx([30, 97], abs=0.3)}
    assert binning.groups == {"job": [["a", "b", "c"], ["d"]]}
    assert cs.discretize(table, "y", max_bins=2).cuts == {"income": pytest.approx([30], abs=0.3)}


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_noise_is_left_whole(kind):
    rng = np.random.default_rng(0)
    binning = cs.discretize(noise_columns(rng, kind, 1000, 100), rng.integers(0, 3, 1000))
    assert len(binning.columns) == 100
    assert sum(one.rule.size > 1 for one in binning.columns.values()) <= 2


def test_hand_cuts_special_values_and_missing_are_counted_exactly(table):
    binning = cs.discretize(table, "y", cuts={"income": [77.7, 12.345]}, special={"income": [50]})
    bins = binning.table("income")
    assert bins["bin"].to_list() == [
        *("(-inf, 12.345]", "(12.345, 77.7]", "(77.7, inf)", "50", "(missing)")
    ]
    income = table["income"]
    middle = income.between(12.345, 77.7) & (income != 50)
    assert bins["count"].to_list() == [
        *((income <= 12.345).sum(), middle.sum(), (income > 77.7).sum(), 500, 400)
    ]
    transformed = binning.transform(table)["income"].value_counts()
    assert transformed[bins["bin"].to_list()].tolist() == bins["count"].to_list()


def test_no_searched_bin_is_below_the_smallest_share(table):
    binning = cs.discretize(table, "y", min_bin_share=0.1)
    shares = binning.to_frame().filter(pl.col("bin") != "(missing)")["share"]
    assert shares.min() >= 0.1
    assert binning.cuts["income"][-1] == pytest.approx(90, abs=0.5)


def test_weight_of_evidence_and_information_value():
    table = {"x": [1, 1, 2, 2], "y": ["bad", "good"] * 2, "n": [30, 10, 20, 40]}
    bins = cs.discretize(table, "y", counts="n", bins=2).table("x")
    assert bins["woe"].to_list() == pytest.approx([np.log(0.6 / 0.2), np.log(0.4 / 0.8)])
    assert bins["iv"].sum() == pytest.approx(0.4 * np.log(6))
    assert bins["share_bad"].to_list() == pytest.approx([0.75, 1 / 3])


def test_forward_stops_at_the_limit_or_when_the_target_is_determined():
    u, v, w = np.indices((4, 4, 4)).reshape(3, -1)
    table, y = {"w": w, "v": v, "u": u}, np.where(u > 1, 2, v > 0)
    assert cs.discretize(table, y, bins=2, forward=True).cuts == {"u": [1], "v": [0]}
    assert cs.discretize(table, y, bins=2, forward=True, max_features=1).cuts == {"u": [1]}


def test_transform_returns_the_kind_of_table_it_was_given():
    binning = cs.discretize({"x": [1, 2] * 30, "g": ["p", "q"] * 30}, [0, 1] * 30)
    new = pd.DataFrame({"g": ["q", "z", None], "x": [1, 2, np.nan], "more": 0}, index=[7, 3, 5])
    expected = {"x": ["(-inf, 1]", "(1, inf)", "(missing)"], "g": ["q", "(unseen)", "(missing)"]}
    assert binning.transform(new).to_dict("list") == expected
    assert binning.transform(new).index.tolist() == [7, 3, 5]
    assert binning.transform(pl.from_pandas(new)).to_dict(as_series=False) == expected
    assert binning.transform(pa.table(new)).to_pydict() == expected
    matrix = np.array([[1.0], [2.0]] * 30)
    binned = cs.discretize(matrix, [0, 1] * 30).transform(np.array([[2], [np.nan], [1]]))
    assert binned.tolist() == [[1], [2], [0]]


def test_groups_that_would_read_alike_get_different_labels():
    table = {"x": ["a", "b", "a, b", "(missing)", None] * 40, "y": [0, 0, 1, 2, 3] * 40}
    assert len(set(cs.discretize(table, "y").transform(table)["x"])) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 4}, "'x' has only 3 values"),
        ({"bins": 3, "min_bin_share": 0.4}, "cannot have 3 bins"),
        ({"numeric": "text"}, "'text' must hold numbers.*'n/a, ask'"),
        ({"cuts": {"text": [1]}}, "'text' must hold numbers"),
        ({"cuts": {"x": [np.nan]}}, "finite"),
        ({"cuts": {"xx": [1]}}, "Did you mean 'x'"),
        ({"measure": "gini"}, "measure must be one of"),
    ],
)
def test_bad_options_are_refused(options, message):
    table = {"x": [1, 2, 3] * 10, "text": ["1", "2", "n/a, ask"] * 10, "y": [0, 1] * 15}
    with pytest.raises(cs.CatsieveError, match=message):
        cs.discretize(table, "y", **options)


def test_forward_passes_over_noise_that_has_missing_values():
    def chosen(seed):
        rng = np.random.default_rng(seed)
        columns = noise_columns(rng, "numbers", 2000, 6) | {"x": rng.random(2000)}
        y = rng.random(2000) < 0.2 + 0.5 * (columns["x"] > 0.5)
        return list(cs.discretize(columns, y, forward=True).columns)

    assert np.mean([chosen(seed) == ["x"] for seed in range(60)]) >= 0.95


def test_levels_that_tie_exactly_are_grouped_alike_in_any_row_order():
    y = np.repeat(np.arange(8), 50)
    forward, backward = (cs.discretize({"x": one.astype(str)}, one) for one in (y, y[::-1]))
    assert forward.groups == backward.groups


def test_a_rare_class_gets_bins_that_tell_low_risks_apart(public_data):
    table = cs.read(public_data / "default.csv.gz")
    binning = cs.discretize(table, "default", columns="balance")
    bins = binning.transform(table, codes=True)["balance"]
    assert roc_auc_score(table["default"], bins) >= 0.935
    assert binning.table("balance")["share"].max() < 0.8
