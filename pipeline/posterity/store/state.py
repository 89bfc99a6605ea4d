"""Where a pipeline stands, apart from its cells."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import msgspec

from posterity.config import Config
from posterity.ledger.ledger import Ledger, add_tallies
from posterity.store.cursor import Cursor
from posterity.store.errors import NoPipelineError, StoreError
from posterity.store.migrating import is_ready
from posterity.store.session import Session
from posterity.store.statements import statement

Span = tuple[int, int]
"""From the start of one bucket up to the start of another, in microseconds."""


class Position(NamedTuple):
    """One version of a ledger. The token is random, since a restored database uses the same numbers again."""

    snapshot: int
    token: UUID | None


@dataclass(frozen=True)
class State:
    position: Position = Position(0, None)  # noqa: RUF009
    taken_at: datetime | None = None
    age_seconds: float | None = None
    """By the database's clock."""
    cursors: dict[int, Cursor] = field(default_factory=dict)
    moved_at: dict[int, datetime] = field(default_factory=dict)
    saved: list[Span] = field(default_factory=list)
    tallies: Counter[str] = field(default_factory=Counter)
    """Of the stream and of saved replays, but for those that only counted stored buckets again."""

    @property
    def snapshot(self) -> int:
        return self.position.snapshot


@dataclass(frozen=True, kw_only=True)
class Stored(State):
    """A ledger, and the state at the same moment."""

    ledger: Ledger


def read_state(session: Session, config: Config) -> State:
    rows = session.run(statement("pipeline.state"), config.name) if is_ready(session) else ()
    if not rows:
        raise NoPipelineError(config.name)
    (row,) = rows
    check_fingerprint(config, row.fingerprint)
    cursors, moved_at = read_cursors(session, config.name)
    return State(
        position=Position(row.snapshot, row.token),
        taken_at=row.taken_at,
        age_seconds=row.age_seconds,
        cursors=cursors,
        moved_at=moved_at,
        saved=read_saved(session, config.name),
        tallies=add_tallies([*(cursor.tallies for cursor in cursors.values()), *row.saved_tallies]),
    )


def read_cursors(session: Session, name: str) -> tuple[dict[int, Cursor], dict[int, datetime]]:
    """The cursor of every partition, and when each that has moved last did."""
    rows = session.run(statement("pipeline.cursors"), name)
    cursors = {row.partition: msgspec.convert(row.cursor or {}, Cursor) for row in rows}
    return cursors, {row.partition: row.moved_at for row in rows if row.moved_at is not None}


def read_saved(session: Session, name: str) -> list[Span]:
    return [(since, until) for since, until in session.run(statement("pipeline.saved"), name)]


def check_fingerprint(config: Config, stored: str) -> None:
    if config.fingerprint != stored:
        raise StoreError(
            f'The pipeline "{config.name}" in the database counts by other definitions than this config, and the two '
            "must not mix: put the config back, or give it a new name, backfill that, and retire the old one."
        )
