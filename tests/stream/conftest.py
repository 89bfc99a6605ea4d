import pytest

from tests.support.pipelines import Pipeline


@pytest.fixture
def pipeline(posterity, name, brokers, database_url):
    return Pipeline(posterity, name, brokers, database_url)
