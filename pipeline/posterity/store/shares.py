"""Each partition's share of the cells, as a log of packed ledgers that add up to it.

It is read only when a worker finds a cursor that is not its own, so it is made cheap to write rather than to query.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from posterity.config import Config
from posterity.ledger.ledger import Ledger
from posterity.store.packing import pack, unpack
from posterity.store.session import Session
from posterity.store.statements import statement

MOST_ENTRIES = 256
_SMALL_BYTES = 1 << 20


def read_share(session: Session, config: Config, partition: int) -> Ledger:
    entries = session.run(statement("pipeline.share"), config.name, partition)
    return Ledger.of(config).plus([unpack(config, content) for (content,) in entries])


def extend_share(session: Session, partition: int, change: Ledger, whole: Callable[[], Ledger]) -> None:
    """Append the change, or start again from the whole once the log has outgrown its first entry."""
    if not change.rows:
        return
    name = change.config.name
    ((entries, first_bytes, later_bytes),) = session.run(statement("pipeline.share_sizes"), name, partition)
    if entries >= MOST_ENTRIES or later_bytes > 3 * first_bytes + _SMALL_BYTES:
        session.run(statement("pipeline.clear_share"), name, partition)
        entries, change = 0, whole()
    session.run(statement("pipeline.append_share"), name, partition, entries, pack(replace(change, tallies=Counter())))
