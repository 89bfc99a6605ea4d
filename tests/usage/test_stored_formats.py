"""Reads what Posterity stores by docs/formats.md alone, so that a format cannot change without its page and version."""

import hashlib
import json

import cramjam
import msgspec
import numpy as np
import polars as pl

import posterity
from posterity.events.decode import Decoder
from posterity.events.records import Records
from posterity.ledger.layout import Layout
from posterity.store.cursor import KEPT_SCHEMA, Cursor
from posterity.stream.blocks import Block
from posterity.stream.checkpoint import Checkpoint
from posterity.stream.forgetting import Forgetting
from posterity.stream.messages import encode
from posterity.stream.remembering import STRADDLERS

CONFIG = {
    "name": "formats",
    "impressions": {"topic": "log", "id": "id", "time": "time"},
    "metrics": {"ctr": {"family": "bernoulli", "by": ["ad"], "value": "click", "where": {"ad": {"not": "test"}}}},
}
LOG = pl.DataFrame(
    {"id": ["1", "2", "3", "4"], "time": ["1970-01-02"] * 4, "ad": ["é", None, "z", "test"], "click": [1, 0, 1, 1]}
)
DAY_US = 86_400_000_000


def test_digest():
    lines = [
        "posterity ledger 1",
        json.dumps(["$delays", "metric", "band", "bucket", "n"]),
        json.dumps(["ctr", "ad", "bucket", "n", "successes"]),
        f"-,{DAY_US},1,0",
        f"1:z,{DAY_US},1,1",
        f"2:é,{DAY_US},1,1",
    ]
    assert posterity.fold(CONFIG, LOG).digest == hashlib.sha256("\n".join([*lines, ""]).encode()).hexdigest()


def test_block():
    layout = Layout(posterity.fold(CONFIG, LOG).config)
    records = Records("log", 0, np.arange(5, 9), [], 9)
    value = encode(layout, Block.of(layout, [({"log/x/0": records}, Decoder(layout, "log").frame(LOG))]))
    *head, body = msgspec.msgpack.decode(value[1:])
    assert [value[0], *head] == [1, layout.config.fingerprint[:12], {"log/x/0": 9}, False, DAY_US, 4, 0, 3]

    unpacked = bytes(cramjam.lz4.decompress_block(body))
    assert int.from_bytes(body[:4], "little") == len(unpacked)
    columns, keys, others = msgspec.msgpack.decode(unpacked)
    kinds = ["u1", "<u8", "<u8", "<i8", "u1", "<u4", "<i8", "<i4", "<u8", "<i8"]
    source, _, _, time, where, origin, offset, key, low, high = (
        np.frombuffer(column, kind).tolist() for column, kind in zip(columns, kinds, strict=True)
    )
    assert source == origin == high == [0] * 4
    assert (time, where, offset, low, others) == ([DAY_US] * 4, [1, 1, 1, 0], [5, 6, 7, 8], [1, 0, 1, 1], [])
    assert [None if place < 0 else keys.split("\0")[place] for place in key] == LOG["ad"].to_list()


def test_checkpoint():
    state = (Cursor(offset=7), Forgetting(), posterity.fold(CONFIG, LOG), STRADDLERS.to_frame(), KEPT_SCHEMA.to_frame())
    pages = Checkpoint(*state).pages(3, "writer", page_bytes=500)
    assert list(pages) == [b"3/7/writer/%d/%d" % (page, len(pages)) for page in range(len(pages))]

    whole = b"".join(pages.values())
    fields = msgspec.msgpack.decode(whole[1:])
    assert (whole[0], *fields) == (1, "cursor", "forgetting", "ledger", "straddlers", "kept", "kept_from")
    packed = msgspec.msgpack.decode(fields["ledger"][1:])
    assert (fields["ledger"][0], *packed) == (1, "fingerprint", "tallies", "tables")
    assert pl.read_ipc_stream(packed["tables"]["ctr"])["successes"].sum() == 2
