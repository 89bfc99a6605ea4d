"""Merely reads the job's topics, and counts nothing: `python -m benchmarks.peers.aiokafka_loop BROKERS OUT EVENTS`."""

import sys

import uvloop
from aiokafka import AIOKafkaConsumer


async def main(brokers, remaining):
    topics = "impressions", "outcomes"
    async with AIOKafkaConsumer(*topics, bootstrap_servers=brokers, auto_offset_reset="earliest") as consumer:
        while remaining:
            remaining -= sum(map(len, (await consumer.getmany(timeout_ms=1000, max_records=2000)).values()))


uvloop.run(main(sys.argv[1], int(sys.argv[3])))
