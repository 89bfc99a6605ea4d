"""The job in Faust, an event at a time, with its tables: `python -m benchmarks.peers.faust_job BROKERS OUT EVENTS`."""

import asyncio
import sys
import uuid

import faust
import uvloop

from benchmarks.peers import trial


async def main(brokers, out, events):
    app = faust.App(
        f"faust-{uuid.uuid4()}",
        broker=f"kafka://{brokers}",
        store="memory://",
        topic_partitions=4,
        topic_disable_leader=True,
        table_standby_replicas=0,
        web_enabled=False,
        producer_linger=0.1,
        env={},
    )
    trials = app.Table("trials", default=lambda: trial.UNSEEN)
    counts = app.Table("counts", default=lambda: (0, 0))
    finished = asyncio.Event()

    @app.agent(app.topic("impressions", "outcomes", key_type=str))
    async def join(stream):
        seen = 0
        async for key, event in stream.items():
            trials[key], change = trial.add(trials[key], event)
            if change:
                impressions, clicks = counts[change[0]]
                counts[change[0]] = impressions + change[1], clicks + change[2]
            if (seen := seen + 1) == events:
                finished.set()

    app.finalize()
    await app.start()
    await finished.wait()
    trial.write(counts, out)
    await app.stop()


uvloop.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
