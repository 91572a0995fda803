"""Segments place every row alike in Python, after saving, on the command line and in SQL."""

import json
import pickle
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import catsieve as cs
from catsieve.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::catsieve.UnseenLevelWarning")

COLUMNS = {
    "fee": [1.5, 2.5, 30.0, 41.0, None],
    "it's": ["a'b", "--x", "c", "d", None],
    "flag": [True, False, True, False, None],
    "code": ["1", "2", "07", " e", "f"],
    "day": [date(2024, 1, 1) + timedelta(40 * at) for at in range(5)],
}
NEW = {"fee": float("nan"), "it's": "new", "flag": None, "code": "9", "day": None}


@cache
def fitted(name):
    rng = np.random.default_rng(0)
    codes = rng.integers(5, size=3000)
    table = pl.DataFrame({name: pl.Series(COLUMNS[name]).gather(codes)})
    target = rng.random(3000) < np.take([0.1, 0.9, 0.3, 0.7, 0.2], codes)
    return table, cs.segments(table, target, nominal=["code"] * (name == "code"), groups=False)


@pytest.mark.parametrize("name", COLUMNS)
def test_the_query_places_rows_as_python_does(engine, name):
    found, new = fitted(name)[1], pl.DataFrame({name: [*COLUMNS[name], NEW[name], None]})
    engine.load(new)
    names, rows = engine.rows(found.to_sql("data", dialect=engine.dialect))
    assert len(found) > 2 - (name == "flag")
    assert names[-1] == "segment"
    assert [row[-1] for row in rows] == found.assign(new).tolist()


def test_numbers_may_come_as_text_with_words_for_missing(engine):
    found, new = fitted("fee")[1], pl.DataFrame({"fee": ["1.5", "NA", "30", "?", "", None, "41"]})
    engine.load(new)
    rows = engine.rows(found.to_sql("data", dialect=engine.dialect))[1]
    assert [row[-1] for row in rows] == found.assign(new).tolist()


def test_saved_and_pickled_segments_are_the_same(tmp_path):
    table, found = fitted("fee")
    found.save(tmp_path / "model.json")
    for other in cs.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(found)):
        assert (other.to_dict(), other.to_html()) == (found.to_dict(), found.to_html())
        assert (other.predict_proba(table) == found.predict_proba(table)).all()


@pytest.mark.parametrize(
    "damage",
    [{"tree": 0}, {"focus": [2]}, {"tree": {"feature": 1, "bins": [0], "yes": 0, "no": 1}}],
)
def test_damage_is_refused(tmp_path, damage):
    fitted("fee")[1].save(path := tmp_path / "model.json")
    content = json.loads(path.read_text())
    content["segments"] |= damage
    path.write_text(json.dumps(content))
    with pytest.raises(cs.FileError, match="damaged"):
        cs.load(path)


def test_the_commands(tmp_path):
    rng = np.random.default_rng(0)
    age = rng.integers(20, 80, 1000)
    table = pl.DataFrame({"age": age, "y": (rng.random(1000) < 0.1 + 0.7 * (age > 50)) * 1})
    data, model, out = (str(tmp_path / name) for name in ("in.csv", "model.json", "out.csv"))
    table.write_csv(data)

    def run(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    printed = run("segments", data, "-t", "y", "--of", "0", "--save", model, "--json")
    assert json.loads(printed)["segments"][0]["rule"] == "age up to 50"
    run("apply", model, data, "-o", out)
    assert pl.read_csv(out)["segment"].to_list() == (1 + (age > 50)).tolist()
    assert 'WHEN CAST(t."age" AS DOUBLE) <= 50' in run("sql", model)
