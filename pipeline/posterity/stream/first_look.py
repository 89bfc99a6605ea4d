"""Before a pipeline first runs: a misspelt field would reject every record, or put them all under the null key."""

from collections.abc import Mapping

from posterity.errors import InputError
from posterity.events.checks import FieldCheck
from posterity.events.json_values import NEEDS_REGISTRY
from posterity.ledger.layout import Layout
from posterity.stream.kafka.connection import Connection
from posterity.stream.kafka.fetch import Place, read_ranges

_RECORDS_AT_EACH_END = 500
_FEWEST_RECORDS = 3


async def check_fields(connection: Connection, layout: Layout, ranges: Mapping[Place, tuple[int, int]]) -> None:
    """Refuse a field that neither the oldest nor the newest records have, unless it may only be rare."""
    decoders = {topic: connection.decoder(layout, topic) for topic in layout.config.topics}
    checks = {topic: FieldCheck(f'The topic "{topic}"') for topic in decoders}
    read, rejected, binary = (dict.fromkeys(decoders, 0) for _ in range(3))
    impressions = 0
    oldest = {place: (start, min(end, start + _RECORDS_AT_EACH_END)) for place, (start, end) in ranges.items()}
    newest = {place: (max(oldest[place][1], end - _RECORDS_AT_EACH_END), end) for place, (_, end) in ranges.items()}
    for sample in (newest, oldest):
        async for records in read_ranges(connection, sample, {topic: each.needs for topic, each in decoders.items()}):
            batch = decoders[records.topic].batch_of(records)
            decoded, filled = decoders[records.topic].decode(batch)
            checks[records.topic].add(batch, filled)
            read[records.topic] += decoded.events.height
            rejected[records.topic] += decoded.rejected.height - len(batch.failures)
            binary[records.topic] += list(batch.failures.values()).count(NEEDS_REGISTRY)
            impressions += decoded.events.filter(source=0).height
        if all(read[topic] > binary[topic] and all(check.present.values()) for topic, check in checks.items()):
            return
    for topic, check in checks.items():
        if binary[topic] >= max(_FEWEST_RECORDS, read[topic]):
            raise InputError(f'In the topic "{topic}", {NEEDS_REGISTRY}.')
        if not read[topic] and rejected[topic] >= _FEWEST_RECORDS:
            check.finish(decoders[topic].optional_fields)
        elif topic == layout.config.impressions.topic and impressions >= _FEWEST_RECORDS:
            check.finish(set(check.present) - set(layout.keys))
