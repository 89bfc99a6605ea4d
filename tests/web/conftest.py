import pytest

from devkit.commands import Posterity
from posterity.store.files import write_ledger
from tests.web import traffic
from tests.web.client import Server


@pytest.fixture(scope="session")
def ledger():
    return traffic.ledger()


@pytest.fixture(scope="session")
def ledger_file(ledger, tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "ads.parquet"
    write_ledger(ledger, path)
    return path


@pytest.fixture(scope="session")
def server(ledger_file):
    with Posterity(ledger_file.parent) as posterity:
        yield Server(posterity, "--ledger", ledger_file)
