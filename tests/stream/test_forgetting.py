"""The window forgets by running time, and no honest event is late. A partition is fed on a made clock."""

import json
from random import Random

import msgspec
import pytest

from posterity.errors import PosterityError
from posterity.store.cursor import Cursor
from posterity.stream import snapshot
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.messages import Logged, encode
from posterity.stream.partition import Partition
from posterity.stream.window import Window
from tests.schedules.schedule import Transaction
from tests.schedules.world import CONFIG, LAYOUT, START_S
from tests.support.events import block_of, cells, ledger_of

HORIZON_S = CONFIG.horizon_us // 10**6


class Feed:
    def __init__(self, folder):
        self.folder, self.now_s, self.events, self.log = folder, START_S, [], []
        self.partition = Partition(LAYOUT, 0, Window(LAYOUT, folder, 64), Checkpoint.recover(CONFIG, "log", 0, {}))

    def send(self, *events, after_s=1):
        self.now_s += after_s
        value = encode(LAYOUT, block_of(LAYOUT, events, len(self.events)))
        self.log.append(Logged(len(self.log), round(self.now_s * 1000), value))
        self.events += events
        self.partition.fold(self.log[-1:])

    def traffic(self, seconds):
        """Each second an impression, and a click on the one of four seconds before."""
        for _ in range(seconds):
            self.send(view(self.now_s, self.now_s), click(self.now_s - 4, self.now_s))

    def restart(self):
        checkpoint = Checkpoint.recover(CONFIG, "log", 0, self.partition.checkpoint().pages(0, "writer"))
        self.partition = Partition(LAYOUT, 0, Window(LAYOUT, self.folder, 64), checkpoint)
        self.partition.restore(self.log[self.partition.window_start :])

    @property
    def ledger(self):
        return self.partition.seal().whole()

    def assert_equals_replay(self):
        assert self.partition.tallies["late"] == 0
        assert self.ledger == ledger_of(CONFIG, self.events)


def view(id, time, ad="a"):
    return {"type": "view", "id": id, "time": time, "ad": ad}


def click(id, time):
    return {"type": "click", "id": id, "time": time}


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path)


def test_steady_traffic_keeps_a_bounded_window_and_equals_a_replay(feed):
    feed.traffic(5 * HORIZON_S)
    feed.assert_equals_replay()
    assert 2 * HORIZON_S <= feed.partition.cursor.window_events <= 2 * (HORIZON_S + 1)
    assert feed.partition.window_start == len(feed.log) - HORIZON_S - 1


def test_a_year_of_history_in_random_order_is_not_late(feed):
    times = range(START_S - 365 * 86_400, START_S, 20_000)
    events = [view(time, time) for time in times] + [click(time, time + 2) for time in times[::3]]
    Random(0).shuffle(events)
    for start in range(0, len(events), 100):
        feed.send(*events[start : start + 100], after_s=0.2)
    feed.traffic(3 * HORIZON_S)
    feed.assert_equals_replay()


def test_a_three_day_outage_forgets_nothing(feed):
    for _ in range(3):
        feed.traffic(2 * HORIZON_S)
        before = feed.now_s
        feed.send(click(before - 1, before), view(f"waited{before}", before), after_s=3 * 86_400)
        feed.restart()
    feed.assert_equals_replay()


def test_an_idle_partition_forgets_nothing(feed):
    for round in range(3):
        feed.traffic(2 * HORIZON_S)
        shown = feed.now_s
        feed.send(view(f"idle{round}", shown))
        for _ in range(5 * HORIZON_S):
            feed.send()
        feed.send(click(f"idle{round}", shown + 1))
    feed.assert_equals_replay()


def test_a_timestamp_from_the_future_closes_nothing(feed):
    feed.send(view("future", "2099-01-01T00:00:00Z"))
    feed.traffic(4 * HORIZON_S)
    feed.assert_equals_replay()


def test_what_comes_after_forgetting_is_late_or_unmatched_and_never_doubled(feed):
    feed.send(view("old", START_S, ad="é"))
    feed.traffic(2 * HORIZON_S)
    before, unmatched = feed.ledger, feed.partition.tallies["unmatched"]
    feed.send(view("old", START_S, ad="é"), click("old", START_S + 1))
    assert feed.ledger == before
    assert (feed.partition.tallies["late"], feed.partition.tallies["unmatched"]) == (1, unmatched + 1)
    ((kind, origin, offset, content),) = feed.partition.seal().kept.select("kind", "origin", "offset", "content").rows()
    assert (kind, origin, offset) == ("late", "events/1/0", len(feed.events) - 2)
    assert json.loads(content) == {"event": "impression", "time": "2026-01-01T00:00:00Z", "fields": {"ad": "é"}}


@pytest.mark.parametrize("restart", [False, True])
def test_a_duplicate_does_not_stand_in_for_its_forgotten_impression(feed, restart):
    feed.send(view("twice", feed.now_s, ad="first"))
    feed.traffic(HORIZON_S - 2)
    feed.send(view("twice", feed.now_s, ad="second"))
    feed.traffic(3)
    if restart:
        feed.restart()
    feed.send(click("twice", feed.now_s))
    assert "second" not in {ad for ad, _ in cells(feed.ledger, "ctr", "n")}


def test_closed_buckets_leave_the_table_and_an_older_database_is_refused(feed, monkeypatch):
    monkeypatch.setattr("posterity.stream.forgetting.RETIRE_AFTER_MS", 5000)
    database = Transaction({0: Cursor()})
    for _ in range(8):
        feed.traffic(HORIZON_S)
        feed.partition.confirm(snapshot.write(database, 0, feed.partition.seal()))
    assert database.share(0) == ledger_of(CONFIG, feed.events)
    assert feed.ledger.tables["ctr"].height <= 3 < database.share(0).tables["ctr"].height

    older = Transaction({0: msgspec.structs.replace(database.cursors[0], closed_us=START_S * 10**6, retired_us=None)})
    with pytest.raises(PosterityError, match=r"replay --save --until 2026-01-01T00:00:\d0\+00:00"):
        snapshot.write(older, 0, feed.partition.seal())


def test_an_id_that_keeps_returning_does_not_fill_the_window(feed):
    for visit in [*range(10, 40), 3, 1, 2]:
        feed.send(view("user", START_S + visit / 10, ad=f"ad{visit}"), click("user", START_S), after_s=0)
        if visit == 30:
            feed.restart()
    feed.assert_equals_replay()
    assert feed.partition.cursor.window_events < 33 + 10  # every click, and a few of the impressions
