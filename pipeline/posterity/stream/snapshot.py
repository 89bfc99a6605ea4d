"""What a snapshot writes for a partition, given what Postgres turns out to hold."""

from typing import TYPE_CHECKING

import msgspec

from posterity.config import Config
from posterity.errors import PosterityError
from posterity.ledger.moments import show_time
from posterity.store.cursor import Cursor
from posterity.stream.forgetting import later
from posterity.stream.partition import Sealed

if TYPE_CHECKING:
    from posterity.store.snapshot import Snapshot


def write(transaction: "Snapshot", partition: int, sealed: Sealed, accept_loss: bool = False) -> Cursor | None:
    """Bring a partition's stored share up to `sealed`. Returns its new cursor, or None if it must wait.

    It waits while Postgres is further on, or has lost records that were set aside and that `sealed` no longer holds.

    The change since the last snapshot is enough only if Postgres still holds that snapshot. After a takeover, a lost
    acknowledgement or a restored backup, the change is worked out from what it does hold.
    """
    stored = transaction.cursors[partition]
    check_log(stored, sealed.cursor.log_id)
    if not sealed.kept_from <= stored.offset <= sealed.cursor.offset:
        return None
    cursor = msgspec.structs.replace(sealed.cursor, retired_us=later(sealed.cursor.retired_us, stored.retired_us))
    if stored == cursor and sealed.kept.is_empty():
        return cursor
    if stored == sealed.saved:
        change = sealed.change
    else:
        if not accept_loss:
            _check_retired(sealed.change.config, stored, cursor)
        change = sealed.whole() - transaction.share(partition)
    retired_us = cursor.retired_us
    transaction.advance(
        partition, cursor, change.between(retired_us), lambda: sealed.whole().between(retired_us), sealed.kept
    )
    return cursor


def check_log(cursor: Cursor, log_id: str) -> None:
    """Offsets in one block topic mean nothing in another."""
    if cursor.log_id not in ("", log_id):
        raise PosterityError(
            "The pipeline's block topic was deleted or recreated, so its counts cannot be carried on: "
            "start it under a new name, and bring in its history with replay --save."
        )


def _check_retired(config: Config, stored: Cursor, cursor: Cursor) -> None:
    """A bucket that has left the table must be final in Postgres."""
    if cursor.retired_us is None or (stored.closed_us is not None and stored.closed_us >= cursor.retired_us - 1):
        return
    since = "" if stored.retired_us is None else f" --since {show_time(config, stored.retired_us)}"
    raise PosterityError(
        "Postgres is older than the buckets that the workers still hold: "
        f"run replay --save{since} --until {show_time(config, cursor.retired_us)}, "
        "then start a worker once with --accept-loss."
    )
