import os

import polars as pl
import pytest

import catsieve as cs
from catsieve import limits
from catsieve.inputs.frames import open_batches

TABLE = pl.DataFrame({"x": [1, 2], "y": ["a", "b"]})


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    TABLE.write_parquet(path) if path.suffix == ".parquet" else TABLE.write_csv(path)
    return path


@pytest.mark.parametrize("opened", ["", "table", "table/year=2024"])
@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Iceberg", "metadata/v1.metadata.json"),
        ("Hudi", ".hoodie/a"),
    ],
)
def test_a_table_with_a_history_is_refused(tmp_path, kind, log, opened):
    put(tmp_path / "table" / "year=2024" / "0.parquet")
    put(tmp_path / "table" / log)
    with pytest.raises(cs.FileError, match=f"{kind} table"):
        cs.read(tmp_path / opened)


def test_links_are_followed_and_private_files_are_named(tmp_path):
    for name in ("data/2023.csv", "data/_2024.csv", "archive/2022.csv"):
        put(tmp_path / name)
    (tmp_path / "data" / "old").symlink_to(tmp_path / "archive")
    (tmp_path / "data" / "circle").symlink_to(tmp_path / "data")
    with pytest.warns(UserWarning, match=r"left out: '_2024.csv'"):
        assert cs.read(tmp_path / "data").height == 4


def test_a_folder_that_cannot_be_entered_is_an_error(tmp_path):
    put(tmp_path / "open.csv")
    put(tmp_path / "closed" / "more.csv").parent.chmod(0)
    try:
        if os.access(tmp_path / "closed", os.R_OK):
            pytest.skip("this user may enter any folder")
        for path in (tmp_path, tmp_path / "closed" / "more.csv"):
            with pytest.raises(cs.FileError, match="Permission denied"):
                cs.read(path)
    finally:
        (tmp_path / "closed").chmod(0o700)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_file_that_changes_between_passes_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MOST_BYTES_HELD", 0)
    table = open_batches(path := put(tmp_path / name))
    assert table.rows == 2
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(cs.FileError, match="changed while it was being read"):
        cs.rank(table, "y")
