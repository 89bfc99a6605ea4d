from collections import Counter
from random import Random

import numpy as np
import polars as pl

from posterity.events.decode import Decoder
from posterity.events.records import joined
from posterity.stream import messages
from posterity.stream.blocks import Block
from posterity.stream.window import Window
from tests.ledger.reference import random_events
from tests.ledger.test_properties import LAYOUT
from tests.support.events import block_of, decode


def test_a_block_survives_encoding():
    block = block_of(LAYOUT, [*random_events(Random(0)), b"\xff not json"], 70)
    again = messages.decode(LAYOUT, [messages.admit(messages.Logged(0, 0, messages.encode(LAYOUT, block)), {})])
    assert (again.marks, again.events.rows(), again.others.rows()) == (
        block.marks,
        block.events.rows(),
        block.others.rows(),
    )
    assert again.others.drop_nulls("reason")["content"].to_list() == [b"\xff not json"]


def test_partitions_decoded_together_keep_their_own_offsets():
    events = [*random_events(Random(0)), b"{"]
    batches = {"a": decode(LAYOUT, events[:9], 5)[0], "b": decode(LAYOUT, events[9:], 700)[0]}
    together = Block.of(LAYOUT, [(batches, Decoder(LAYOUT, "events").records(joined(list(batches.values()))))])
    apart = Block.of(LAYOUT, [({at: each}, Decoder(LAYOUT, "events").records(each)) for at, each in batches.items()])
    assert together.marks == {"a": 14, "b": 691 + len(events)}
    assert Counter(together.events.rows()) == Counter(apart.events.rows())
    assert together.others.drop_nulls("reason").select("origin", "offset").rows() == [(1, 690 + len(events))]


def test_halves_hold_every_row_once_and_the_first_moves_the_marks_only_as_far_as_it_goes():
    block = block_of(LAYOUT, random_events(Random(1)))
    first, second = block.halves()
    assert (first.rows + second.rows, second.marks) == (block.rows, block.marks)
    assert (second.past(first.marks).rows, first.past(first.marks).rows) == (second.rows, 0)
    assert block_of(LAYOUT, [b"{"]).halves() is None


def test_the_window_returns_every_earlier_row_of_an_id_across_runs_and_segments(tmp_path):
    events = (
        decode(LAYOUT, random_events(Random(2), 500))[1].events.drop("row").sample(fraction=1, shuffle=True, seed=0)
    )
    window, start = Window(LAYOUT, tmp_path, capacity=256), 0
    for epoch, size in enumerate(np.random.default_rng(0).integers(1, 300, 14).tolist()):
        batch = events.slice(start, size)
        expected = events.head(start).filter(pl.col("id_hi").is_in(batch["id_hi"].implode()))
        assert sorted(window.find(batch).drop("epoch").rows(), key=str) == sorted(expected.rows(), key=str)
        window.add(batch, epoch // 5)
        start += batch.height
    assert len(window) == start
    assert not list(tmp_path.iterdir())
