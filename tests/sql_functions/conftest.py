from importlib.resources import files

import mpmath
import psycopg
import pytest

from devkit.postgres import fresh_database


@pytest.fixture(scope="session")
def scripts():
    folder = files("posterity.store") / "functions"
    return [path.read_text() for path in sorted(folder.iterdir(), key=lambda path: path.name)]


@pytest.fixture(scope="module")
def connection(postgres_url, scripts):
    with fresh_database(postgres_url) as url, psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA posterity")
        for script in scripts:
            connection.execute(script)
        yield connection


@pytest.fixture
def call(connection):
    def call(function, *arguments):
        places = ", ".join(["%s::float8"] * len(arguments))
        return connection.execute(f"SELECT posterity.{function}({places})", arguments).fetchone()[0]

    return call


@pytest.fixture(autouse=True)
def digits():
    with mpmath.workdps(32):
        yield
