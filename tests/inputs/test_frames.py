"""The same values give the same answers in any container, and the container is left as it was."""

import json
import pickle
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import catsieve as cs
from catsieve.inputs.series import raw_column

pytestmark = pytest.mark.filterwarnings("error")

# Three values and a missing one. Each tells its class, and the first and third share theirs.
PATTERN = np.random.default_rng(0).permutation(np.arange(240) % 4)
Y = np.array(["p", "q", "p", "r"])[PATTERN]

TEXT = ["a", "b", "c", None]
WHOLE = [0, 1, 5, None]
FRACTIONS = [0.5, 1.5, 2.25, None]
DECIMALS = [Decimal("0.5"), Decimal("1.5"), Decimal("2.25"), None]
LONG = [2**62, 2**62 + 1, 2**62 + 2, None]
LONG_DECIMALS = [number and Decimal(number) for number in LONG]
VERY_LONG = [number and number * 2**20 + number for number in LONG]
FOREVER = [datetime.min, datetime(2020, 1, 1, 12), datetime.max, None]
BYTES = [b"a", b"\xff", b"c", None]
DATES = [date(2020, 1, 1), date(2020, 6, 1), date(2021, 1, 1), None]
MOMENTS = [datetime(2020, 1, 1, hour) for hour in (1, 5, 9)] + [None]
IN_UTC = [moment and moment.replace(tzinfo=UTC) for moment in MOMENTS]
IN_TOKYO = [moment and moment.astimezone(timezone(timedelta(hours=9))) for moment in IN_UTC]
SPANS = [timedelta(hours=hours) for hours in (1, 5, 9)] + [None]
TIMES = [time(1), time(5), time(9), None]
MONTHS = [*pd.period_range("2020-01", periods=3, freq="M"), None]
BANDS = [*pd.interval_range(0.0, 3.0), None]


def rows(values):
    return [values[at] for at in PATTERN]


def in_pandas(values, dtype):
    return pd.DataFrame({"x": pd.Series(rows(values), dtype=dtype)})


def in_polars(values, dtype):
    return pl.DataFrame({"x": pl.Series(rows(values), dtype=dtype)})


def in_arrow(values, dtype=None, dictionary=False):
    """In chunks, one of them empty, with a dictionary each."""
    chunks = [pa.array(part, dtype) for part in (rows(values)[:2], rows(values)[2:])]
    chunks = [chunk.dictionary_encode() if dictionary else chunk for chunk in chunks]
    return pa.table({"x": pa.chunked_array([chunks[0], chunks[0][:0], chunks[1]])})


def in_numpy(values, dtype):
    return {"x": np.array(rows(values), dtype)}


def masked(values, dtype):
    return {"x": np.ma.array(rows([*values[:3], values[0]]), dtype, mask=PATTERN == 3)}


def each(build, values, *dtypes):
    return [
        pytest.param(values, build(values, dtype), id=f"{build.__name__}-{values[0]!r}-{dtype}")
        for dtype in dtypes
    ]


def arrow_dictionary(values, dtype):
    return in_arrow(values, dtype, dictionary=True)


def lazily(values, dtype):
    return in_polars(values, dtype).lazy()


