"""Decoded records in a form that people can check."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import polars as pl

from posterity.events.batch import Batch
from posterity.events.decode import Decoder
from posterity.events.records import Decoded
from posterity.events.text import digest, number_text
from posterity.events.view import View
from posterity.ledger.layout import FAULT_BASE, ID, OWN_ID, Fault, Reading

_CONTENT_SHOWN = 120


def described(decoder: Decoder, batch: Batch, decoded: Decoded, count: int, more_rejected: int) -> list[dict[str, Any]]:
    """What became of the first `count` records, and some later ones that were rejected. `row` is as in `decoded`."""
    rows = pl.concat([decoded.events["row"], decoded.ignored, decoded.rejected["row"]]).unique().sort().head(count)
    end = rows[-1] + 1 if rows.len() else 0
    events = decoded.events.filter(pl.col("row") < end)
    ids = dict(_id_texts(decoder, batch, end))
    lines = [_event(decoder, event, ids) for event in events.iter_rows(named=True)]
    lines += [
        {"row": row, "read as": "ignored", "reason": "it meets no where"}
        for row in decoded.ignored.filter(decoded.ignored < end)
    ]
    shown = (decoded.rejected["row"] < end).sum() + more_rejected
    for row, reason, content in decoded.rejected.head(int(shown)).iter_rows():
        text = content[:_CONTENT_SHOWN].decode(errors="backslashreplace")
        lines.append({"row": row, "read as": "rejected", "reason": f"{reason}: {text}" if text else reason})
    return sorted(lines, key=lambda line: line["row"])


def _event(decoder: Decoder, event: dict[str, Any], ids: dict[tuple[int, int], str]) -> dict[str, Any]:
    (reader,) = (reader for reader in decoder.readers if reader.number == event["source"])
    line = {"row": event["row"], "read as": list(decoder.layout.sources)[reader.number]}
    titles = {ID: "impression id", OWN_ID: "own id"}
    line |= {titles[names]: ids[event[names[0]], event[names[1]]] for names in reader.ids}
    if reader.source.time is not None:
        line["time (UTC)"] = str(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=event["time"]))[:-6]
    line |= {f"key {field}": event[name] for field, name in reader.keys.items()}
    line |= {name.replace("where:", "counts for "): "yes" if event[name] else "no" for name in reader.wheres}
    return line | {
        f"{reading.kind} {reading.field}": _value(event[name], reading) for reading, name in reader.values.items()
    }


def _value(value: int, reading: Reading) -> str:
    if value >= FAULT_BASE:
        return f"skipped ({Fault(value - FAULT_BASE).reason})"
    if reading.kind == "label":
        return str(reading.categories[value])
    if reading.kind == "flag":
        return "yes" if value else "no"
    return number_text(str(Decimal(f"{value}e-{reading.decimals}")))


def _id_texts(decoder: Decoder, batch: Batch, end: int) -> Iterator[tuple[tuple[int, int], str]]:
    """Events hold only the digests of their ids, so the texts are read again."""
    for group in batch.groups:
        for reader in decoder.readers:
            view = reader.candidates(View.of(batch, group), group)[0]
            view = view.filter(view.rows < end)
            for fields in reader.ids.values() if view.rows.len() else ():
                parts = [view.text(field) for field in fields]
                texts = (", ".join(map(str, values)) for values in zip(*parts, strict=True))
                yield from zip(zip(*digest(parts), strict=True), texts, strict=True)
