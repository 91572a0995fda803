"""A file and its copies in databases give one answer, and `where` chooses rows of any."""

import sqlite3
import traceback
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import duckdb
import polars as pl
import psycopg
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import catsieve as cs
from catsieve import limits
from catsieve.inputs.files.options import File
from catsieve.inputs.frames import open_frame
from tests.model.sql import engines

EXAMPLE = Path(__file__).parents[3] / "examples" / "customers.csv"
TABLE = cs.read(EXAMPLE)


@pytest.fixture(scope="module")
def address(postgres_server):
    with psycopg.connect(postgres_server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE copies")
    login = psycopg.conninfo.conninfo_to_dict(postgres_server)
    return "postgresql://{user}:{password}@{host}:{port}/copies".format(**login)


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request, tmp_path_factory):
    place = tmp_path_factory.mktemp("database") / "copy #1.db"
    if request.param == "postgres":
        place = request.getfixturevalue("address")
        engine = engines.PostgreSQL(psycopg.connect(place, autocommit=True))
    else:
        engine = engines.SQLite(place) if request.param == "sqlite" else engines.DuckDB(place)
    with closing(engine.connection):
        engine.execute("BEGIN")
        engine.load(TABLE, '"Our ""people"""')
        engine.execute('ALTER TABLE "Our ""people""" DROP COLUMN "row"')
        engine.execute("CREATE TABLE prices (price NUMERIC(9, 2), day DATE, code TEXT)")
        engine.execute("INSERT INTO prices VALUES (1.25, '2024-01-31', '007'), (NULL, NULL, 'x')")
        engine.execute("COMMIT")
    return place


@pytest.mark.parametrize("batch_rows", [10**6, 700])
def test_a_copy_gives_the_files_answer(database, monkeypatch, batch_rows):
    expected = cs.select(EXAMPLE, "outcome").to_dict()
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", batch_rows)
    assert cs.select(File(database, table='our "people"'), "outcome").to_dict() == expected


def test_queries_and_types(database):
    found = cs.read(database, query="SELECT * FROM prices -- all\n;")
    assert found.cast(pl.String).rows() == [("1.25", "2024-01-31", "007"), (None, None, "x")]
    assert (found["price"].dtype.is_numeric(), found["day"].dtype) == (True, pl.Date)
    assert cs.read(database, query="SELECT code FROM prices WHERE 1 = 0").shape == (0, 1)


@pytest.mark.parametrize("table", [None, "price"])
def test_the_tables_are_listed(database, table):
    with pytest.raises(cs.FileError, match=r"""'Our "people"', 'prices'.*--table"""):
        cs.read(database, table=table)


@pytest.mark.parametrize(
    "query", ["DELETE FROM prices", "SELECT 1) AS a; DELETE FROM prices; SELECT * FROM (SELECT 1"]
)
def test_nothing_is_written(database, query):
    with pytest.raises(cs.FileError, match="could not give the rows"):
        cs.read(database, query=query)
    assert cs.read(database, table="prices").height == 2


def test_a_function_cannot_write_either(address):
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute("CREATE SEQUENCE turns")
    with pytest.raises(cs.FileError, match="read-only"):
        cs.read(address, query="SELECT nextval('turns')")


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://tests:sesame@{}",
        "postgresql+psycopg://tests:sesame%zz@{}",
        "postgres://tests@{}?password=sesame%zz",
        "postgresql://tests:sesame@{}?unknown=1",
        "mysql://tests:sesame@{}",
        "host={} password=sesame",
    ],
)
def test_a_password_is_never_shown(address, form):
    with pytest.raises(cs.FileError) as refusal:
        cs.read(form.format(address.rpartition("@")[2]))
    assert "sesame" not in "".join(traceback.format_exception(refusal.value))


def test_intervals_and_keys(address):
    key = "123e4567-e89b-12d3-a456-426614174000"
    query = f"SELECT INTERVAL '1 month 36 hours' AS wait, CAST('{key}' AS UUID) AS key"
    expected = [(timedelta(days=30, hours=36), key)]
    assert cs.read(address, query=query).rows() == expected
    assert open_frame(duckdb.sql(query)).native.rows() == expected


def test_a_late_fraction_in_sqlite_is_kept(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as connection, connection:
        connection.execute("CREATE TABLE only_one (x INTEGER)")
        connection.executemany("INSERT INTO only_one VALUES (?)", [(1,)] * 5000 + [(2.6,)])
    assert cs.read(path)["x"][-1] == 2.6


@pytest.mark.parametrize("batch_rows", [10**6, 700])
def test_anything_that_streams_arrow_is_a_table(monkeypatch, batch_rows):
    expected, arrow = cs.select(TABLE, "outcome"), TABLE.to_arrow()
    monkeypatch.setattr(limits, "MOST_BATCH_ROWS", batch_rows)
    connection = duckdb.connect()
    relation = connection.from_arrow(arrow)
    for stream in (
        relation,
        pa.RecordBatchReader.from_batches(arrow.schema, arrow.to_batches(500)),
    ):
        assert cs.select(stream, "outcome").to_dict() == expected.to_dict()
    assert (expected.predict(relation) == expected.predict(TABLE)).all()


@pytest.mark.parametrize("chunk_bytes", [10**7, 30_000])
def test_where_chooses_rows_by_typed_values(monkeypatch, chunk_bytes):
    monkeypatch.setattr(limits, "CHUNK_BYTES", chunk_bytes)
    chosen, where = (
        TABLE.filter(pl.col("age") >= 40, pl.col("months") < 9),
        "age >= 40 AND months < 9",
    )
    assert_frame_equal(cs.read(EXAMPLE, where=where), chosen)
    tables = File(EXAMPLE, where=where), chosen
    found, expected = (cs.associate(one, "outcome", by=["contract"]).tau for one in tables)
    assert found == pytest.approx(expected)


def test_where_reads_dates(database):
    assert cs.read(database, table="prices", where="day >= '2024-01-01'").height == 1


@pytest.mark.parametrize("where", ["age >", "agee > 1", "age > AVG(age)", "contract > 3", "age"])
def test_a_bad_condition_is_explained(where):
    with pytest.raises(cs.CatsieveError, match=r"--where|Did you mean 'age'"):
        cs.read(EXAMPLE, where=where)
