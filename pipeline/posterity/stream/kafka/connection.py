"""Clients with safe defaults. Left to themselves, aiokafka's commit on a timer and pass over lost records."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from typing import TYPE_CHECKING, Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaConnectionError, KafkaError
from aiokafka.protocol.metadata import MetadataRequest

from posterity.errors import ConfigError, PosterityError
from posterity.stream.kafka.failures import connection_failure, request_failure
from posterity.stream.kafka.internals import adapt_aiokafka, close
from posterity.stream.kafka.properties import Properties, registry_options, security_options

if TYPE_CHECKING:
    from posterity.events.decode import Decoder, Parser
    from posterity.ledger.layout import Layout

REQUEST_TIMEOUT_MS = 10_000
_PROBE_TIMEOUT_MS = 3000
_CLOSE_TIMEOUT_S = 5
_BROKER = re.compile(
    r"(?:(?:kafka|plaintext|ssl|sasl_\w+)://)?([\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?", re.IGNORECASE
)

adapt_aiokafka()
logging.getLogger("aiokafka").addHandler(logging.NullHandler())
# At DEBUG it logs whole requests, the password among them.
logging.getLogger("aiokafka.conn").addFilter(lambda record: record.levelno > logging.DEBUG)


class Connection:
    """How to reach one cluster. Opening a client connects; a KafkaError that leaves its block becomes a sentence."""

    def __init__(self, brokers: str, properties: Properties | None = None) -> None:
        properties = properties or {}
        self.brokers = _addresses(brokers)
        self._registry = registry_options(properties)
        self._client_id = properties.get("client.id", "posterity")
        self._security = security_options(properties)
        if "ssl://" in brokers.lower() and "ssl_context" not in self._security:
            raise ConfigError("The brokers' address asks for TLS, so set security.protocol in --kafka-config.")

    def __repr__(self) -> str:
        return f"Connection({','.join(self.brokers)!r}, {self._security['security_protocol']})"

    @asynccontextmanager
    async def consumer(self, *topics: str, **options: Any) -> AsyncIterator[AIOKafkaConsumer]:
        defaults = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "isolation_level": "read_committed",
            "metadata_max_age_ms": 5000,  # how soon a partition added to a topic is found
            "max_partition_fetch_bytes": 2 << 20,
            "fetch_max_bytes": 16 << 20,
            "fetch_max_wait_ms": 50,  # a wait on idle partitions holds up the busy ones of the same broker
        }
        consumer = AIOKafkaConsumer(*topics, **self._options(defaults | options))
        async with self._opened(consumer):
            yield consumer

    @asynccontextmanager
    async def producer(self, **options: Any) -> AsyncIterator[AIOKafkaProducer]:
        """A send is retried for as long as an outage lasts. After a send has failed, open a new producer."""
        producer = AIOKafkaProducer(**self._options({"acks": "all", "enable_idempotence": True} | options))
        async with self._opened(producer):
            yield producer

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[AIOKafkaAdminClient]:
        admin = AIOKafkaAdminClient(**self._options({}))
        async with self._opened(admin):
            yield admin

    def decoder(self, layout: "Layout", topic: str) -> "Decoder":
        """A decoder of the topic's records that asks the registry for schemas. It may raise UnavailableError."""
        from posterity.events.decode import Decoder

        decoder = Decoder(layout, topic)
        decoder.parse = self.parser(decoder.fields)
        return decoder

    def parser(self, fields: list[str] | None = None) -> "Parser | None":
        """For Avro, Protobuf and JSON Schema, if a registry is named. It reads these fields, or all."""
        if self._registry is None:
            return None
        from posterity.events.registry.parser import RegistryParser

        return RegistryParser(self._registry, fields)

    def faust_settings(self) -> dict[str, Any]:
        """Arguments for `faust.App`. It sends a password in the clear unless the credentials hold the TLS context."""
        from faust.auth import SASLCredentials, SSLCredentials

        context = self._security.get("ssl_context")
        credentials: SASLCredentials | SSLCredentials | None = SSLCredentials(context) if context else None
        if "sasl_mechanism" in self._security:
            credentials = SASLCredentials(
                username=self._security["sasl_plain_username"],
                password=self._security["sasl_plain_password"],
                mechanism=self._security["sasl_mechanism"],
                ssl_context=context,
            )
        return {"broker": [f"kafka://{broker}" for broker in self.brokers], "broker_credentials": credentials}

    def _options(self, options: dict[str, Any]) -> dict[str, Any]:
        shared = {"bootstrap_servers": self.brokers, "client_id": self._client_id}
        return shared | {"request_timeout_ms": REQUEST_TIMEOUT_MS} | self._security | options

    @asynccontextmanager
    async def _opened(self, client: Any) -> AsyncIterator[None]:
        try:
            with _in_sentences():
                try:
                    await client.start()
                except KafkaConnectionError:
                    raise await self._diagnose() from None
                yield
        finally:
            await close(client, _CLOSE_TIMEOUT_S)

    async def _diagnose(self) -> PosterityError:
        """aiokafka only logs why it could not connect, so connect again to find out."""
        causes = await asyncio.gather(*map(self._probe, self.brokers), return_exceptions=True)
        protocol = self._security["security_protocol"]
        failures = [connection_failure(*pair, protocol) for pair in zip(causes, self.brokers, strict=True)]
        return next((failure for failure in failures if isinstance(failure, ConfigError)), failures[0])

    async def _probe(self, broker: str) -> None:
        ((host, port, _),) = collect_hosts(broker)
        with closing(await create_conn(host, port, request_timeout_ms=_PROBE_TIMEOUT_MS, **self._security)) as link:
            await link.send(MetadataRequest([]))


@contextmanager
def _in_sentences() -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise request_failure(error) from error


def _addresses(brokers: str) -> list[str]:
    """
    >>> _addresses("SASL_SSL://a:9093, b")
    ['a:9093', 'b:9092']
    """
    found = [_BROKER.fullmatch(word) for word in re.findall(r"[^,;\s]+", brokers)]
    addresses = [f"{each[1]}:{each[2] or 9092}" for each in found if each and 0 < int(each[2] or 9092) < 65536]
    if not addresses or len(addresses) < len(found):  # the text is not repeated, in case it holds a password
        raise ConfigError("The brokers must be HOST:PORT, separated by commas; a login goes in --kafka-config.")
    return addresses
