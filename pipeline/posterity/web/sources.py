"""Where the server's ledger comes from. Every call here may block."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from posterity.ledger.ledger import Ledger
from posterity.web.messages import Partition

if TYPE_CHECKING:
    from posterity.store.database import Database


class Update(NamedTuple):
    position: Any
    """What to ask for the next update with."""
    id: str
    taken_at: datetime | None
    ledger: Ledger
    """With the current tallies. Its cells are all there are if `complete`, and otherwise a difference to add."""
    complete: bool
    partitions: list[Partition]


class Source(Protocol):
    kind: ClassVar[Literal["postgres", "file"]]

    def since(self, position: Any) -> Update | None:
        """What has happened since a position, if anything; everything, for a position of None."""


class DatabaseSource:
    """The database says when a difference will not do: after a saved replay, or a restore from a backup."""

    kind: ClassVar[Literal["postgres", "file"]] = "postgres"

    def __init__(self, database: "Database") -> None:
        self._database = database

    def since(self, position: Any) -> Update | None:
        changes = self._database.changes(position)
        state = changes.state
        if position is not None and state.position == position:
            return None
        partitions = [
            Partition(number, cursor.offset, cursor.window_events, state.moved_at.get(number))
            for number, cursor in sorted(state.cursors.items())
        ]
        ledger = Ledger.of(changes.ledger.config, changes.ledger.tables, state.tallies)
        name = f"{state.snapshot}-{state.position.token.hex[:8]}" if state.position.token else "0"
        return Update(state.position, name, state.taken_at, ledger, changes.complete, partitions)


class FileSource:
    """A ledger file, read again whenever a replay replaces it."""

    kind: ClassVar[Literal["postgres", "file"]] = "file"

    def __init__(self, path: Path, read: Callable[[], Ledger]) -> None:
        self._path = path
        self._read = read

    def since(self, position: Any) -> Update | None:
        stamp = None
        if self._path.exists():
            status = self._path.stat()
            stamp = (status.st_mtime, status.st_ino, status.st_size)
        if stamp is not None and stamp == position:
            return None
        ledger = self._read()
        return Update(stamp, ledger.digest, stamp and datetime.fromtimestamp(stamp[0], UTC), ledger, True, [])
