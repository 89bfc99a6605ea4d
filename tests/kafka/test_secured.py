import asyncio
import logging

import polars as pl
import pytest
from aiokafka import TopicPartition

from devkit.ports import free_port
from posterity.errors import ConfigError, UnavailableError
from posterity.stream.kafka import topics
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import fetch
from posterity.stream.kafka.publish import publishing
from tests.kafka import ads
from tests.kafka.helpers import asynchronous, create, pairs, read_all, send
from tests.kafka.secured import PASSWORD, secured_kafka

WAYS = ["PLAIN", "SCRAM-SHA-512", "certificate"]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    return tmp_path_factory.mktemp("certificates")


@pytest.fixture(scope="module")
def cluster(certificates):
    with secured_kafka(certificates) as cluster:
        yield cluster


@pytest.fixture
def settings(cluster, certificates):
    def of(way):
        trust = {"ssl.ca.location": str(certificates / "broker.crt")}
        if way == "certificate":
            proof = {"security.protocol": "SSL", "ssl.keystore.location": str(certificates / "client.pem")}
            return cluster.address("MUTUAL"), trust | proof
        login = {"security.protocol": "SASL_SSL", "sasl.mechanism": way, "sasl.username": "me"}
        return cluster.address("LOGIN"), trust | login | {"sasl.password": PASSWORD}

    return of


@pytest.mark.parametrize("way", WAYS)
@asynchronous
async def test_every_client_connects_and_logs_no_password(settings, way, name, caplog):
    caplog.set_level(logging.DEBUG)
    kafka = Connection(*settings(way))
    async with publishing(kafka, partitions=1) as publisher:
        await publisher.send(name, [b"a", b"b"])
    assert pairs(await read_all(kafka, name)) == [(0, b"a"), (1, b"b")]
    assert "aiokafka" in caplog.text
    assert PASSWORD not in caplog.text + repr(kafka) + repr(kafka.faust_settings())


@pytest.mark.parametrize(
    ("way", "change", "error", "message"),
    [
        ("PLAIN", {"sasl.password": "hunter3"}, ConfigError, "refused the user name or password"),
        ("SCRAM-SHA-512", {"sasl.password": "hunter3"}, ConfigError, "refused the user name or password"),
        ("SCRAM-SHA-256", {}, ConfigError, "does not offer this sasl.mechanism"),
        ("PLAIN", {"ssl.ca.location": "stranger.crt"}, ConfigError, "is not trusted"),
        ("PLAIN", {"ssl.ca.location": ""}, ConfigError, "is not trusted"),
        (
            "PLAIN",
            {"security.protocol": "SASL_PLAINTEXT", "ssl.ca.location": ""},
            UnavailableError,
            "security.protocol",
        ),
        ("PLAIN", {"security.protocol": "SSL", "sasl.username": "", "sasl.password": ""}, UnavailableError, "now SSL"),
        ("certificate", {"ssl.keystore.location": ""}, UnavailableError, "client certificate"),
    ],
)
@asynchronous
async def test_a_failure_to_connect_names_its_cause(settings, certificates, monkeypatch, way, change, error, message):
    monkeypatch.chdir(certificates)
    brokers, properties = settings(way)
    with pytest.raises(error, match=message) as caught:
        await create(Connection(brokers, properties | change), "never")
    assert "hunter" not in str(caught.value)


@asynchronous
async def test_an_absent_broker_is_an_outage():
    with pytest.raises(UnavailableError, match="nothing listens there"):
        await create(Connection(f"127.0.0.1:{free_port()}"), "never")


@asynchronous
async def test_asking_for_a_topic_does_not_create_it(cluster, name):
    kafka = Connection(cluster.brokers)
    async with kafka.admin() as admin, kafka.consumer() as consumer:
        consumer.assign([TopicPartition(name, 0)])
        assert await topics.existing(admin, [name]) == {}
        assert await fetch(consumer, (), 1, 1000) == []
        assert name not in await admin.list_topics()


@asynchronous
async def test_offsets_skip_what_compaction_removed(cluster, name):
    kafka = Connection(cluster.brokers)
    await create(kafka, name, 1, {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
    async with kafka.producer() as producer:
        for keys in ("abcde", "fg", "bdefg", "h"):
            await send(producer, name, encoded := [key.encode() for key in keys], encoded)
            await asyncio.sleep(0.05)
    while len(read := pairs(await read_all(kafka, name))) > 8:
        await asyncio.sleep(0.2)
    assert read == [(0, b"a"), (2, b"c"), (7, b"b"), (8, b"d"), (9, b"e"), (10, b"f"), (11, b"g"), (12, b"h")]


@pytest.mark.parametrize("way", WAYS)
def test_a_pipeline_runs_end_to_end(posterity, database_url, settings, way, name, tmp_path):
    brokers, properties = settings(way)
    lines = [f"{key}={value}\n" for key, value in (properties | {"bootstrap.servers": brokers}).items()]
    (tmp_path / "kafka.properties").write_text("".join(lines))
    (tmp_path / "posterity.toml").write_text(ads.CONFIG.format(name=name))
    for topic, events in ads.events(100).items():
        pl.DataFrame(events, infer_schema_length=None).write_parquet(tmp_path / f"{topic}.parquet")
    files = [f"{name}-{topic}={topic}.parquet" for topic in ("impressions", "outcomes")]
    env = {"POSTERITY_KAFKA_CONFIG": "kafka.properties"}
    runs = [posterity(*words, env=env) for words in (["publish", *files], ["run", "--drain"], ["verify", *files])]
    assert "equal" in runs[-1].stdout
    assert not any(PASSWORD in done.stdout + done.stderr for done in runs)


def test_a_worker_with_a_wrong_password_says_so_in_one_line(posterity, database_url, settings, name, tmp_path):
    brokers, properties = settings("PLAIN")
    env = {f"POSTERITY_KAFKA_{key.upper().replace('.', '_')}": value for key, value in properties.items()}
    (tmp_path / "posterity.toml").write_text(ads.CONFIG.format(name=name))
    done = posterity("run", "--brokers", brokers, env=env | {"POSTERITY_KAFKA_SASL_PASSWORD": "wrong"}, check=False)
    assert (done.returncode, done.stderr) == (2, f"posterity: Kafka at {brokers} refused the user name or password.\n")
