"""A ledger depends only on the set of events."""

from itertools import pairwise
from random import Random

import polars as pl
import pytest

from posterity.ledger import tally as tallying
from posterity.ledger.grouping import sum_by
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK
from posterity.replay.gathering import Gathering
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.messages import Logged, encode
from posterity.stream.partition import Partition
from posterity.stream.window import Window
from tests.ledger import reference
from tests.ledger.reference import CONFIG
from tests.support.events import block_of, cells, decode, ledger_of

LAYOUT = Layout(CONFIG)
SEEDS = range(12)


@pytest.mark.parametrize("seed", range(40))
def test_tally_agrees_with_plain_loops(seed, monkeypatch):
    monkeypatch.setattr(tallying, "FEW_ROWS", 0 if seed % 2 else 10**6)
    events = reference.random_events(Random(seed))
    expected, tallies = reference.count(events)
    ledger = ledger_of(CONFIG, events)
    assert {name: cells(ledger, name, "n", statistic) for name, statistic in reference.COMPARED.items()} == expected
    del tallies["ignored"]
    assert ledger.tallies == tallies


@pytest.mark.parametrize("seed", SEEDS)
def test_shuffling_and_duplicating_change_no_bit(seed):
    random = Random(seed)
    events = reference.random_events(random)
    again = events + random.choices(events, k=len(events))
    random.shuffle(again)
    assert ledger_of(CONFIG, again).digest == ledger_of(CONFIG, events).digest


@pytest.mark.parametrize("seed", SEEDS)
def test_any_split_into_blocks_and_partitions_gives_the_same_ledger(seed, tmp_path):
    random = Random(seed)
    events = reference.random_events(random)
    random.shuffle(events)
    cuts = [0, *sorted(random.sample(range(1, len(events)), 3)), len(events)]
    start = Checkpoint.recover(CONFIG, "log", 0, {})
    partitions = [Partition(LAYOUT, number, Window(LAYOUT, tmp_path, 16), start) for number in range(2)]
    for offset, (first, last) in enumerate(pairwise(cuts)):
        first = random.choice([first, random.randrange(first + 1)])  # intake may repeat itself
        for partition, block in zip(partitions, block_of(LAYOUT, events[first:last], first).split(2), strict=True):
            partition.fold([Logged(offset, 0, encode(LAYOUT, block))])
    first, second = (partition.seal() for partition in partitions)
    whole = ledger_of(CONFIG, events)
    assert (first.whole() + second.whole() - whole).rows == 0
    assert partitions[0].tallies + partitions[1].tallies == reference.count(events)[1]


def test_slices_and_threads_change_no_bit(monkeypatch):
    events = reference.random_events(Random(0), 300)
    whole = ledger_of(CONFIG, events)
    monkeypatch.setattr(tallying, "SLICE_ROWS", 200)
    monkeypatch.setattr(tallying, "FEW_ROWS", 0)
    sliced = ledger_of(CONFIG, events)
    assert ((sliced - whole).rows, sliced.tallies) == (0, whole.tallies)


def test_a_busy_clock_is_the_same_when_counted_a_second_at_a_time(monkeypatch):
    events = [{"type": "view", "id": n, "time": reference.START + n % 700} for n in range(4000)]
    singly = ledger_of(CONFIG, events).tables[CLOCK]
    monkeypatch.setattr(tallying, "FEW_ROWS", 0)
    assert singly["n"].sum() == 4000
    assert sorted(ledger_of(CONFIG, events).tables[CLOCK].rows()) == sorted(singly.rows())


@pytest.mark.parametrize("value", [2**40, 2**61, -(2**63), 10**30])
def test_sums_past_64_bits_stay_exact(value):
    rows = pl.DataFrame({"key": [7] * 5 + [8], "x": pl.Series([value] * 6, dtype=pl.Int128)})
    assert sorted(sum_by(rows, ["key"], ["x"], "n").rows()) == [(7, 5 * value, 5), (8, value, 1)]


def test_a_replay_that_spills_to_disk_gives_the_same_ledger():
    events = reference.random_events(Random(1), 400)
    with Gathering(LAYOUT, memory_bytes=60_000) as gathering:
        for rows in decode(LAYOUT, events)[1].events.iter_slices(100):
            gathering.add(rows)
        assert gathering._spill is not None
        spilled = gathering.ledger()
    whole = ledger_of(CONFIG, events)
    assert (spilled.digest, spilled.tallies) == (whole.digest, whole.tallies)


def test_ids_that_share_half_their_digest_stay_apart(monkeypatch):
    monkeypatch.setattr(tallying, "FEW_ROWS", 0)
    events = reference.random_events(Random(2))
    rows = decode(LAYOUT, events)[1].events
    for half in ("id_hi", "id_lo"):
        assert tallying.tally(LAYOUT, rows.with_columns(pl.col(half) % 2)) == ledger_of(CONFIG, events)


def test_ledgers_add_and_subtract_exactly():
    a, b, c = (ledger_of(CONFIG, reference.random_events(Random(seed))) for seed in range(3))
    assert (a + b) + c == a + (c + b)
    assert a + b - b == a != b
    assert a - a == Ledger.of(CONFIG)
