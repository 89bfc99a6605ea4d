"""A short log of what each snapshot changed, by which a reader follows the ledger without reading it again."""

from typing import NamedTuple

from posterity.config import Config
from posterity.ledger.ledger import Ledger
from posterity.store.packing import pack, unpack
from posterity.store.session import Session
from posterity.store.state import Position, State
from posterity.store.statements import statement


class Changes(NamedTuple):
    state: State
    ledger: Ledger
    complete: bool
    """Whether `ledger` is the whole ledger, rather than a difference to add to the one that the reader has."""


def publish(session: Session, name: str, previous: Position, change: Ledger | None) -> None:
    """Number a new snapshot. Without its change, readers have to start again."""
    session.run(statement("pipeline.next_snapshot"), name)
    if change is not None:
        session.run(statement("pipeline.log_change"), name, previous.snapshot + 1, previous.token, pack(change))


def read_change(session: Session, config: Config, since: Position, until: Position) -> Ledger | None:
    """The difference between two versions, if the log still leads from one to the other."""
    if since == until:
        return Ledger.of(config)
    ((logged, linked),) = session.run(statement("pipeline.count_changes"), config.name, *since)
    if not linked or logged != until.snapshot - since.snapshot:
        return None
    entries = session.run(statement("pipeline.changes"), config.name, since.snapshot)
    return Ledger.of(config).plus([unpack(config, content) for (content,) in entries])
