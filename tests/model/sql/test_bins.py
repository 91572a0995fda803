"""Each engine puts every value in the bin that Python does."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import catsieve as cs
from catsieve.binning.rules import Cuts, Groups
from catsieve.inputs.units import to_number
from catsieve.model.bins import ColumnBins
from tests.model.sql.engines import DuckDB

INF, NAN = math.inf, math.nan
HOSTILE = [
    *("1-5", "O'Brien", "order", "<b>", "[red]", "$x$", "=1+1", 'say "hi"', "back\\slash\\"),
    *("`tick`", "two\nlines", "'; DROP TABLE data; --", "/* open", "{0} # %s ? :x ${y}", "東京"),
]


def binning_of(**rules):
    columns = {name: ColumnBins(rule, np.ones((rule.size + 2, 2))) for name, rule in rules.items()}
    return cs.Discretization(["y"], [0, 1], columns)


def check(engine, rule, values, dtype=None):
    """Compare the engine with Python, and give the labels."""
    binning, frame = binning_of(x=rule), pl.DataFrame({"x": pl.Series(values, dtype=dtype)})
    engine.load(frame)
    names, rows = engine.rows(binning.to_sql("data", dialect=engine.dialect))
    assert names == ["row", "x", "x_bin"]
    assert [row[2] for row in rows] == binning.transform(frame)["x"].to_list()
    return [row[2] for row in rows]


def around(numbers):
    return [math.nextafter(one, way) for one in numbers for way in (-INF, one, INF)]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), unique=True, max_size=30))
def test_any_cut_separates_its_neighbouring_floats(engine, edges):
    check(engine, Cuts(tuple(sorted(edges))), [*around(edges), INF, -INF, NAN, None], pl.Float64)


def test_short_decimals_are_exact(engine):
    rng = np.random.default_rng(0)
    edges = np.unique([float(f"{one:.{rng.integers(1, 17)}g}") for one in rng.lognormal(0, 9, 400)])
    labels = check(engine, Cuts(tuple(edges.tolist())), around(edges))
    assert len(set(labels)) == len(edges) + 1


def test_single_precision_is_not_rounded_to_the_cut(engine):
    labels = check(engine, Cuts((0.1, 0.7)), [0.1, 0.7, NAN, INF, None], pl.Float32)
    assert labels == ["(0.1, 0.7]", "(0.1, 0.7]", "(missing)", "(0.7, inf)", "(missing)"]


@pytest.mark.parametrize(
    "values",
    [
        [-999, -3, 2, 3, 10**15, None],
        [-999.0, -998.5, 0.25, 2.5, -0.0],
        [Decimal("-999.00"), Decimal("0.25"), Decimal("2.50"), Decimal("2.51"), None],
        ["-999", "2.5", "10", "NA", "?", "", " n/a ", None],
    ],
    ids=["integers", "floats", "decimals", "text"],
)
def test_numbers_of_any_type_and_special_values(engine, values):
    labels = check(engine, Cuts((-3.0, 2.5), special=(-999.0, 0.25)), values)
    assert labels[0] == "-999"


def test_text_among_numbers_is_never_taken_for_zero(engine):
    engine.load(pl.DataFrame({"x": ["twelve"]}))
    query = binning_of(x=Cuts((1.0,))).to_sql("data", dialect=engine.dialect)
    if engine.dialect == "sqlite":
        assert engine.rows(query)[1] == [(0, "twelve", "(unseen)")]
    else:
        with pytest.raises(Exception, match="twelve"):
            engine.rows(query)


TICK = timedelta(microseconds=1)
MOMENTS = [
    datetime(1969, 12, 31, 23, 59, 59, 999_600),
    datetime(2020, 3, 1),
    datetime(2021, 5, 1, 7),
]
NEAR_MOMENTS = [moment + way * TICK for moment in MOMENTS for way in (-1, 0, 1)]
DAYS = [date(1900, 1, 1), date(2020, 2, 29), date(2020, 3, 1), date(2020, 3, 2), date(9999, 12, 31)]


@pytest.mark.parametrize(
    ("unit", "cuts", "values"),
    [
        ("date", DAYS[1:3], DAYS),
        ("date", DAYS[1:3], NEAR_MOMENTS),
        ("datetime", MOMENTS, DAYS),
        ("datetime", MOMENTS, NEAR_MOMENTS),
        ("datetime", MOMENTS, [moment.replace(tzinfo=UTC) for moment in NEAR_MOMENTS]),
        ("time", [time(0), time(9, 30)], [time(0), time(9, 30), time(9, 30, 0, 1), time(23, 59)]),
    ],
)
def test_dates_and_times_in_any_session_time_zone(engine, unit, cuts, values):
    labels = check(engine, Cuts(tuple(map(to_number, cuts)), unit), [*values, None])
    assert len(set(labels)) >= 4


def test_durations(engine):
    spans = [timedelta(days=-2), timedelta(hours=36), timedelta(hours=36) + TICK, None]
    rule = Cuts((0.0, to_number(spans[1])), "duration")
    if engine.dialect == "sqlite":
        with pytest.raises(cs.OptionError, match="'x' holds a duration"):
            binning_of(x=rule).to_sql("data", dialect="sqlite")
    else:
        assert len(set(check(engine, rule, spans))) == 4


@pytest.mark.parametrize(
    ("levels", "values"),
    [
        (HOSTILE, [*HOSTILE, "new"]),
        (["a", "A", "a ", "", "NA", "nan"], ["a", "A", "a ", " a", "", "NA", "na", "nan"]),
        (["007", "07", "7", "250.1", "250.10"], ["007", "07", "7", "7.0", "250.1", "250.10"]),
        (["007", "7", "250.1", "250.10", "V57"], [7.0, 250.1, 8.0, NAN]),
        (["007", "7", "V57"], [7, 8]),
        ([1, 2, 250], [1, 2, 3, 250]),
        ([1, 2, 250], [1.0, 2.5, 250.0, NAN, INF]),
        ([1, 2, 250], [Decimal("1.00"), Decimal("2.50"), Decimal("250.00")]),
        ([1, 2, 250], ["250", "250.0", "V57", "true", "?"]),
        ([0, 1], [True, False]),
        ([2**60, 2**60 + 1], [2**60, 2**60 + 1, 2**60 + 2]),
        ([0.3, 0.1 + 0.2, 2.0, INF, -INF], [*around([0.3, 2.0]), INF, -INF, NAN]),
        ([0.3, 2.0], [2, 3]),
        ([0.5, float(np.float32(0.1))], pl.Series([0.5, 0.1, 0.2, None], dtype=pl.Float32)),
        ([False, True], [True, False]),
        ([True], [True, False]),
        (["yes", "no"], ["true", "yes", "", " "]),
        ([False, True], [0, 1, 2]),
        ([False, True], [0.0, 1.0, 0.5]),
        ([False, True], ["TRUE", "false", "1", "yes"]),
        (["true", "True", "no"], ["true", "True", "TRUE", "No"]),
        (["a", 1, 2.5], ["a", "1", "2.5", "b"]),
        (DAYS[:3], DAYS),
        (DAYS[:3], NEAR_MOMENTS),
        (MOMENTS, NEAR_MOMENTS),
        (["2020-03-01", "unknown"], DAYS),
        (["2020-03-01", "unknown"], NEAR_MOMENTS),
        ([], ["a"]),
    ],
)
def test_levels_are_found_as_python_finds_them(engine, levels, values):
    values = [*values, None] if isinstance(values, list) else values
    assert check(engine, Groups(tuple((level,) for level in levels)), values)[-1] == "(missing)"


def test_a_collation_that_ignores_case_does_not_merge_levels(engine):
    if engine.dialect == "postgres":
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        engine.execute(f"CREATE COLLATION nocase ({options})")
    engine.execute("CREATE TABLE folded (n INTEGER, x TEXT COLLATE nocase)")
    engine.execute("INSERT INTO folded VALUES (0, 'a'), (1, 'A'), (2, 'B')")
    query = binning_of(x=Groups((("a",), ("A", "b")))).to_sql("folded", dialect=engine.dialect)
    assert [row[2] for row in engine.rows(query)[1]] == ["a", "A, b", "(unseen)"]


def test_names_stay_names(engine):
    binning = binning_of(**dict.fromkeys([*HOSTILE, "Mixed Case", "t"], Cuts((1.5,))))
    engine.load(pl.DataFrame({name: [1, 2] for name in binning.columns}))
    names, rows = engine.rows(binning.to_sql("data", dialect=engine.dialect))
    assert names == ["row", *binning.columns, *(f"{name}_bin" for name in binning.columns)]
    assert [set(row[-len(binning.columns) :]) for row in rows] == [{"(-inf, 1.5]"}, {"(1.5, inf)"}]


def test_a_column_that_is_absent_is_an_error(engine):
    engine.load(pl.DataFrame({"other": ["a"]}))
    with pytest.raises(Exception, match="wanted"):
        engine.rows(binning_of(wanted=Groups((("a",),))).to_sql("data", dialect=engine.dialect))


def test_names_that_differ_by_case_are_told_apart_or_refused(engine):
    binning = binning_of(x=Cuts((1.5,)), X=Cuts((1.5,)))
    if engine.dialect != "postgres":
        with pytest.raises(cs.ColumnError, match="'x' and 'X'"):
            binning.to_sql("data", dialect=engine.dialect)
        return
    engine.load(pl.DataFrame({"x": [1], "X": [2]}))
    rows = engine.rows(binning.to_sql("data", dialect="postgres"))[1]
    assert rows == [(0, 1, 2, "(-inf, 1.5]", "(1.5, inf)")]


@pytest.mark.parametrize("level", ["a\0b", b"a", ("a", 1)])
def test_levels_that_sql_cannot_hold_are_refused(level):
    with pytest.raises(cs.DataError, match="SQL cannot"):
        binning_of(x=Groups(((level,),))).to_sql("data")


def test_yes_and_no_may_have_become_booleans(engine):
    if engine.dialect == "sqlite":
        pytest.skip("SQLite has no Booleans")
    assert check(engine, Groups((("Yes",), ("No",))), [True, False]) == ["Yes", "No"]
    assert check(engine, Groups((("yes",), ("Y",), ("n",))), [True, False]) == ["(unseen)", "n"]


def test_a_column_that_is_not_read_can_hide_one_that_is():
    profile = cs.select({"Class": ["a", "b"] * 30, "class": [0, 1] * 30}, "class")
    assert profile.to_sql("data", dialect="postgres")
    with pytest.raises(cs.ColumnError, match="'class' and 'Class'"):
        profile.to_sql("data", dialect="duckdb")


def test_words_beside_a_measurement(engine):
    labels = check(
        engine, Cuts((1.0,), words=("<5", "O'Brien")), ["0.5", " <5", "O'Brien", "7", "NA"]
    )
    assert labels == ["(-inf, 1]", "<5", "O'Brien", "(1, inf)", "(missing)"]


def test_new_names_are_legal_in_bigquery():
    query = binning_of(**{"Don\u2019t \u2265 5 \u20ac é": Cuts((1.5,))}).to_sql(
        "data", dialect="bigquery"
    )
    assert "AS `Don_t _ 5 _ é_bin`" in query


def test_duckdbs_own_types():
    engine, ticks = DuckDB(), pl.Series([-1001, -1000, -999, -1, 0, 1, 999, 1000, 1001])
    check(engine, Cuts((-1.0, 0.0), "datetime"), ticks.cast(pl.Datetime("ns")))
    engine.execute("CREATE TABLE kinds AS SELECT 0, CAST('1' AS ENUM('1', 'b')) AS x")
    query = binning_of(x=Groups(((True,), ("1",)))).to_sql("kinds")
    assert engine.rows(query)[1] == [(0, "1", "1")]
