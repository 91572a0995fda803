"""One machine: a table in batches gives what it gives in memory."""

import gzip
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import catsieve as cs
from catsieve import limits
from catsieve.coding.columns.census import merge_censuses, take_census
from catsieve.coding.request import Request
from catsieve.counting.opening import open_counter
from catsieve.inputs.batches import Batches
from catsieve.inputs.files.parquet import RowRun
from catsieve.inputs.frames import open_frame
from catsieve.inputs.raw import Numbers
from tests.scale.tables import answers, assert_same, awkward_table

TABLE = pl.from_pandas(awkward_table())


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", 700)
    monkeypatch.setattr(limits, "CHUNK_BYTES", 50_000)
    monkeypatch.setattr(limits, "MOST_BYTES_HELD", 0)


class Listed(Batches):
    """Batches that are given one by one, each with types of its own."""

    def __init__(self, *parts):
        self.frames = [open_frame(part) for part in parts]
        self.native, self.names = None, self.frames[0].names
        self.rows = sum(part.rows for part in self.frames)

    def parts(self, names):
        return [lambda part=part: part for part in self.frames]


def coded(data, **keywords):
    """Each column's role, and what the code of each row stands for."""
    counter = open_counter(data, Request(**keywords))
    schema, values = counter.schema, {}
    for name, coding, codes in zip(
        schema.names, schema.codings, counter.piece.columns.arrays, strict=True
    ):
        labels = coding.labels() if hasattr(coding, "levels") else [*coding.high.tolist(), None]
        values[name] = [labels[code] for code in codes]
    return {"roles": schema.roles(), "aside": schema.set_aside, "values": values}


def save(kind, folder):
    match kind:
        case "parquet":
            TABLE.write_parquet(path := folder / "table.parquet")
        case "csv":
            TABLE.write_csv(path := folder / "table.csv")
        case "gzip":
            (path := folder / "table.csv.gz").write_bytes(gzip.compress(TABLE.write_csv().encode()))
        case "folder":
            path = folder
            TABLE[:1000].write_parquet(folder / "0.parquet")
            TABLE[:0].write_parquet(folder / "1.parquet")
            TABLE[1000:].select(TABLE.columns[::-1]).write_parquet(folder / "2.parquet")
        case "lazy":
            return TABLE.lazy()
    return path


