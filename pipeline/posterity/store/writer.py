"""A transaction that holds a pipeline's lock."""

from functools import lru_cache

import msgspec

from posterity.config import Config, parse_config
from posterity.inference.basis import Basis, basis_of
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK, shapes_of
from posterity.store.cells import tables_of
from posterity.store.changes import publish
from posterity.store.clock import Clock
from posterity.store.locking import lock_pipeline
from posterity.store.packing import unpack
from posterity.store.posteriors import Posteriors
from posterity.store.session import Session
from posterity.store.state import Position, check_fingerprint
from posterity.store.statements import statement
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
        self._clock = Clock(session, self.tables[CLOCK].visible)

    def posteriors(self, *, only_due: bool = False) -> list[Posteriors]:
        """For each metric, the longest overdue first. Ask only after the cells are written."""
        return [
            self._posteriors(
                row.metric,
                msgspec.json.decode(row.basis, type=Basis),
                unpack(self.config, row.outline),
                msgspec.convert(row.upkeep, Upkeep),
            )
            for row in self.session.run(statement("keys.bases"), self.config.name)
            if row.is_due or not only_due
        ]

    def blank_posteriors(self, metric: str) -> Posteriors:
        """As before any event."""
        nothing = Ledger.of(self.config)
        return self._posteriors(metric, basis_of(nothing, metric), nothing, Upkeep())

    def follow(self, change: Ledger, *, completely: bool) -> None:
        """Bring the posteriors in line with a change that the visible cells hold: of its keys, or `completely`."""
        for posteriors in self.posteriors() if change.rows or completely else ():
            posteriors.absorb(change, completely=completely)
            posteriors.store()

    def publish(self, change: Ledger) -> None:
        publish(self.session, self.config.name, self.position, change if change.rows <= _MOST_LOGGED_CELLS else None)

    def _posteriors(self, metric: str, basis: Basis, outline: Ledger, upkeep: Upkeep) -> Posteriors:
        return Posteriors(self.session, self.config, metric, self.tables, self._clock, basis, outline, upkeep)


@lru_cache(maxsize=8)
def stored_config(text: str) -> Config:
    return parse_config(msgspec.json.decode(text))
