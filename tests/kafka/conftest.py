import pytest

from posterity.stream.kafka.connection import Connection
from tests.kafka.registry_server import RegistryServer


@pytest.fixture
def kafka(brokers):
    return Connection(brokers)


@pytest.fixture
def registry():
    with RegistryServer() as server:
        yield server
