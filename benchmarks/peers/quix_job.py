"""The job in Quix Streams, exactly once: `python -m benchmarks.peers.quix_job BROKERS OUT EVENTS`.

Trials are in its RocksDB state. The counts are summed in memory, which spares it the repartition of `group_by`.
"""

import sys
import uuid
from collections import defaultdict

from quixstreams import Application

from benchmarks.peers import trial

brokers, out, remaining = sys.argv[1], sys.argv[2], int(sys.argv[3])
counts = defaultdict(lambda: [0, 0])
app = Application(
    broker_address=brokers,
    consumer_group=f"quix-{uuid.uuid4()}",
    auto_offset_reset="earliest",
    processing_guarantee="exactly-once",
    commit_interval=10,
    loglevel="WARNING",
)


def join(event, state):
    global remaining
    updated, change = trial.add(state.get("trial", trial.UNSEEN), event)
    state.set("trial", updated)
    if change:
        cell = counts[change[0]]
        cell[0] += change[1]
        cell[1] += change[2]
    remaining -= 1
    if not remaining:
        app.stop()


app.dataframe(app.topic("impressions")).concat(app.dataframe(app.topic("outcomes"))).update(join, stateful=True)
app.run()
trial.write(counts, out)
