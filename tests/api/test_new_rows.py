"""A model meets rows that are held another way than those it was fitted on."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import catsieve as cs
from catsieve.api.modelling.rows import partitions


def test_spaces_that_a_file_loses_do_not_make_a_level_unseen(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("y,job\n" + "a, clerk\nb, nurse\n" * 40)
    frame = pd.read_csv(path)
    for profile in (cs.select(path, "y"), cs.select(frame, "y")):
        query = duckdb.connect().register("t", frame).sql(profile.to_sql("t"))
        assert profile.predict(path).tolist() == ["a", "b"] * 40
        assert profile.predict(frame).tolist() == ["a", "b"] * 40
        assert query.df().eval("prediction == y").all()


def test_empty_lines_are_missing_values_in_one_column_and_announced_in_more(tmp_path):
    profile = cs.select({"x": ["p", None] * 40, "y": ["a", "b"] * 40}, "y")
    path = tmp_path / "new.csv"
    path.write_text("x\np\n\np\n\n")
    assert profile.predict(path).tolist() == ["a", "b", "a"]
    path.write_text("x,z\np,1\n,\np,2\n")
    with pytest.warns(UserWarning, match="Empty rows are left out: 1"):
        assert len(profile.predict(path)) == len(cs.read(path))


def test_timestamp_classes_compare_with_the_target_that_they_came_from():
    x = np.arange(90) % 3
    y = pd.Series(pd.to_datetime(x, unit="D"))
    profile = cs.select({"x": x}, y, class_weights=dict.fromkeys(y.unique(), 1))
    assert (profile.predict({"x": x}) == y.to_numpy()).all()


def test_interval_classes_are_in_their_own_order():
    x = np.arange(120) % 12 + 1
    y = pd.Series(pd.cut(x, [0, 2, 10, 12]))
    assert cs.select({"x": x}, y).classes == list(y.cat.categories)


@pytest.mark.parametrize(
    ("low", "high", "doubtful"),
    [("5.000", ["800.000", "1.200.000"], "900.000"), ("01.13.2024", ["11.30.2024"], "12.01.2024")],
)
def test_a_model_keeps_its_files_conventions(tmp_path, low, high, doubtful):
    (path := tmp_path / "fitted.csv").write_text(
        "x,y\n" + "".join(f"{low},low\n{one},high\n" for one in high) * 40
    )
    (new := tmp_path / "new.csv").write_text(f"x,y\n{doubtful},high\n")
    (profile := cs.select(path, "y")).save(tmp_path / "model.json")
    for model in (profile, cs.load(tmp_path / "model.json")):
        assert model.predict(new).tolist() == ["high"]


def test_rows_whose_target_says_missing_are_not_scored():
    table = {"x": ["p", "q", "p"] * 30, "y": ["male", "female", "NA"] * 30}
    assert cs.select(table, "y").evaluate(table).tau > 0.95


def test_rows_get_the_same_answers_in_blocks(monkeypatch):
    rng = np.random.default_rng(0)
    x = {"a": rng.integers(0, 4, 1000), "b": rng.integers(0, 3, 1000)}
    amount = x["a"] + x["b"] + rng.normal(size=1000)
    y = np.where(amount > 2.5, "high", "low")
    card = cs.scorecard(x, y, event="high")
    calls = card.predict, card.score, card.reasons, cs.select(x, amount).predict
    calls += (cs.segments(x, y).predict_proba,)
    whole = [np.asarray(call(x)).tolist() for call in calls]
    monkeypatch.setattr(partitions, "_ROWS_IN_A_BLOCK", 64)
    assert [np.asarray(call(x)).tolist() for call in calls] == whole
