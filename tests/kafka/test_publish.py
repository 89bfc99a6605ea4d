import asyncio
import json
import random
import time

import polars as pl
import pytest

from posterity.config.load import load_config
from posterity.errors import InputError
from posterity.store.cursor import Cursor
from posterity.stream.internal import origin_of
from posterity.stream.kafka import topics
from posterity.stream.kafka.compression import CODECS
from posterity.stream.kafka.lag import lag
from posterity.stream.kafka.publish import publishing
from tests.kafka import ads
from tests.kafka.helpers import asynchronous, create, pairs, read_all


@pytest.fixture
def config(tmp_path, name):
    (tmp_path / "posterity.toml").write_text(ads.CONFIG.format(name=name))
    return load_config(tmp_path / "posterity.toml")


async def exists(kafka, topic):
    async with kafka.admin() as admin:
        return bool(await topics.existing(admin, [topic]))


@pytest.mark.parametrize("codec", CODECS)
@asynchronous
async def test_every_value_arrives_once_and_every_partition_gets_some(kafka, name, codec):
    chance = random.Random(0)
    values = [b"", chance.randbytes(900_000), *(chance.randbytes(chance.randrange(600)) for _ in range(20_000))]
    async with publishing(kafka, codec, partitions=3) as publisher:
        await publisher.send(name, values[:100])
        await publisher.send(name, [])
        await publisher.send(name, values[100:])
    batches = await read_all(kafka, name)
    assert sorted(value for _, value in pairs(batches)) == sorted(values)
    assert {records.partition for records in batches} == {0, 1, 2}


@asynchronous
async def test_a_value_past_the_topics_limit_is_an_error(kafka, name):
    with pytest.raises(InputError, match=r"max\.message\.bytes"):
        async with publishing(kafka) as publisher:
            await publisher.send(name, [random.Random(0).randbytes(2_000_000)])


def test_a_file_of_old_events_is_stamped_now(posterity, kafka, config, tmp_path):
    events, topic = ads.events(50)["impressions"], config.topics[0]
    pl.DataFrame(events).write_csv(tmp_path / "shown.csv")
    started_ms = int(time.time() * 1000)
    assert f'50 records went to the topic "{topic}"' in posterity("publish", f"{topic}=shown.csv").stderr
    (records,) = asyncio.run(read_all(kafka, topic, ["timestamps"]))
    assert [json.loads(value)["id"] for value in records.values] == [event["id"] for event in events]
    assert records.timestamps_ms.min() >= started_ms


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"type": "click", "impression": "a", "time": 1767225600}, 'no field "impression_id"'),
        ({"type": "click", "impression_id": "a", "time": "03/04/2026"}, "most records"),
    ],
)
def test_nothing_is_sent_if_a_later_file_is_wrong(posterity, kafka, config, tmp_path, outcome, message):
    pl.DataFrame(ads.events(5)["impressions"]).write_parquet(tmp_path / "shown.parquet")
    (tmp_path / "clicks.jsonl").write_text(json.dumps(outcome))
    done = posterity("publish", f"{config.topics[0]}=shown.parquet", f"{config.topics[1]}=clicks.jsonl", check=False)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
    assert not asyncio.run(exists(kafka, config.topics[0]))


def test_an_empty_file_does_not_spare_its_topic_the_check(posterity, kafka, config, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "shown.jsonl").write_text('{"id": "a", "time": "03/04/2026", "ad": "x", "placement": "top"}')
    done = posterity("publish", f"{config.topics[0]}=*.jsonl", check=False)
    assert "Nothing was sent" in done.stderr
    assert not asyncio.run(exists(kafka, config.topics[0]))


def test_standard_input_is_sent_with_a_warning_of_what_is_unreadable(posterity, kafka, config):
    lines = ['{"id": "a", "time": 1767225600, "ad": "x", "placement": "top"}'] * 2 + ["{broken"]
    done = posterity("publish", f"{config.topics[0]}=-", input="\n".join(lines))
    assert "1 of them cannot be read" in done.stderr
    assert [value.decode() for _, value in pairs(asyncio.run(read_all(kafka, config.topics[0])))] == lines


def test_lag_is_that_of_the_partition_furthest_behind(kafka, config):
    async def fill():
        await create(kafka, config.topics[1])
        async with publishing(kafka, partitions=1) as publisher:
            await publisher.send(config.topics[0], [b"x"] * 10)
        return origin_of(await create(kafka, config.topics[0]), 0)

    origin = asyncio.run(fill())
    for marks, behind in (([10, 10], 0), ([10, 7], 3), ([0, 10], 10)):
        cursors = {partition: Cursor(marks={origin: mark}) for partition, mark in enumerate(marks)}
        assert lag(kafka, config, cursors) == {config.topics[0]: behind, config.topics[1]: 0}
