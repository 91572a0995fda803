"""Three engines behind one interface: load a Polars frame, run a query, get names and rows."""

import shutil
import sqlite3
import subprocess
from datetime import date, time
from decimal import Decimal

import duckdb
import polars as pl
import pytest


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Engine:
    def execute(self, query):
        return self.connection.execute(query)

    def load(self, frame, table='"data"'):
        """Replace a table by the frame, after a column that numbers its rows."""
        self.execute(f"DROP TABLE IF EXISTS {table}")
        self._create(table, frame.with_row_index("row").cast({"row": pl.Int64}))

    def rows(self, query):
        """The names of the query's columns, and its rows in the order loaded."""
        cursor = self.execute(query)
        names = [column[0] for column in cursor.description]
        return names, sorted(cursor.fetchall(), key=lambda row: row[0])

    def _declare(self, table, frame):
        columns = [
            f"{quoted(name)} {self.types[dtype.base_type()]}"
            + " WITH TIME ZONE" * bool(getattr(dtype, "time_zone", None))
            for name, dtype in frame.schema.items()
        ]
        self.execute(f"CREATE TABLE {table} ({', '.join(columns)})")


_TYPES = {
    pl.Int64: "BIGINT",
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "REAL",
    pl.Decimal: "NUMERIC",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.Datetime: "TIMESTAMP",
    pl.Time: "TIME",
    pl.Duration: "INTERVAL",
}


class DuckDB(Engine):
    dialect = "duckdb"

    def __init__(self, path=":memory:"):
        self.connection = duckdb.connect(path, config={"threads": 1})
        self.execute("SET TimeZone = 'Asia/Kathmandu'")

    def rows(self, query):
        table = self.connection.sql(query).to_arrow_table()
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        return table.column_names, sorted(rows, key=lambda row: row[0])

    def load_csv(self, path, _):
        self.connection.execute("CREATE OR REPLACE TABLE data AS FROM read_csv(?)", [str(path)])

    def _create(self, table, frame):
        self.connection.register("incoming", frame.to_arrow())
        self.execute(f"CREATE TABLE {table} AS SELECT * FROM incoming")


class SQLite(Engine):
    dialect, types = "sqlite", _TYPES

    def __init__(self, path=":memory:"):
        self.connection = sqlite3.connect(path, isolation_level=None)

    def _create(self, table, frame):
        self._declare(table, frame)
        rows = ([self.stored(value) for value in row] for row in frame.iter_rows())
        marks = ", ".join("?" * frame.width)
        self.connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def load_csv(self, path, _):
        """Only SQLite's shell has a loader."""
        if not shutil.which("sqlite3"):
            pytest.skip("SQLite's shell is not installed")
        shell = ["sqlite3", ":memory:", f".import --csv '{path}' data", ".dump"]
        self.execute("DROP TABLE IF EXISTS data")
        self.connection.executescript(subprocess.check_output(shell, text=True))

    @staticmethod
    def stored(value):
        if isinstance(value, Decimal):
            return float(value)
        return str(value) if isinstance(value, date | time) else value


class PostgreSQL(Engine):
    dialect, types = "postgres", _TYPES

    def __init__(self, connection):
        self.connection = connection
        self.execute("SET TimeZone = 'Asia/Kathmandu'")

    def _create(self, table, frame):
        self._declare(table, frame)
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in frame.iter_rows():
                copy.write_row(row)

    def load_csv(self, path, frame):
        """COPY needs types: here those that the cells, as written, allow."""
        self.execute("DROP TABLE IF EXISTS data")
        self._declare("data", frame)
        with self.connection.cursor().copy("COPY data FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(path.read_bytes())
