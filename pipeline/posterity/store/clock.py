"""The clock, from which every metric's basis learns the time."""

import polars as pl

from posterity.inference.basis import Basis
from posterity.store.cells import Cells
from posterity.store.session import Session
from posterity.store.statements import statement


class Clock:
    """Reads nothing twice, so use it only after a transaction's cells are written."""

    def __init__(self, session: Session, cells: Cells) -> None:
        self._session, self._cells = session, cells
        self._read: dict[tuple[int | None, ...], pl.DataFrame] = {}

    def after(self, previous: Basis | None) -> pl.DataFrame:
        """The rows that can matter to the basis that follows `previous`; without one, all."""
        bounds = () if previous is None or previous.now_us is None else (previous.open_us, previous.now_us)
        if bounds not in self._read:
            where = statement("cells.recent_slots", table=self._cells.relation) if bounds else "true"
            self._read[bounds] = self._cells.read(self._session, where, *bounds)
        return self._read[bounds]
