import logging
import tomllib

import numpy as np
import polars as pl
import pytest

from devkit.ports import free_port
from posterity.config.load import parse_config
from posterity.errors import ConfigError, UnavailableError
from posterity.events.records import Records
from posterity.events.registry.parser import RegistryParser
from posterity.ledger.layout import Layout
from posterity.stream.kafka.connection import Connection
from tests.kafka import ads
from tests.kafka.parsing import parse, texts
from tests.kafka.serializing import FORMATS, avro_record, serialized

LAYOUT = Layout(parse_config(tomllib.loads(ads.CONFIG.format(name="ads"))))
NUMBER = avro_record("R", n="long")


def decode(registry, topic, values):
    decoder = Connection("127.0.0.1:1", {"schema.registry.url": registry.url}).decoder(LAYOUT, f"ads-{topic}")
    return decoder.records(Records(topic, 0, np.arange(len(values)), values, len(values)))


@pytest.mark.parametrize("topic", ["impressions", "outcomes"])
def test_every_format_gives_the_same_events_even_in_one_batch(registry, topic):
    events = ads.events(200)[topic]
    forms = [serialized(registry, form, topic, events) for form in FORMATS]
    forms.append([forms[row % len(FORMATS)][row] for row in range(len(events))])
    first, *others = (decode(registry, topic, values).events.sort("row") for values in forms)
    assert first.height == len(events)
    assert all(other.equals(first) for other in others)


def test_a_schema_that_changes_midway(registry):
    old = registry.register("r", NUMBER)
    new = registry.register("r", avro_record("R", added="boolean", n="string"))
    values = [old + b"\x0e", new + b"\x01\x028", old + b"\x12"]
    assert texts(registry, values, "n") == ["7", "8", "9"]
    assert texts(registry, values, "added") == [None, "true", None]


def test_what_can_never_be_read_is_rejected_with_its_bytes(registry):
    broken = registry.register("broken", avro_record("R", n="Undefined"))
    values = [None, b"", b"\0\0", b"not json", (99).to_bytes(5) + b"x", b"\0\xff\xff\xff\xffx", broken + b"x"]
    rejected = decode(registry, "impressions", values).rejected
    assert rejected["content"].to_list() == [value or b"" for value in values]
    assert rejected["reason"][4] == rejected["reason"][5] == "the record names a schema that the registry does not have"
    assert "schema, 1, cannot be used" in rejected["reason"][6]
    assert decode(registry, "impressions", []).events.is_empty()


@pytest.mark.parametrize(
    "failure",
    [(500, {"error_code": 50001}), (503, b"<html>"), (429, {}), (404, b"<html>"), (200, b"<html>"), (200, {})],
)
def test_an_outage_is_raised_and_the_same_batch_reads_after_it(registry, failure):
    values = [registry.register("r", NUMBER) + b"\x0e"]
    parser = RegistryParser({"url": registry.url, "max.retries": 0})
    registry.failure = failure
    with pytest.raises(UnavailableError, match=r"Schema Registry at .* is unavailable"):
        parser(values)
    registry.failure = None
    assert parser(values).groups[0][1].equals(pl.DataFrame({"n": [7]}))
    registry.failure = failure
    assert not parser(values).failures


def test_an_absent_registry_is_an_outage():
    with pytest.raises(UnavailableError, match="refused") as caught:
        RegistryParser({"url": f"http://me:hunter2@127.0.0.1:{free_port()}"})([(1).to_bytes(5)])
    assert "hunter2" not in str(caught.value)


def test_a_login_is_sent_and_never_logged(registry, caplog):
    caplog.set_level(logging.DEBUG)
    values, registry.login = [registry.register("r", NUMBER) + b"\x0e"], b"me:hunter2"
    with pytest.raises(ConfigError, match="refused the login"):
        parse(registry, values)
    in_url = {"url": registry.url.replace("//", "//me:hunter2@")}
    for settings in (in_url, {"url": registry.url, "basic.auth.user.info": "me:hunter2"}):
        assert RegistryParser(settings)(values).groups[0][1]["n"].to_list() == [7]
    assert "hunter2" not in caplog.text
    with pytest.raises(ConfigError, match="must start with http") as caught:
        RegistryParser({"url": "me:hunter2@127.0.0.1:1"})
    assert "hunter2" not in str(caught.value)


def test_without_a_registry_avro_records_are_rejected_and_the_reason_names_the_setting(registry):
    events, decoder = ads.events(200)["impressions"], Connection("127.0.0.1:1").decoder(LAYOUT, "ads-impressions")
    avro, plain = (serialized(registry, form, "impressions", events) for form in ("Avro", "JSON"))
    reasons = decoder.records(Records("impressions", 0, np.arange(200), avro, 200)).rejected["reason"]
    assert reasons.str.contains("POSTERITY_REGISTRY_URL").sum() == 200
    decoded = decoder.records(Records("impressions", 0, np.arange(30), [avro[0], *[bytes(9)] * 9, *plain[:20]], 30))
    assert (decoded.events.height, decoded.rejected.height) == (20, 10)
    assert decoder.records(Records("impressions", 0, np.arange(0), [], 5)).events.is_empty()