COLUMNS = [
    *each(in_pandas, TEXT, object, "str", "string[python]", "string[pyarrow]", "category"),
    *each(in_pandas, TEXT, pd.CategoricalDtype(list("zcbya"), ordered=True), "Sparse[object]"),
    *each(in_pandas, TEXT, pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    *each(in_pandas, WHOLE, object, float, "Int8", "UInt64", "int16[pyarrow]", "Sparse[float]"),
    *each(
        in_pandas, FRACTIONS, "Float32", "float16", "double[pyarrow]", pd.SparseDtype(float, 0.5)
    ),
    *each(in_pandas, DECIMALS, pd.ArrowDtype(pa.decimal128(5, 2))),
    *each(in_pandas, LONG, "Int64", "int64[pyarrow]"),
    *each(in_pandas, DATES, "datetime64[s]", "date32[pyarrow]"),
    *each(in_pandas, MOMENTS, "datetime64[ns]", "timestamp[ms][pyarrow]"),
    *each(in_pandas, IN_TOKYO, "datetime64[ns, Asia/Tokyo]", "timestamp[s, Asia/Tokyo][pyarrow]"),
    *each(in_pandas, SPANS, "timedelta64[ns]"),
    *each(in_pandas, MONTHS, "period[M]"),
    *each(in_pandas, BANDS, "interval", "category"),
    *each(in_polars, TEXT, pl.String, pl.Categorical, pl.Enum(list("zcbya")), pl.Object),
    *each(in_polars, WHOLE, pl.UInt8, pl.Int64, pl.Int128, pl.UInt128, pl.Float32),
    *each(in_polars, LONG, pl.Int64, pl.Int128),
    *each(in_polars, DECIMALS, pl.Decimal(5, 2)),
    *each(in_polars, LONG_DECIMALS, pl.Decimal(38, 0)),
    *each(in_polars, VERY_LONG, pl.Int128),
    *each(in_polars, FOREVER, pl.Datetime),
    *each(in_polars, BYTES, pl.Binary),
    *each(in_polars, DATES, pl.Date),
    *each(in_polars, IN_UTC, pl.Datetime("ns", "Asia/Tokyo")),
    *each(in_polars, SPANS, pl.Duration("ms")),
    *each(in_polars, TIMES, pl.Time),
    *each(lazily, TEXT, pl.String, pl.Categorical, pl.Enum(list("zcbya"))),
    *each(lazily, WHOLE, pl.Int128),
    *each(lazily, LONG, pl.Int128),
    *each(lazily, DECIMALS, pl.Decimal(5, 2)),
    *each(lazily, BYTES, pl.Binary),
    *each(in_arrow, TEXT, pa.string(), pa.large_string(), pa.string_view()),
    *each(in_arrow, WHOLE, pa.uint8(), pa.float16()),
    *each(in_arrow, DECIMALS, pa.decimal32(5, 2), pa.decimal128(5, 2), pa.decimal256(50, 2)),
    *each(in_arrow, LONG_DECIMALS, pa.decimal128(38, 0)),
    *each(in_arrow, [Decimal(f"0.{n}") for n in (1, 3, 7)] + [None], pa.decimal128(20, 9)),
    *each(in_arrow, BYTES, pa.binary(), pa.binary(1)),
    *each(in_arrow, DATES, pa.date32(), pa.date64()),
    *each(in_arrow, IN_UTC, pa.timestamp("s", "+05:30")),
    *each(in_arrow, SPANS, pa.duration("s")),
    *each(in_arrow, [UUID(int=number) for number in range(3)] + [None], pa.uuid()),
    *each(in_arrow, TEXT, pa.run_end_encoded(pa.int32(), pa.string())),
    *each(in_arrow, TIMES, pa.time32("s")),
    *each(arrow_dictionary, TEXT, pa.string()),
    *each(arrow_dictionary, TEXT, pa.string_view()),
    *each(arrow_dictionary, BYTES, pa.binary()),
    *each(in_numpy, TEXT, np.dtypes.StringDType(na_object=None)),
    *each(in_numpy, FRACTIONS, np.float16, ">f8", np.longdouble),
    *each(in_numpy, DATES, "datetime64[D]", ">M8[s]"),
    *each(in_numpy, SPANS, "timedelta64[h]"),
    *each(masked, TEXT, "U1"),
    *each(masked, WHOLE, np.int8),
    *each(masked, MOMENTS, "datetime64[ns]"),
]


def bins_of(table, **keywords):
    binning = cs.discretize(table, Y, **keywords)
    return binning.cuts, binning.groups, binning.tau


@pytest.mark.parametrize(("values", "table"), COLUMNS)
def test_a_column_of_any_type_is_read_as_its_values(values, table, tmp_path):
    plain = {"x": rows(values)}
    is_ordered = cs.select(table, Y).roles["x"] == "ordered"  # which is cut, unless overruled
    keywords = {"nominal": "x"} if is_ordered else {}
    assert bins_of(table, **keywords) == bins_of(plain, **keywords)
    cs.select(table, Y).save(tmp_path / "model.json")
    model = cs.load(tmp_path / "model.json")
    assert model.predict(table).tolist() == model.predict(plain).tolist() == Y.tolist()


@pytest.mark.parametrize(("values", "table"), COLUMNS)
def test_a_target_of_any_type_gives_its_classes(values, table):
    target = (table.collect() if isinstance(table, pl.LazyFrame) else table)["x"]
    found, plain = (
        cs.associate({"x": PATTERN}, one, by="x", nominal="all") for one in (target, rows(values))
    )
    assert (found.tau, found.cells, len(found.classes)) == (1, 3, 3)
    assert found.matrix.tolist() == plain.matrix.tolist()


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": pd.Series(rows(WHOLE), dtype="Int8").astype("category")}),
        in_arrow(WHOLE, dictionary=True),
        in_pandas(WHOLE, pd.ArrowDtype(pa.dictionary(pa.int8(), pa.int64()))),
    ],
)
def test_categories_are_labels_even_if_they_are_numbers(table):
    assert cs.select(table, Y).roles == {"x": "nominal"}


