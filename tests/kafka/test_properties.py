import argparse

import pytest

from posterity.cli import connections
from posterity.cli.arguments.shared import add_database_options, add_kafka_options
from posterity.errors import ConfigError
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.properties import read_properties, registry_options, security_options

JAVA_STYLE = r"""
# Required connection configs
bootstrap.servers=127.0.0.1:1
security.protocol = SASL_SSL
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username='KEY' \
    password="a=b;c #d\\"e";
sasl.mechanism: SCRAM-SHA-512
! ignored
acks=1
schema.registry.url=https://127.0.0.1:2
basic.auth.credentials.source=USER_INFO
basic.auth.user.info=who:what
"""


@pytest.fixture
def parse(monkeypatch):
    for variable in ("BROKERS", "DATABASE_URL", "KAFKA_CONFIG", "REGISTRY_URL"):
        monkeypatch.delenv(f"POSTERITY_{variable}", raising=False)
    parser = argparse.ArgumentParser()
    add_kafka_options(parser)
    add_database_options(parser)
    return lambda *words: parser.parse_args(map(str, words))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_java_properties_file(tmp_path, encoding, newline):
    (path := tmp_path / "client.properties").write_text(JAVA_STYLE, encoding, newline=newline)
    properties = read_properties(path, {"POSTERITY_KAFKA_SASL_USERNAME": "OTHER"})
    options = security_options(properties)
    assert options.pop("ssl_context").check_hostname
    assert options == {
        "security_protocol": "SASL_SSL",
        "sasl_mechanism": "SCRAM-SHA-512",
        "sasl_plain_username": "OTHER",
        "sasl_plain_password": 'a=b;c #d"e',
    }
    assert registry_options(properties) == {"url": "https://127.0.0.1:2", "basic.auth.user.info": "who:what"}


def test_a_flag_beats_the_environment_which_beats_the_file(parse, tmp_path, monkeypatch):
    (path := tmp_path / "client.properties").write_text(JAVA_STYLE)
    assert connections.kafka_of(parse("--kafka-config", path)).brokers == ["127.0.0.1:1"]
    monkeypatch.setenv("POSTERITY_BROKERS", "127.0.0.1:3")
    assert connections.kafka_of(parse("--kafka-config", path)).brokers == ["127.0.0.1:3"]
    assert connections.kafka_of(parse("--brokers", "127.0.0.1:4, [::1]:5")).brokers == ["127.0.0.1:4", "[::1]:5"]


def test_there_is_no_default_host(parse):
    assert not connections.has_kafka(parse())
    with pytest.raises(ConfigError, match="POSTERITY_BROKERS"):
        connections.kafka_of(parse())
    with pytest.raises(ConfigError, match="POSTERITY_DATABASE_URL"):
        connections.database_url_of(parse())


@pytest.mark.parametrize(
    ("brokers", "properties", "message"),
    [
        ("me:hunter2@127.0.0.1:1", {}, "HOST:PORT"),
        ("127.0.0.1:99999", {}, "HOST:PORT"),
        ("SSL://127.0.0.1:1", {}, "security.protocol"),
        ("127.0.0.1:1", {"sasl.username": "me", "sasl.password": "hunter2"}, "set it to SASL_SSL"),
        ("127.0.0.1:1", {"ssl.ca.location": "ca.pem"}, "no TLS"),
        ("127.0.0.1:1", {"security.protocol": "TLS"}, "must be one of"),
        ("127.0.0.1:1", {"security.protocol": "sasl_ssl", "sasl.password": "hunter2"}, "needs sasl.username"),
        ("127.0.0.1:1", {"security.protocol": "SASL_SSL", "sasl.mechanisms": "GSSAPI"}, "PLAIN, SCRAM"),
        ("127.0.0.1:1", {"security.protocol": "SSL", "ssl.ca.location": "absent.pem"}, "absent.pem"),
        ("127.0.0.1:1", {"security.protocol": "SSL", "ssl.truststore.location": __file__}, "must be PEM"),
    ],
)
def test_a_wrong_setting_is_named_and_no_password_is_repeated(brokers, properties, message):
    with pytest.raises(ConfigError, match=message) as caught:
        Connection(brokers, properties)
    assert "hunter2" not in str(caught.value)
