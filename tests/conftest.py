"""Fixtures for all tests. The servers are real, and start only when a test first asks for one."""

import os
import tomllib
import uuid

import pytest

from devkit import ROOT
from devkit.commands import Posterity
from devkit.kafka import Kafka
from devkit.postgres import Postgres, fresh_database


@pytest.fixture(scope="session")
def brokers():
    """The address of a Kafka that all tests share, so name topics after `name`. It creates no topic by itself."""
    if address := os.environ.get("POSTERITY_TEST_BROKERS"):
        yield address
    else:
        with Kafka() as kafka:
            yield kafka.brokers


@pytest.fixture(scope="session")
def postgres_url():
    """A Postgres login that may create databases."""
    if url := os.environ.get("POSTERITY_TEST_DATABASE_URL"):
        yield url
    else:
        with Postgres({"fsync": "off"}) as postgres:
            yield postgres.url


@pytest.fixture
def database_url(postgres_url):
    """An empty database of this test's own."""
    with fresh_database(postgres_url) as url:
        yield url


@pytest.fixture
def name():
    """A pipeline name that no other test uses."""
    return f"t{uuid.uuid4().hex[:12]}"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is no part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in ../shared/data, which are not part of the repository")
    return folder


@pytest.fixture
def posterity(request, tmp_path):
    """Runs the command in `tmp_path`, connected to `brokers` and `database_url` if the test uses those fixtures."""
    servers = {key: request.getfixturevalue(key) for key in ("brokers", "database_url") if key in request.fixturenames}
    with Posterity(tmp_path, **servers) as runner:
        yield runner


@pytest.fixture
def pareto(tmp_path, monkeypatch):
    """The folder of the example family, installed as pip would leave it. Ask for this before `posterity`."""
    example = ROOT / "examples" / "custom-family"
    project = tomllib.loads((example / "pyproject.toml").read_text())["project"]
    ((group, points),) = project["entry-points"].items()
    info = tmp_path / "posterity_pareto-0.1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\npareto = {points['pareto']}\n")
    for folder in (tmp_path, example):
        monkeypatch.syspath_prepend(folder)
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")
    return example
