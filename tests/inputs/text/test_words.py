"""A few words among many numbers leave a column a measurement."""

import numpy as np
import polars as pl
import pytest

import catsieve as cs
from catsieve import limits


def amounts(rows, *words):
    """Amounts that decide the target, and in every tenth row one of the words, if they repeat."""
    rng = np.random.default_rng(0)
    values = rng.integers(100, 5000 + 40 * rows, rows)
    cells, target = (
        values.astype(str).astype(object),
        np.where(values > np.median(values), "hi", "lo"),
    )
    for at, word in enumerate(words):
        places = slice(at, None, 10) if len(words) > 1 else slice(5, 6)
        cells[places], target[places] = word, ["hi", "lo"][at % 2]
    return pl.DataFrame({"amount": cells.tolist(), "noise": rng.integers(0, 3, rows), "y": target})


def test_one_word_does_not_hide_the_best_predictor(tmp_path):
    amounts(240, "approx 1200").write_csv(path := tmp_path / "a.csv")
    profile = cs.select(path, "y")
    assert (profile.features, profile.roles["amount"]) == (["amount"], "numeric")
    assert (
        profile.binning.transform(pl.read_csv(path, infer_schema=False))["amount"][5]
        == "approx 1200"
    )
    assert cs.rank(path, "y").to_frame().row(0)[0] == "amount"
    assert cs.reduct(path, "y").features == ["amount"]
    assert cs.redundancy(path, exclude="y").drop == []
    assert cs.select(path, "y", nominal="amount").roles["amount"] != "numeric"


@pytest.mark.parametrize("missing", ["level", "drop"])
def test_each_word_is_a_level_of_its_own(tmp_path, missing):
    table = amounts(2000, "refused", "<100", "NA")
    (profile := cs.select(table, "y", missing=missing)).save(tmp_path / "model.json")
    new = {"amount": ["refused", "<100", "150", "84000"], "noise": [0] * 4}
    for model in (profile, cs.load(tmp_path / "model.json")):
        assert model.predict(new).tolist() == ["hi", "lo", "lo", "hi"]
    assert profile.held_out_tau > 0.9
    assert "refused" in repr(profile)
    assert "e+308" not in profile.to_html() + str(cs.associate(table, "y", by=["amount"]).to_dict())
    found = cs.discretize(table, "y").transform(
        {"amount": ["<100", "NA", "more"], "noise": [0] * 3}
    )
    assert list(found["amount"]) == ["<100", "(missing)", "(unseen)"]


def test_words_are_found_in_batches(tmp_path, monkeypatch):
    (table := amounts(50_000, "approx 1200")).write_parquet(path := tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 20_000)
    found, expected = (cs.discretize(one, "y").columns["amount"].rule for one in (path, table))
    assert (found, found.words) == (expected, ("approx 1200",))


@pytest.mark.parametrize("word", ["007", "V57", "1.200.000"])
def test_a_code_keeps_the_column_labels(word):
    assert cs.select(amounts(240, word), "y").roles["amount"] != "numeric"


def test_row_numbers_with_a_word_are_still_set_aside():
    table = {"n": [*map(str, range(99)), "last"], "y": ["a"] * 50 + ["b"] * 50}
    assert cs.select(table, "y").roles["n"] == "set aside"
