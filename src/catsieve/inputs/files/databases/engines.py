"""Reading a table or a query from SQLite, DuckDB or PostgreSQL, which is opened read-only."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from catsieve.errors import CatsieveError, FileError
from catsieve.inputs.files.content import listed
from catsieve.inputs.files.databases.addresses import without_password
from catsieve.inputs.files.databases.streams import Spooled, arrow_batches
from catsieve.inputs.files.options import File, option
from catsieve.runtime.extras import import_extra
from catsieve.runtime.writing import Scratch

_CELLS_AS_OBJECTS = 2**21
_UUID_DIGITS = "^(.{8})(.{4})(.{4})(.{4})(.{12})$"
_SQLITE_TABLES = (
    "SELECT 'main', name FROM sqlite_master "
    "WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)
_DUCKDB_TABLES = "SELECT table_schema, table_name FROM information_schema.tables"
_POSTGRES_TABLES = (
    "SELECT nspname::text, relname::text FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)' "
    "ORDER BY pg_table_is_visible(pg_class.oid) DESC"
)


def read_sqlite(path: Path, file: File, scratch: Scratch) -> Spooled:
    """Any cell may have any type, and dates are text, so columns are typed like those of a CSV."""
    address = f"{path.as_uri()}?mode=ro"
    with _asking("SQLite"), closing(sqlite3.connect(address, uri=True)) as connection:
        cursor = connection.execute(_select(file, connection.execute(_SQLITE_TABLES).fetchall()))
        names = [column[0] for column in cursor.description]
        return Spooled(_text_batches(cursor, names), scratch, untyped=names)


def read_duckdb(path: Path, file: File, scratch: Scratch) -> Spooled:
    duckdb = import_extra("duckdb", "database", "Reading a DuckDB file")
    with _asking("DuckDB"), duckdb.connect(str(path), read_only=True) as connection:
        query = _select(file, connection.execute(_DUCKDB_TABLES).fetchall())
        return Spooled(arrow_batches(connection.sql(query))[1], scratch)


def read_postgres(address: str, file: File, scratch: Scratch) -> Spooled:
    driver = import_extra("adbc_driver_postgresql.dbapi", "database", "Reading from PostgreSQL")
    with (
        _asking("PostgreSQL", address),
        driver.connect(address, autocommit=True) as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute("SET default_transaction_read_only = on")
        tables = pl.DataFrame(cursor.execute(_POSTGRES_TABLES).fetch_arrow()).rows()
        schema, batches = arrow_batches(cursor.execute(_select(file, tables)).fetch_arrow())
        numeric = [name for name in schema if _is_numeric(schema[name])]
        return Spooled(map(_with_bytes_as_text, batches), scratch, numeric)


def _select(file: File, tables: Sequence[Any]) -> str:
    """The query for the user's choice among the (schema, name) of some tables."""
    if file.query is not None:  # as a subquery, it can only be one that reads
        return f"SELECT * FROM (\n{file.query.strip().rstrip(';')}\n) AS query"
    found = tables
    if (wanted := file.table) is not None:
        spellings = {table: (table[1], ".".join(table)) for table in tables}
        found = [table for table in tables if wanted in spellings[table]][:1] or [
            table for table in tables if wanted.casefold() in map(str.casefold, spellings[table])
        ]
    if len(found) != 1:
        lacking = "" if wanted is None else f"There is no table {wanted!r}. "
        names = listed(sorted(name for _, name in tables), 20)
        raise FileError(
            f"{lacking}The database has {f'the tables {names}' if names else 'no tables'}. "
            f"Give {option('table')} or {option('query')}."
        )
    return "SELECT * FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in found[0])


def _text_batches(cursor: sqlite3.Cursor, names: Sequence[str]) -> Iterator[pl.DataFrame]:
    size = max(_CELLS_AS_OBJECTS // len(names), 1)
    while True:
        rows = cursor.fetchmany(size)
        columns = zip(*rows, strict=True) if rows else [()] * len(names)
        texts = ([None if cell is None else str(cell) for cell in cells] for cells in columns)
        yield pl.DataFrame(dict(zip(names, texts, strict=True)), dict.fromkeys(names, pl.String))
        if len(rows) < size:
            return


def _with_bytes_as_text(table: pl.DataFrame) -> pl.DataFrame:
    """The driver gives a UUID as bytes like any others."""
    digits = pl.selectors.binary().bin.encode("hex")
    return table.with_columns(digits.str.replace(_UUID_DIGITS, "$1-$2-$3-$4-$5"))


def _is_numeric(kind: pl.DataType) -> bool:
    """The driver gives NUMERIC as text, since its precision has no bound."""
    return isinstance(kind, pl.BaseExtension) and '"numeric"' in (kind.ext_metadata() or "")


@contextmanager
def _asking(engine: str, address: str = "") -> Iterator[None]:
    try:
        yield
    except (MemoryError, CatsieveError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each driver has its own
        cause = " ".join(without_password(str(error), address).split())[:300]
    else:
        return
    # The driver's own error may quote the password, so it is not chained.
    raise FileError(f"{engine} could not give the rows ({cause}).") from None
