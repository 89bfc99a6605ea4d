import pytest

from posterity.stream.kafka.connection import Connection


@pytest.fixture
def kafka(brokers):
    return Connection(brokers)
