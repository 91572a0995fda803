import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.model.sql import postgres

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables, which are not part of the project."""
    folder = Path(os.environ.get("CATSIEVE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public tables are absent: point CATSIEVE_DATA at them")
    return folder


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    if (binaries := postgres.find_binaries()) is None:
        pytest.skip("PostgreSQL is not installed: there is no initdb")
    with postgres.running_server(binaries) as address:
        yield address