@pytest.mark.parametrize(
    ("kind", "keywords"),
    [
        ("parquet", {"weights": "w"}),
        ("csv", {"missing": "drop"}),
        ("gzip", {}),
        ("folder", {"counts": "n"}),
        ("lazy", {"nominal": ["kids", "day"]}),
    ],
)
@pytest.mark.parametrize("held", [0, 2**30])
@pytest.mark.usefixtures("small_batches")
def test_answers_are_those_of_the_table_in_memory(kind, keywords, held, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES_HELD", held)
    assert_same(answers(save(kind, tmp_path), **keywords), answers(TABLE, **keywords))


@pytest.mark.usefixtures("small_batches")
def test_held_out_groups_and_predictions_ignore_batches(tmp_path):
    path = save("parquet", tmp_path)
    streamed, whole = (cs.select(data, "y", groups="home") for data in (path, TABLE))
    assert streamed.held_out_tau == whole.held_out_tau
    assert (streamed.predict_proba(path) == whole.predict_proba(TABLE)).all()
    assert streamed.evaluate(path).tau == pytest.approx(whole.evaluate(TABLE).tau, abs=1e-14)
    assert_frame_equal(whole.binning.transform(TABLE.lazy()), whole.binning.transform(path).lazy())


@pytest.mark.usefixtures("small_batches")
def test_only_the_columns_in_use_are_read_a_batch_at_a_time(tmp_path, monkeypatch):
    shapes, read = [], RowRun.read

    def spy(run, names):
        table = read(run, names)
        shapes.append((table.height, *table.columns))
        return table

    monkeypatch.setattr(RowRun, "read", spy)
    cs.associate(save("parquet", tmp_path), "y", by=["job"], groups=False)
    assert set(shapes) == {(700, "job", "y"), (200, "job", "y")}


@pytest.mark.usefixtures("small_batches")
def test_values_beside_the_table_follow_their_rows(tmp_path):
    path, weights = save("parquet", tmp_path), TABLE["w"].to_numpy().copy()
    expected = cs.rank(TABLE, "y", weights="w").to_dict()
    assert_same(cs.rank(path, TABLE["y"], weights=weights, exclude="w").to_dict(), expected)
    weights[2500] = -1
    with pytest.raises(cs.DataError, match="row 2501"):
        cs.rank(path, "y", weights=weights)


@pytest.mark.parametrize(
    "parts",
    [
        (["1", "2"], ["2.5", "3"]),
        (["1.5", "2"], ["2.5", "V57"]),
        (["1", "2"], ["?", "?"], []),
        ([None, None], ["a", "b"]),
        (["250.1", "250.10"], ["007"]),
        ([str(n) for n in range(900)], [f"{n}" for n in range(500, 1500)] + ["1.5"]),
        ([f"{n}.5" for n in range(900)], [f"{n}.5" for n in range(900)] + ["x"]),
        ([1, 2], [2.5, None]),
        ([1, 2], ["a", 2]),
        ([1, 2], [2**60, 2**60 + 1]),
        ([None, None], [date(2024, 1, 1), date(2024, 1, 2)]),
        ([[1], [2]], [None]),
    ],
)
def test_a_column_is_typed_as_a_whole(parts):
    whole = [value for part in parts for value in part]
    assert_same(coded(Listed(*({"x": part} for part in parts))), coded({"x": whole}))


@pytest.mark.parametrize(
    "parts",
    [([1.0, 2.0], [2.0, 2.5]), ([datetime(2024, 1, 1)], [datetime(2024, 1, 1, h) for h in (0, 9)])],
)
def test_labels_from_numbers_and_dates_agree_across_batches(parts):
    frames = [pd.DataFrame({"x": part}) for part in parts]
    whole = pd.concat(frames)
    assert_same(coded(Listed(*frames), nominal="all"), coded(whole, nominal="all"))
    assert cs.associate(Listed(*frames), "x", by=[], nominal="x").classes == sorted(set(whole.x))


def test_roles_of_many_valued_columns_ignore_batches():
    rng, rows = np.random.default_rng(0), 120_000
    table = pl.DataFrame(
        {
            "row": rng.permutation(rows),
            "label": pl.int_range(rows, eager=True).cast(str) + "x",
            "income": rng.integers(0, rows, rows),
            "mostly zero": rng.permutation(rows) * (rng.random(rows) < 0.5),
            "zip": pl.Series(rng.integers(0, 50_000, rows)).cast(str) + "z",
        }
    )
    whole = coded(table)
    assert list(whole["aside"]) == ["row", "label"]
    assert coded(Listed(*table.iter_slices(25_000))) == whole


@given(st.integers(0, 99), st.sampled_from([10, 10**5, 10**9]), st.booleans())
def test_censuses_of_numbers_merge_exactly(seed, spread, whole):
    rng = np.random.default_rng(seed)
    values = np.append(rng.normal(0, spread, 50_000), [np.nan, np.inf][: 2 - whole])
    values = np.sort(values.round()) if whole else values
    parts = np.split(values, np.sort(rng.integers(0, len(values), 3)))
    merged = merge_censuses([take_census(Numbers(part), None, [0.25]) for part in parts])
    expected = take_census(Numbers(values), None, [0.25])
    for name in ("low", "high", "counts", "missing", "shift", "whole"):
        assert np.array_equal(getattr(merged, name), getattr(expected, name))
    if whole:
        assert np.array_equal(merged.sample.values, expected.sample.values)
        assert np.array_equal(merged.sample.counts, expected.sample.counts)


def test_a_folder_gives_its_keys_and_names_files_that_disagree(tmp_path):
    for year, table in {
        2023: {"x": [1, 2], "y": ["a", "b"], "kind": [1, 2]},
        2024: {"y": ["a", "b"], "x": [2.5, None], "kind": ["p", "q"], "new": [1, 2]},
    }.items():
        (tmp_path / f"year={year}").mkdir()
        pl.DataFrame(table).write_parquet(tmp_path / f"year={year}" / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "README.md").write_text("Hello")
    values = coded(tmp_path, columns=["x", "year"])["values"]
    assert values == {"x": [1, 2, 2.5, None], "year": [2023, 2023, 2024, 2024]}
    assert "README.md" in str(cs.rank(tmp_path, "y", columns="x").notes)
    with pytest.raises(cs.ColumnError, match=r"year=2023/part.parquet' lacks column 'new'"):
        cs.rank(tmp_path, "y", exclude="kind")
    with pytest.raises(cs.FileError, match=r"'kind' is Int64 in .* but String in"):
        cs.rank(tmp_path, "y", exclude="new")


def test_a_table_that_cannot_fit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "machine_memory", lambda: 100_000)
    monkeypatch.delattr(RowRun, "read")
    with pytest.raises(cs.LimitError, match="Dask"):
        cs.select(save("parquet", tmp_path), "y")


def test_a_table_that_changes_between_passes_is_refused():
    table = Listed({"x": [1, 2]}, {"x": [2, 3]})
    parts = table.parts([])
    passes = iter([parts, parts * 2])
    table.parts = lambda names: next(passes)
    with pytest.raises(cs.DataError, match="changed while"):
        coded(table)
