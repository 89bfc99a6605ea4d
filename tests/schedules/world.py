"""A block log, and what one undisturbed worker makes of it."""

from contextlib import contextmanager
from random import Random
from unittest.mock import patch

from posterity.config import parse_config
from posterity.ledger.layout import Layout
from posterity.ledger.tally import coded_tally
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.messages import Logged, encode
from posterity.stream.partition import Partition
from posterity.stream.window import Window
from tests.support.events import block_of

CONFIG = parse_config(
    {
        "name": "simulated",
        "bucket": "10s",
        "lateness": "2s",
        "partitions": 1,
        "impressions": {"topic": "events", "where": {"type": "view"}, "id": "id", "time": "time"},
        "outcomes": {"click": {"topic": "events", "where": {"type": "click"}, "impression": "id", "time": "time"}},
        "metrics": {"ctr": {"family": "bernoulli", "by": ["ad"], "outcome": "click", "window": "5s", "skew": "1s"}},
    }
)
LAYOUT = Layout(CONFIG)
START_S = 1_767_225_600


@contextmanager
def sped_up():
    """Three epochs in place of nine, so that short logs forget; and `tally`, which is pure, runs once for an input."""
    known = {}

    def remembered(layout, events):
        key = tuple(sorted(events.hash_rows().to_list()))
        if key not in known:
            known[key] = coded_tally(layout, events)
        return known[key]

    with (
        patch("posterity.stream.forgetting.EPOCHS_PER_HORIZON", 2),
        patch("posterity.stream.forgetting.EPOCHS_KEPT", 3),
        patch("posterity.stream.remembering.EPOCHS_KEPT", 3),
        patch("posterity.stream.partition.coded_tally", remembered),
    ):
        yield


class World:
    def __init__(self, seed, folder):
        self.folder = folder
        self.log = list(_blocks(Random(seed)))
        partition = self.partition(Checkpoint.recover(CONFIG, "log", 0, {}))
        for block in self.log:
            partition.fold([block])
        self.expected = partition.seal()
        self.ledger = self.expected.whole()

    def partition(self, checkpoint):
        return Partition(LAYOUT, 0, Window(LAYOUT, self.folder, 8), checkpoint)


def _blocks(random):
    """Few ids, so that they repeat, return after being forgotten, and come late; and rounds that intake sends again."""
    events, now_s = [], START_S
    for offset in range(random.choice([3, 5, 8])):
        now_s += random.choice([0, 4, 4, 4, 1000])
        first = random.choice([len(events), len(events), random.randint(0, len(events))])
        for _ in range(random.randrange(6)):
            time = now_s - random.choice([0, 0, 1, 3, 20, -(10**6)])
            event = {"type": random.choice(["view", "click"]), "id": random.randrange(6), "time": time}
            events.append(random.choices([event | {"ad": random.choice("ab")}, b"{", {"type": "x"}], [10, 1, 1])[0])
        yield Logged(offset, now_s * 1000, encode(LAYOUT, block_of(LAYOUT, events[first:], first)))
