from contextlib import closing

import pytest

from tests.model.sql import engines, postgres


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    if (binaries := postgres.find_binaries()) is None:
        pytest.skip("PostgreSQL is not installed: there is no initdb")
    with postgres.running_server(binaries) as address:
        yield address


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
