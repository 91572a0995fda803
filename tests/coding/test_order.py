"""Labels that have an order are cut, not grouped."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import catsieve as cs
from catsieve import limits
from catsieve.inputs.text.bands import in_band_order

LEVELS = ["low", "mid", "high"]
RNG = np.random.default_rng(0)
CODES = RNG.integers(3, size=3000)
TEXT = np.array(LEVELS)[CODES]
# The two ends are alike, so groups would join them.
Y = RNG.random(3000) < np.array([0.2, 0.6, 0.2])[CODES]
APART = [["low"], ["mid"], ["high"]]


def groups_of(binning, name="x"):
    return [list(group) for group in binning.columns[name].rule.groups]


@pytest.mark.parametrize(
    ("x", "keywords"),
    [
        (pd.Categorical(TEXT, LEVELS, ordered=True), {}),
        (pd.Categorical(TEXT, LEVELS), {"ordered": "x"}),
        (pl.Series(TEXT, dtype=pl.Enum(LEVELS)), {}),
        (pa.DictionaryArray.from_arrays(CODES, LEVELS, ordered=True), {}),
        (TEXT, {"ordered": {"x": LEVELS}}),
    ],
)
def test_only_neighbours_merge(x, keywords):
    profile = cs.select({"x": x}, Y, **keywords)
    assert profile.roles == {"x": "ordered"}
    assert groups_of(profile.binning) == APART
    assert groups_of(cs.discretize({"x": x}, Y, **keywords)) == APART


def test_nominal_overrules_an_order():
    table = {"x": pd.Categorical(TEXT, LEVELS, ordered=True)}
    assert groups_of(cs.discretize(table, Y, nominal="x")) == [["high", "low"], ["mid"]]


def test_batches_keep_the_order(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 700)
    table = pl.DataFrame({"x": pl.Series(TEXT, dtype=pl.Enum(LEVELS)), "y": Y}).sort("x")
    assert groups_of(cs.discretize(table.lazy(), "y")) == APART


def test_no_answer_stays_apart_in_a_saved_model_and_in_sql(tmp_path):
    x = np.where(np.arange(3000) % 5, TEXT, "Don't know").astype(object)
    x[::31] = None
    table = pl.DataFrame({"x": x.tolist(), "y": Y & (x != "Don't know") | (RNG.random(3000) < 0.1)})
    profile = cs.select(table, "y", ordered={"x": LEVELS})
    assert groups_of(profile.binning) == [*APART, ["Don't know"]]
    assert groups_of(cs.discretize(table, "y", ordered={"x": LEVELS})) == [*APART, ["Don't know"]]
    profile.save(tmp_path / "model.json")
    loaded = cs.load(tmp_path / "model.json")
    scored = duckdb.from_arrow(table.to_arrow()).query("t", loaded.to_sql("t")).pl()
    assert scored[:, -1].to_numpy() == pytest.approx(profile.predict_proba(scored)[:, -1])


def test_a_survey_files_codes_are_grouped_if_they_are_no_scale(tmp_path):
    codes = RNG.integers(8, size=3000)
    labels = dict(enumerate("hgfedcba"))
    table = pd.DataFrame({"x": codes, "y": 1.0 * (RNG.random(3000) < 0.2 + codes % 2 / 2)})
    pyreadstat.write_sav(table, tmp_path / "a.sav", variable_value_labels={"x": labels})
    assert groups_of(cs.discretize(tmp_path / "a.sav", "y")) == [list("hfdb"), list("geca")]
    assert groups_of(cs.select(tmp_path / "a.sav", "y").binning) == [list("hfdb"), list("geca")]


@pytest.mark.parametrize(
    "bands",
    [
        ["Under 18", "18-24", "25 - 34", "35 to 64", "65+"],
        ["under $1 000", "$1 000 to 2 999", "$25000 to 29999", "$170,000 or over"],
        ["[0-10)", "[10-20)", "[90-100)", ">200"],
        ["(-inf, -2.5]", "(-2.5, 3]", "(3, inf)"],
        ["None", "1", "2-4", "5 or more"],
        ["<10k", "10k-25k", "100k+"],
        ["Gt $0", "Gt $5000", "Gt $10000"],
        ["x<0", "0<=x<200", ">=200"],
        list(pd.interval_range(-4, 12, 4)),
    ],
)
def test_bands_are_in_the_order_of_their_numbers(bands):
    assert in_band_order(bands[::-1]) == bands


@pytest.mark.parametrize(
    "labels",
    [["1", "2", "3"], ["A1-5", "A6-9"], ["1-5", "3-8"], ["18-24", "other"], ["2024-01", "2024-02"]],
)
def test_other_labels_are_no_bands(labels):
    assert in_band_order(labels) is None


@pytest.mark.parametrize(
    ("ordered", "message"),
    [
        ({"x": ["low", "high"]}, "lacks 'mid'. Its levels are 'high', 'low', 'mid'"),
        ({"x": [*LEVELS, "top"]}, "names 'top', which no row in use has"),
        ({"x": [*LEVELS, "low"]}, "names 'low' twice"),
        ({"x": "low,mid,high"}, "must be a list of its levels"),
        ("x", "nothing shows the order of its levels"),
    ],
)
def test_a_wrong_order_is_refused(ordered, message):
    with pytest.raises(cs.OptionError, match=message):
        cs.select({"x": TEXT}, Y, ordered=ordered)


def test_income_bands_explain_happiness(public_data):
    profile = cs.select(public_data / "gss-2016.csv.gz", "happy")
    assert "income16" in profile.features
