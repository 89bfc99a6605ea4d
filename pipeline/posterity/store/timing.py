"""The delays and the clock, from which every metric's basis learns the time."""

from collections.abc import Mapping

import polars as pl

from posterity.inference.basis import Basis
from posterity.ledger.shapes import CLOCK, DELAYS
from posterity.store.cells import Table
from posterity.store.session import Session
from posterity.store.statements import statement


class TimeTables:
    """Reads each at most once, so use it only after a transaction's cells are written."""

    def __init__(self, session: Session, tables: Mapping[str, Table]) -> None:
        self._session, self._tables = session, tables
        self._read: dict[object, pl.DataFrame] = {}

    def delays(self) -> pl.DataFrame:
        if DELAYS not in self._read:
            self._read[DELAYS] = self._tables[DELAYS].visible.read(self._session)
        return self._read[DELAYS]

    def clock(self, previous: Basis | None) -> pl.DataFrame:
        """All of it, or what can matter to the basis that follows `previous`."""
        cells = self._tables[CLOCK].visible
        bounds = () if previous is None or previous.now_us is None else (previous.open_us, previous.now_us)
        if bounds not in self._read:
            where = statement("cells.recent_slots", table=cells.relation) if bounds else "true"
            self._read[bounds] = cells.read(self._session, where, *bounds)
        return self._read[bounds]
