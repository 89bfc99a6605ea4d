import pytest
from aiokafka import TopicPartition
from aiokafka.admin import NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from posterity.errors import InputError, PosterityError
from posterity.stream.kafka import topics
from posterity.stream.kafka.failures import MissingTopicError
from tests.kafka.helpers import asynchronous, send


@asynchronous
async def test_a_created_topic_has_its_settings_and_is_left_alone_afterwards(kafka, name):
    async with kafka.admin() as admin:
        topic = await topics.create(admin, name, 3, {"retention.ms": "-1"})
        assert topic.partitions == 3
        assert await topics.create(admin, name, 9) == topic
        (answer,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name, {"retention.ms": 0})])
        assert answer.resources[0][4][0][:2] == ("retention.ms", "-1")
        with pytest.raises(PosterityError, match=r"cannot be created.*no\.such\.setting"):
            await topics.create(admin, f"{name}-b", 1, {"no.such.setting": "1"})


@asynchronous
async def test_an_id_changes_when_a_topic_is_recreated_and_not_when_it_grows(kafka, name):
    async with kafka.admin() as admin:
        first = await topics.create(admin, name, 1)
        await admin.create_partitions({name: NewPartitions(2)})
        while (grown := (await topics.describe(admin, [name]))[name]).partitions < 2:
            pass
        assert grown.id == first.id
        await topics.delete(admin, [name, f"{name}-never-there"])
        with pytest.raises(MissingTopicError, match=name):
            await topics.describe(admin, [name])
        assert (await topics.create(admin, name, 1)).id != first.id


@asynchronous
async def test_offsets_follow_writing_and_trimming(kafka, name):
    async with kafka.admin() as admin, kafka.producer() as producer:
        await topics.create(admin, name, 2)
        await send(producer, name, [b"x"] * 10)
        await topics.trim(admin, name, 0, 4)
        assert await topics.offset_ranges(admin, [name]) == {(name, 0): (4, 10), (name, 1): (0, 0)}


@asynchronous
async def test_a_group_can_be_deleted_only_without_members(kafka, name):
    async with kafka.admin() as admin:
        await topics.create(admin, name, 2)
        assert await topics.committed(admin, name) == {}
        async with kafka.consumer(name, group_id=name) as consumer:
            await consumer.commit({TopicPartition(name, 1): 7})
            with pytest.raises(InputError, match="still has members"):
                await topics.delete_groups(admin, [name])
        assert await topics.committed(admin, name) == {(name, 1): 7}
        await topics.delete_groups(admin, [name, f"{name}-never-there"])
        assert await topics.committed(admin, name) == {}
