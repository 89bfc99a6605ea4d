"""A running sum of many ledgers."""

from posterity.ledger.ledger import Ledger

_MOST_PARTS = 64
_SMALL_ROWS = 100_000


class Pile:
    """Additions wait until they outweigh the total, so that each row is regrouped only a few times."""

    def __init__(self, first: Ledger) -> None:
        self._total = first
        self._waiting: list[Ledger] = []
        self._waiting_rows = 0

    def add(self, ledger: Ledger) -> None:
        self._waiting.append(ledger)
        self._waiting_rows += ledger.rows
        if self._waiting_rows > max(self._total.rows, _SMALL_ROWS):
            self.total()
        elif len(self._waiting) > _MOST_PARTS:
            self._waiting = [self._waiting[0].plus(self._waiting[1:])]
            self._waiting_rows = self._waiting[0].rows

    def parts(self) -> list[Ledger]:
        return [self._total, *self._waiting]

    def total(self) -> Ledger:
        if self._waiting:
            self._total, self._waiting, self._waiting_rows = self._total.plus(self._waiting), [], 0
        return self._total
