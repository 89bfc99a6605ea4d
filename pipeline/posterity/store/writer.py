"""A transaction that holds a pipeline's lock."""

from functools import lru_cache

import msgspec

from posterity.config import Config, parse_config
from posterity.inference.basis import Basis
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import shapes_of
from posterity.store.cells import tables_of
from posterity.store.changes import publish
from posterity.store.locking import lock_pipeline
from posterity.store.posteriors import Posteriors
from posterity.store.session import Session
from posterity.store.state import Position, check_fingerprint
from posterity.store.statements import statement
from posterity.store.timing import TimeTables
from posterity.store.upkeep import Upkeep

_MOST_LOGGED_CELLS = 2_000_000


class Writer:
    def __init__(self, session: Session, config: Config, patience_seconds: float = 600) -> None:
        row = lock_pipeline(session, config.name, patience_seconds)
        check_fingerprint(config, row.fingerprint)
        self.session = session
        self.config = stored_config(row.config)
        """The last one prepared, so that workers restarted one by one never take turns at setting the prior."""
        self.position = Position(row.snapshot, row.token)
        self.now_us: int = row.now_us
        self.has_saved: bool = row.has_saved
        self.tables = tables_of(config.name, shapes_of(self.config))

    def posteriors(self, *, only_due: bool = False) -> list[Posteriors]:
        """For each metric, the longest overdue first. Ask only after the cells are written."""
        timing, found = TimeTables(self.session, self.tables), []
        for row in self.session.run(statement("keys.bases"), self.config.name):
            if row.is_due or not only_due:
                basis, upkeep = msgspec.json.decode(row.basis, type=Basis), msgspec.convert(row.upkeep, Upkeep)
                found.append(Posteriors(self.session, self.config, self.tables[row.metric], timing, basis, upkeep))
        return found

    def follow(self, change: Ledger, *, completely: bool) -> None:
        """Bring the posteriors in line with a change that the visible cells hold: of its keys, or `completely`."""
        if not (change.rows or completely):
            return
        for posteriors in self.posteriors():
            posteriors.absorb(change.tables[posteriors.name], exactly=completely)
            if completely:
                posteriors.renew_all()
            posteriors.store()

    def publish(self, change: Ledger) -> None:
        publish(self.session, self.config.name, self.position, change if change.rows <= _MOST_LOGGED_CELLS else None)


@lru_cache(maxsize=8)
def stored_config(text: str) -> Config:
    return parse_config(msgspec.json.decode(text))
