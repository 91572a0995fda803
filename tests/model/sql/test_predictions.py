"""Each engine gives the predictions and probabilities that Python does."""

import math
import sys
import warnings
from dataclasses import replace
from datetime import date, datetime
from itertools import combinations

import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

import catsieve as cs
from catsieve.binning.rules import Cuts, Groups
from catsieve.cli import main
from catsieve.model.bins import Bins, ColumnBins
from catsieve.model.predictor import Predictor, Term
from catsieve.model.record import Checked, Fitted, Record
from catsieve.model.sql import prediction_query
from tests.model.sql.engines import DuckDB, SQLite, quoted
from tests.model.sql.test_bins import HOSTILE

DIALECTS = ["duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake"]


def simulated(rows, seed, jobs="abcde"):
    rng = np.random.default_rng(seed)
    age, job = rng.normal(45, 15, rows).round(1), rng.integers(len(jobs), size=rows)
    owner, day = rng.random(rows) < 0.4, rng.integers(18_000, 19_000, rows)
    score = (age > 50) * 1 + job % 2 + owner + (day > 18_500) + rng.normal(0, 0.6, rows)
    return pl.DataFrame(
        {
            "age": pl.Series(age).scatter(range(0, rows, 17), None),
            "job": pl.Series([jobs[at] for at in job]).scatter(range(0, rows, 23), None),
            "owner": owner,
            "joined": pl.Series(day).cast(pl.Date),
            "weight": rng.uniform(0.5, 2, rows),
            "y": np.array(["low", "mid", "high"])[np.digitize(score, [1.3, 2.3])],
        }
    )


@pytest.fixture(scope="module")
def fitted():
    return cs.select(simulated(2000, 0), "y", weights="weight", keep=["age", "job", "joined"])


