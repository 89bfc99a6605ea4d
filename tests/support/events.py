"""From event dictionaries to what the ledger and the stream take."""

import json

import numpy as np

from posterity.events.decode import Decoder
from posterity.events.records import Records
from posterity.ledger.layout import Layout
from posterity.ledger.tally import tally
from posterity.stream.blocks import Block


def as_bytes(event):
    return event if isinstance(event, bytes) else json.dumps(event).encode()


def decode(layout, events, first_offset=0):
    offsets = np.arange(first_offset, first_offset + len(events))
    records = Records("events", 0, offsets, [as_bytes(event) for event in events], first_offset + len(events))
    return records, Decoder(layout, "events").records(records)


def ledger_of(config, events):
    layout = Layout(config)
    return tally(layout, decode(layout, events)[1].events)


def block_of(layout, events, first_offset=0):
    """A round of intake over the topic "events"."""
    records, decoded = decode(layout, events, first_offset)
    return Block.of(layout, [({"events/1/0": records}, decoded)])


def cells(ledger, metric, *statistics):
    """{(key..., bucket): statistics}."""
    keys = list(ledger.shapes[metric].keys)
    return {row[: len(keys)]: row[len(keys) :] for row in ledger.tables[metric].select(*keys, *statistics).rows()}