@pytest.mark.parametrize("dtype", [object, "datetime64[ns]", "timedelta64[ns]"])
def test_numpys_own_dates_and_spans_among_objects_keep_their_meaning(dtype):
    table = in_numpy(SPANS if dtype == "timedelta64[ns]" else MOMENTS, dtype)
    assert bins_of({"x": list(table["x"])}) == bins_of(table)


def test_nan_and_null_are_one_level_in_every_library():
    values = rows([0.5, float("nan"), 1.5, None])
    for series in (
        pl.Series(values),
        pa.array(values),
        pd.arrays.ArrowExtensionArray(pa.array(values)),
    ):
        assert cs.associate({"x": series}, Y, by="x").cells == 3


@pytest.mark.parametrize(
    "table",
    [
        in_polars([None] * 4, pl.Null),
        lazily([None] * 4, pl.Null),
        in_polars([None] * 4, pl.Enum([])),
        in_arrow([None] * 4, pa.null()),
        in_arrow([None] * 4, pa.string(), dictionary=True),
        *(in_pandas([None] * 4, dtype) for dtype in ("category", "Int8", "boolean", "period[M]")),
    ],
)
def test_a_column_of_nothing_is_set_aside(table):
    assert cs.select(table, Y).set_aside["x"].startswith("empty")


def strided(matrix):
    return np.repeat(np.repeat(matrix, 2, 0), 3, 1)[::2, ::3]


def reversed_in_memory(matrix):
    return matrix[::-1, ::-1].copy()[::-1, ::-1]


def read_only(matrix):
    matrix = np.asfortranarray(matrix)
    matrix.flags.writeable = False
    return matrix


@pytest.mark.parametrize(
    "layout", [np.array, np.asfortranarray, strided, reversed_in_memory, read_only]
)
@pytest.mark.parametrize("dtype", [*"bBhHiIqQefdgOUS", ">i4", ">u2", ">f4"])
def test_a_matrix_of_any_type_and_layout(dtype, layout):
    numbers = np.column_stack([PATTERN * 3 + 1, PATTERN % 2, np.arange(len(Y)) % 5])
    matrix = layout(numbers.astype(dtype))
    expected = cs.rank({at: column.tolist() for at, column in enumerate(numbers.T)}, Y)
    assert cs.rank(matrix, Y).to_dict() == expected.to_dict()
    assert (matrix == numbers.astype(dtype)).all()


NAMES = {
    "integers": [7, 0, 1],
    "floats": [0.5, 1.5, 2.5],
    "levels": pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    "none": pd.Index([None, "b", "y"], dtype=object),
    "nan": [np.nan, 1.0, 2.0],
    "nan among text": [np.nan, "b", "y"],
    "nan in a level": pd.MultiIndex.from_tuples([("a", np.nan), ("a", 2), ("b", 1)]),
    "na": pd.Index([pd.NA, "b", "y"], dtype="string"),
    "alike as text": [1, "1", "y"],
    "dates": pd.date_range("2020-01-01", periods=3),
    "truth values": [True, False, "y"],
    "bytes": [b"ab", b"c", b"y"],
    "patterns": ["*", "^a.*$", ""],
}


@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
def test_any_column_names(names, tmp_path):
    def build():
        return pd.DataFrame({0: PATTERN, 1: PATTERN % 2, 2: Y}).set_axis(names, axis=1)

    table = build()
    first, second, target = table.columns
    profile = cs.select(table, target)
    profile.save(tmp_path / "model.json")
    for model in (profile, cs.load(tmp_path / "model.json")):
        assert model.predict(build().iloc[:, ::-1]).tolist() == Y.tolist()
    assert cs.associate(table, target, by=[first]).tau == 1
    assert cs.associate(table, target, by=[second]).cells == 2
    assert cs.rank(table, target, exclude=[first]).features == [second]
    assert cs.is_reduct(table, [first], target)
    binning = cs.discretize(table, target, nominal=[first])
    assert repr(list(binning.transform(table))) == repr([first, second])
    for result in (profile, binning, cs.pairwise(table), cs.reduct(table, target)):
        assert repr(result)
        assert result.to_frame().height
        assert json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 3] * 120, name="x"),
        pd.MultiIndex.from_arrays([Y, PATTERN]),
        pd.Index([np.nan] * 240),
        pd.date_range("2020-01-01", periods=240, tz="UTC")[::-1],
    ],
)
def test_any_index_is_ignored_and_comes_back(index):
    table = pd.DataFrame({"x": PATTERN, "z": rows(TEXT)}, index=index)
    binning = cs.discretize(table, pd.Series(Y), weights=pd.Series(PATTERN + 1)[::-1])
    assert binning.tau == pytest.approx({"x": 1, "z": 1})
    pd.testing.assert_index_equal(binning.transform(table).index, index)


