from contextlib import closing

import pytest

from tests.model.sql import engines


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres"])
def engine(request):
    if request.param == "postgres":
        address = request.getfixturevalue("postgres_server")
        import psycopg

        opened = engines.PostgreSQL(psycopg.connect(address, autocommit=True))
    else:
        opened = engines.DuckDB() if request.param == "duckdb" else engines.SQLite()
    with closing(opened.connection):
        yield opened
