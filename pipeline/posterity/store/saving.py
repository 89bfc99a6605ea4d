"""Storing a replay: whole buckets, in tables of their own, which hide the stream's cells."""

import msgspec
import polars as pl

from posterity.ledger.ledger import Ledger
from posterity.ledger.moments import show_time
from posterity.store.errors import StoreError
from posterity.store.kept import keep
from posterity.store.session import Session
from posterity.store.spans import first_open_us
from posterity.store.state import Span
from posterity.store.statements import statement
from posterity.store.writer import Writer


def save(writer: Writer, ledger: Ledger, spans: list[Span], kept: pl.DataFrame) -> None:
    """Make the ledger, which lies within the spans, all that they hold."""
    session, name = writer.session, writer.config.name
    refuse_open(writer, spans)
    buckets, within = _multirange(session, spans), statement("cells.within")
    before = {table.name: table.visible.read(session, within, buckets) for table in writer.tables.values()}
    session.allow_for(ledger.rows + sum(cells.height for cells in before.values()))
    for table in writer.tables.values():
        session.run(statement("cells.delete", table=table.saved.relation, where=within), buckets)
        table.saved.insert(session, ledger.tables[table.name])

    overlaps_a_save = session.value(statement("pipeline.supersede_saves"), name, buckets)
    is_repair = overlaps_a_save or _first_streamed_us(writer, spans) is not None
    tallies = msgspec.json.encode(ledger.tallies).decode()
    session.run(statement("pipeline.record_save"), name, buckets, tallies, is_repair)
    keep(session, name, kept)

    change = ledger - Ledger.of(ledger.config, before)
    writer.follow(change, completely=True)
    writer.publish(change)


def refuse_open(writer: Writer, spans: list[Span]) -> None:
    """A worker may yet add to a recent bucket, and a saved one would hide that."""
    writer.session.run(statement("session.allow_scans"))
    open_us = first_open_us(writer.config, writer.now_us)
    found_us = _first_streamed_us(writer, [(max(since, open_us), until) for since, until in spans if until > open_us])
    if found_us is not None:
        start = show_time(writer.config, found_us)
        raise StoreError(
            f"The bucket of {start} is being streamed and may still get events, so it cannot be saved too: "
            f"stop short of it with --until {start}."
        )


def _first_streamed_us(writer: Writer, spans: list[Span]) -> int | None:
    if not spans:
        return None
    session, within = writer.session, statement("cells.within")
    buckets = _multirange(session, spans)
    firsts = (
        session.value(statement("cells.first_bucket", table=table.streamed.relation, where=within), buckets)
        for table in writer.tables.values()
    )
    return min((first for first in firsts if first is not None), default=None)


def _multirange(session: Session, spans: list[Span]) -> str:
    starts, ends = ([span[side] / 1e6 for span in spans] for side in (0, 1))
    return str(session.value(statement("pipeline.spans"), starts, ends))
