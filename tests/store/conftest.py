from contextlib import ExitStack

import pytest

from posterity.store.database import Database


@pytest.fixture
def prepared(database_url):
    """Gives a prepared `Database` for a config."""
    with ExitStack() as stack:

        def prepare(config):
            database = stack.enter_context(Database(database_url, config))
            database.prepare()
            return database

        yield prepare