CONTAINERS = [
    list,
    tuple,
    np.array,
    pd.Series,
    pd.Index,
    pd.array,
    pd.Categorical,
    pl.Series,
    pa.array,
]


@pytest.mark.parametrize(
    "container",
    [
        *CONTAINERS,
        lambda values: pa.chunked_array([values]),
        lambda values: np.array(values)[:, None],
        lambda values: pd.DataFrame({"y": values}),
        lambda values: pl.DataFrame({"y": values}),
        lambda values: pa.table({"y": values}),
    ],
)
@pytest.mark.parametrize("classes", [[0, 1, 2, 2], [True, False, True, True], TEXT])
def test_a_target_and_weights_in_any_container(container, classes):
    table = np.column_stack([PATTERN, PATTERN % 2, PATTERN // 2])
    target, weights = rows(classes), (PATTERN + 1).tolist()
    found = cs.associate(table, container(target), by=1, weights=container(weights))
    plain = cs.associate(
        {"x": PATTERN % 2, "y": rows(classes), "w": weights}, "y", by="x", weights="w"
    )
    assert (repr(found.classes), found.tau) == (repr(plain.classes), plain.tau)


def test_a_name_of_several_levels_goes_in_a_list():
    with pytest.raises(cs.ColumnError, match=r"in a list, as in \[\('a', 1\)\]"):
        cs.associate({("a", 1): PATTERN}, Y, by=("a", 1))


def test_a_list_of_classes_is_not_taken_for_the_columns_of_a_wide_matrix():
    matrix = np.random.default_rng(0).integers(0, 2, (40, 100))
    assert cs.rank(matrix, matrix[:, 7].tolist()).features[0] == 7
    assert cs.rank(matrix, [0, 1]).target == [0, 1]
    with pytest.raises(cs.DataError, match=r"39 values.*40 rows"):
        cs.rank(matrix, matrix[1:, 7].tolist())


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, dict])
def test_a_column_passed_as_the_target_does_not_explain_itself(library):
    columns = {"x": PATTERN % 2, "y": rows(WHOLE)}
    table, in_pd = library(columns), pd.DataFrame(columns)
    targets = [in_pd["y"], in_pd[["y"]], in_pd["y"].astype("category"), in_pd["y"].astype("Int8")]
    for target in (*targets, pl.DataFrame(columns)["y"], pa.table(columns)["y"]):
        assert cs.rank(table, target).features == ["x"]
    assert set(cs.rank(table, in_pd["y"][::-1]).features) == {"x", "y"}


@pytest.mark.parametrize(
    "target", [{"p", "q"}, dict(enumerate(Y)), iter(Y), pl.col("x"), np.array(1), [[1, 2]] * 240]
)
def test_what_is_no_target_is_refused(target):
    with pytest.raises(cs.DataError):
        cs.rank({"x": PATTERN}, target)


@pytest.mark.parametrize(
    "columns",
    [
        {"x": 1, "y": 2},
        {"x": "ab", "y": "cd"},
        {"x": {0: 1, 1: 1}, "y": {0: 1, 1: 2}},
        {"x": np.ones((2, 2)), "y": [1, 2]},
    ],
)
def test_a_dict_of_anything_but_columns_is_refused(columns):
    with pytest.raises(cs.DataError, match="not a table"):
        cs.rank(columns, "y")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_the_callers_data_is_never_changed(library):
    table = library(
        {
            "codes": PATTERN.astype(np.uint8) * 2,
            "floats": np.array(rows([-0.0, np.inf, 1.5, np.nan])),
            "text": rows(TEXT),
            "w": PATTERN * 1000.0,
            "y": (PATTERN % 3).astype(np.uint8),
        }
    )
    before = pickle.dumps(table)
    for keywords in ({}, {"weights": "w"}, {"counts": "w", "missing": "drop"}):
        cs.select(table, "y", **keywords).evaluate(table)
        cs.discretize(table, "y", **keywords).transform(table)
        cs.reduct(table, "y", **keywords)
        cs.pairwise(table, **keywords)
    assert repr(pickle.loads(pickle.dumps(table))) == repr(pickle.loads(before))
    assert pickle.dumps(table) == before


@pytest.mark.parametrize("last", ["b99", None])
def test_arrow_chunks_whose_dictionaries_do_not_fit_together(last):
    labels = [[f"a{n}" for n in range(100)], [*(f"b{n}" for n in range(99)), last]]
    indices = pa.array(range(100), pa.int8())
    chunks = pa.chunked_array([pa.DictionaryArray.from_arrays(indices, one) for one in labels])
    column = raw_column("x", chunks)
    assert column.values[column.codes].tolist() == labels[0] + labels[1]