def made_up(like, names, classes, bins=3, pairs=2, cells=50, decimals=4, predictor=None):
    """A profile with random numbers in it, and rows for it that are seen, unseen and missing."""
    rng = np.random.default_rng(0)
    rule, size, width = Groups(tuple((at,) for at in range(bins))), bins + 2, len(classes)
    columns = {name: ColumnBins(rule, np.ones((size, width))) for name in names}
    features, apart = tuple(range(len(names))), np.arange(size)

    def term(some, indexes, keys):
        effects = rng.normal(0, 0.5, (len(keys), width)).round(decimals)
        return Term(some, tuple(indexes), np.array(keys), effects)

    terms = [term((at,), [apart], apart[:bins, None]) for at in features]
    for pair in list(combinations(features, 2))[:pairs]:
        terms.append(term(pair, [apart // 2, apart], list(np.ndindex(bins // 2 + 1, bins))))
    keys = np.unique(rng.integers(bins + 1, size=(cells, len(names))), axis=0)
    terms += [term(features, [apart] * len(names), keys)] if cells else []
    predictor = predictor or Predictor(rng.normal(0, 0.1, width).round(decimals), tuple(terms))
    fitted = Fitted(Bins(["y"], classes, columns), predictor, 0, np.ones(len(names)), [])
    findings = replace(like._parts.findings, features=list(names))
    profile = cs.Profile(Record(findings, fitted, Checked([], None)))
    rows = np.vstack([keys[:60], rng.integers(size, size=(60, len(names)))])
    frame = pl.DataFrame(rows.astype(np.int64), schema=list(names), orient="row")
    return profile, frame.select(pl.all().replace(bins, None))


def compare(profile, frame, rows, stored=lambda value: value, tolerance=1e-12):
    with warnings.catch_warnings(action="ignore", category=cs.UnseenLevelWarning):
        probabilities, predictions = profile.predict_proba(frame), profile.predict(frame)
    first = frame.width + 1
    assert [row[first] for row in rows] == list(map(stored, predictions.tolist()))
    found = [row[first + 1 : first + 1 + len(profile.classes)] for row in rows]
    np.testing.assert_allclose(found, probabilities, rtol=0, atol=tolerance)


def check(engine, profile, frame, table="data", written='"data"', **options):
    engine.load(frame, written)
    names, rows = engine.rows(profile.to_sql(table, dialect=engine.dialect, **options))
    assert names[: frame.width + 1] == ["row", *frame.columns]
    compare(profile, frame, rows, getattr(engine, "stored", lambda value: value))
    return names[frame.width + 1 :], rows


def test_a_fitted_profile_on_new_rows(engine, fitted):
    cuts = fitted.binning.cuts["age"]
    ages = [math.nextafter(cut, way) for cut in cuts for way in (-math.inf, cut, math.inf)]
    ages += [math.inf, -math.inf, math.nan]
    new = simulated(400, 1, jobs="abcdez")
    new = new.with_columns(new["age"].scatter(range(len(ages)), ages))
    names, rows = check(engine, fitted, new, bins=True)
    bins = [f"{name}_bin" for name in fitted.features]
    assert names == ["prediction", "p_high", "p_low", "p_mid", *bins]
    assert [row[-len(bins) :] for row in rows] == fitted.binning.transform(new).rows()


@pytest.mark.parametrize(
    ("features", "classes", "options"),
    [
        (1, 2, {}),
        (3, 3, {"decimals": 16}),
        (3, 3, {"cells": 0}),
        (1, 3, {"bins": 300, "cells": 300}),
        (2, 130, {}),
        (30, 2, {"pairs": 50}),
        (8, 26, {"cells": 3000, "pairs": 28}),
    ],
    ids=["one", "unrounded", "no cells", "bins", "classes", "long keys", "cells"],
)
def test_predictors_of_every_shape(engine, fitted, features, classes, options):
    names = [f"x{at}" for at in range(features)]
    check(engine, *made_up(fitted, names, list(range(classes)), **options))


@pytest.mark.parametrize(("lead", "winner"), [(0, "b"), (1e-13, "b"), (1e-10, "c"), (900, "c")])
def test_ties_up_to_rounding_go_to_the_first_class(engine, fitted, lead, winner):
    predictor = Predictor(np.array([0, 1, 1.0 + lead]), ())
    profile, frame = made_up(fitted, ["x"], ["a", "b", "c"], predictor=predictor)
    assert {row[2] for row in check(engine, profile, frame)[1]} == {winner}


def test_a_profile_without_features(engine):
    frame = pl.DataFrame({"x": [1, 1, 2, 2] * 20, "y": ["a", "b"] * 40})
    profile = cs.select(frame, "y")
    assert profile.features == []
    assert check(engine, profile, frame, bins=True)[0] == ["prediction", "p_a", "p_b"]


@pytest.mark.parametrize(
    "classes",
    [
        HOSTILE,
        [False, True],
        [-1, 2**40],
        [-math.inf, 0.1, 2.0, math.inf],
        [date(2020, 1, 1), date(2021, 1, 1)],
        [datetime(2020, 1, 1, 12), datetime(2020, 1, 1, 12, 0, 0, 1)],
        ["a", "A", "a_2"],
        ["é" * 200 + "1", "é" * 200 + "2"],
    ],
    ids=lambda classes: repr(classes[0])[:20],
)
def test_classes_keep_their_type_and_get_a_column_each(engine, fitted, classes):
    names, _ = check(engine, *made_up(fitted, HOSTILE[:3], classes))
    assert len({name.casefold() for name in names}) == len(classes) + 1


@pytest.mark.parametrize(
    ("classes", "texts"), [([("a", 1), ("b", 2)], {"a / 1", "b / 2"}), ([1, "1"], {"1", "'1'"})]
)
def test_joint_and_mixed_classes_are_text(engine, fitted, classes, texts):
    profile, frame = made_up(fitted, ["x", "z"], classes)
    engine.load(frame)
    assert {
        row[3] for row in engine.rows(profile.to_sql("data", dialect=engine.dialect))[1]
    } == texts


def test_the_tables_columns_never_clash_with_the_querys(engine, fitted):
    working = ["b0", "b1", "p0", "top", "total", "slot", "term", "k0", "s", "t", "z0", "size"]
    profile, frame = made_up(fitted, ["prediction", "p_a", *working], ["a", "b"])
    assert check(engine, profile, frame)[0] == ["prediction_2", "p_a_2", "p_b"]


def test_new_columns_avoid_names_known_to_be_taken(engine, fitted):
    profile, frame = made_up(fitted, ["x"], ["a", "b"])
    engine.load(frame.with_columns(Prediction=0.5, x_bin=0.5))
    model = profile.binning.columns, profile.predictor, profile.classes
    query = prediction_query(*model, "data", engine.dialect, True, ["Prediction", "x_bin"])
    assert engine.rows(query)[0][4:] == ["prediction_2", "p_a", "p_b", "x_bin_2"]


def test_a_column_called_prediction_that_fitting_never_saw_is_kept(engine, fitted):
    profile, frame = made_up(fitted, ["x"], ["a", "b"])
    _, rows = check(engine, profile, frame.with_columns(prediction=pl.lit("old")))
    assert {row[2] for row in rows} == {"old"}


@pytest.mark.parametrize(
    "name", ["order", "My Table", "O'Brien; --", "catsieve_cells", "CATSIEVE_SCORES", "t", "s"]
)
def test_any_table_name(engine, fitted, name):
    check(engine, *made_up(fitted, ["x"], ["a", "b"]), name, quoted(name))


def test_qualified_table_names(engine, fitted):
    is_sqlite = engine.dialect == "sqlite"
    engine.execute("ATTACH ':memory:' AS sales" if is_sqlite else "CREATE SCHEMA sales")
    profile, frame = made_up(fitted, ["x"], ["a", "b"])
    check(engine, profile, frame, "sales.order", 'sales."order"')
    check(engine, profile, frame, 'sales."v1.""2"""', 'sales."v1.""2"""')


def test_the_query_can_be_a_view_of_an_empty_table(engine, fitted):
    engine.load(simulated(30, 0).clear(), "empty")
    engine.execute(f"CREATE VIEW scored AS {fitted.to_sql('empty', dialect=engine.dialect)}")
    assert engine.rows("SELECT count(prediction) FROM scored")[1] == [(0,)]


def test_sqlite_joins_through_indexes(fitted):
    profile, frame = made_up(fitted, ["x", "z", "w"], ["a", "b"], bins=9, cells=500)
    engine = SQLite()
    engine.load(frame)
    plan = engine.execute(f"EXPLAIN QUERY PLAN {profile.to_sql('data', dialect='sqlite')}")
    assert sum("USING AUTOMATIC" in step[-1] for step in plan) == 2  # each join


@pytest.mark.parametrize("table", ["", "a..b", '"open'])
def test_a_malformed_table_name_is_refused(fitted, table):
    with pytest.raises(cs.OptionError, match="not a table's name"):
        fitted.to_sql(table)


def test_an_unknown_dialect_is_refused(fitted):
    with pytest.raises(cs.OptionError, match="duckdb, sqlite, postgres"):
        fitted.to_sql("data", dialect="oracle")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_with_its_text_intact(fitted, dialect):
    names = [name.replace("${", "$ {") for name in HOSTILE]
    profile, _ = made_up(fitted, names, HOSTILE, decimals=16)
    (tree,) = sqlglot.parse(profile.to_sql("a-b.order", dialect=dialect, bins=True), dialect)
    assert {one.name for one in tree.find_all(exp.Column) if one.table == "t"} == {*names, "*"}
    predicted = [branch.args["true"] for branch in tree.selects[1].this.args["ifs"]]
    assert ["".join(part.name for part in one.expressions or [one]) for one in predicted] == HOSTILE
    assert ("a-b", "order") in {(one.db, one.name) for one in tree.find_all(exp.Table)}
    sqlglot.parse_one(fitted.to_sql("data", dialect=dialect), dialect)


def test_spark_is_given_no_variables_to_fill_in(fitted):
    assert "${" not in made_up(fitted, ["x"], ["${a}", "b"])[0].to_sql("data", dialect="spark")
    with pytest.raises(cs.DataError, match="for a variable"):
        made_up(fitted, ["${x}"], ["a", "b"])[0].to_sql("data", dialect="spark")


@pytest.mark.parametrize("dialect", ["spark", "bigquery", "snowflake"])
def test_other_dialects_predict_the_same_once_translated(fitted, dialect):
    profile, frame = made_up(fitted, ["x", "z"], ["a", "O'Brien\\"], decimals=16)
    cut = ColumnBins(Cuts((0.5, 1.0)), profile.binning.columns["z"].counts)
    profile.binning.columns["z"] = cut
    tree = sqlglot.parse_one(profile.to_sql("data", dialect=dialect), dialect)
    for node in list(tree.find_all(exp.Collate, exp.ToVariant)):  # DuckDB's differ
        node.replace(node.this)
    for node in tree.find_all(exp.Anonymous):
        node.set("this", node.name.replace("RAISE_ERROR", "ERROR"))
    engine = DuckDB()
    engine.load(frame)
    compare(profile, frame, engine.rows(tree.sql("duckdb"))[1])


def test_a_large_model_is_rounded_to_fit_an_engine_or_refused(fitted):
    names, classes = [f"x{at}" for at in range(11)], list(range(26))
    profile, _ = made_up(fitted, names, classes, bins=7, pairs=45, cells=1000, decimals=16)
    assert (
        len(profile.to_sql("data", dialect="bigquery")) <= 1_000_000 < len(profile.to_sql("data"))
    )
    profile, _ = made_up(fitted, names, classes, bins=16, pairs=55)
    with pytest.raises(cs.LimitError, match="bigquery allows 1,000,000"):
        profile.to_sql("data", dialect="bigquery")


def test_the_command_prints_a_saved_models_query(fitted, tmp_path, monkeypatch, capsys):
    def printed(model, *options):
        model.save(tmp_path / "model.json")
        monkeypatch.setattr(
            sys, "argv", ["catsieve", "sql", str(tmp_path / "model.json"), *options]
        )
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out.removesuffix("\n")

    expected = fitted.to_sql("[red]", dialect="spark", bins=True)
    assert printed(fitted, "--table", "[red]", "--dialect", "spark", "--bins") == expected
    assert printed(fitted.binning) == fitted.binning.to_sql("data")
