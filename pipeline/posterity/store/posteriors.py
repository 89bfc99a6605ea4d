"""Keeping a metric's stored posteriors equal to its report."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import polars as pl

from posterity.config import Config
from posterity.families import family_of
from posterity.inference.basis import EVERY_BUCKET, Basis, basis_from, stale_from
from posterity.inference.estimates import estimate
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import DELAYS
from posterity.store.cells import Table
from posterity.store.clock import Clock
from posterity.store.gathering import NO_BUCKET, gather
from posterity.store.identity import HIGHEST, ID, id_ranges, with_id
from posterity.store.keys import Keys
from posterity.store.outline import outline_of, read_outline
from posterity.store.packing import pack
from posterity.store.session import Session
from posterity.store.statements import statement
from posterity.store.upkeep import Upkeep

ROWS_AT_ONCE = 50_000
ROWS_A_SWEEP = 5_000


@dataclass
class Posteriors:
    """One metric, in a transaction that holds the pipeline's lock. Call `store` at the end."""

    session: Session
    config: Config
    name: str
    tables: Mapping[str, Table]
    clock: Clock
    basis: Basis
    outline: Ledger
    upkeep: Upkeep

    def __post_init__(self) -> None:
        self.metric, self.keys = self.config.metrics[self.name], Keys(self.config.name, self.tables[self.name])
        self._unchanged = pl.DataFrame(schema={**self.keys.cells.shape.schema, ID: pl.String})
        self._keys_at_once = ROWS_AT_ONCE // max(1, len(family_of(self.metric).components))

    def absorb(self, change: Ledger, *, completely: bool) -> None:
        """Follow a change that the cells already hold. Unless `completely`, other keys and a fit wait for the sweep."""
        cells = with_id(change.tables[self.name], self.keys.cells.keys)
        if not (cells.height or completely or self.metric.awaits_outcome or self.metric.forgets):
            return
        open_us = self.basis.open_us if self.metric.awaits_outcome else NO_BUCKET
        self.outline = outline_of(change, self.name, self.outline, open_us)
        self.upkeep.needs_fit = self.metric.fits_prior
        self._rebase(self.clock.after(None if completely else self.basis))
        if completely:
            self._fit(cells)
        ids = cells[ID].unique().sort()
        for start in range(0, len(ids), self._keys_at_once):
            some = ids.slice(start, self._keys_at_once)
            part = cells if len(some) == len(ids) else cells.filter(pl.col(ID).is_in(some.implode()))
            self._put(self.keys.take(self.session, some), part)
        if completely:
            self._renew_all()

    def sweep(self, now_us: int) -> None:
        """Renew one slice of the stale keys."""
        started = time.monotonic()
        if self.upkeep.current is None:
            self._fit(self._unchanged)
            self.upkeep.begin_pass()
        finished = self._renew_slice(ROWS_A_SWEEP)
        self.upkeep.count_work(now_us, round((time.monotonic() - started) * 1e6), finished=finished)

    def rebuild(self) -> None:
        """Derive the totals, the basis and every posterior from the cells alone."""
        self._read_outline()
        self._rebase(self.clock.after(None))
        self.upkeep = Upkeep(needs_fit=self.metric.fits_prior)
        self.keys.clear(self.session)
        stored = self.keys.cells
        for ids in id_ranges(-(-stored.count(self.session) // self._keys_at_once)):
            cells = with_id(stored.read(self.session, statement("cells.of_id_range"), *ids), stored.keys)
            self._put(pl.DataFrame(schema=self.keys.schema), cells)
        self._fit(self._unchanged)
        self._renew_all()

    def store(self) -> None:
        basis, upkeep = (msgspec.json.encode(value).decode() for value in (self.basis, self.upkeep))
        row = self.config.name, self.name, basis, pack(self.outline), upkeep, self.upkeep.due_us
        self.session.run(statement("keys.store_basis"), *row)

    def _rebase(self, clock: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        basis = self._basis(clock, cells)
        if self.basis.open_us is not None and (basis.open_us is None or basis.open_us < self.basis.open_us):
            self._read_outline()  # Time went back, into buckets that the outline has merged.
            basis = self._basis(self.clock.after(None), cells)
        self.upkeep.mark_stale(stale_from(self.config, self.name, self.basis, basis))
        self.basis = basis

    def _basis(self, clock: pl.DataFrame, cells: pl.DataFrame | None) -> Basis:
        totals = self.outline.tables[self.name].drop(pl.selectors.string())
        return basis_from(self.config, self.name, totals, self.outline.tables[DELAYS], clock, cells, self.basis)

    def _read_outline(self) -> None:
        self.outline = read_outline(self.session, self.config, self.tables[self.name], self.tables[DELAYS])

    def _fit(self, change: pl.DataFrame) -> None:
        """Fit the prior again if it is due, where the keys have yet to absorb `change`."""
        if self.upkeep.needs_fit:
            _, cells = self._gather(self.keys.totals(self.session), change)
            self.session.allow_for(cells.height)
            self._rebase(self.clock.after(self.basis), cells)
            self.upkeep.needs_fit = False

    def _renew_all(self) -> None:
        self.upkeep.begin_pass()
        while not self._renew_slice(ROWS_AT_ONCE):
            pass
        self.upkeep.current = None

    def _renew_slice(self, rows: int) -> bool:
        """Returns whether the pass is over."""
        if (current := self.upkeep.current) is None:
            return True
        end = self.keys.slice_end(self.session, current.next_id, rows)
        stale = self.keys.take_stale(self.session, (current.next_id, end or HIGHEST), current.version, current.from_us)
        if stale.height:
            self._put(stale, self._unchanged)
        current.next_id = end or HIGHEST
        return end is None

    def _put(self, before: pl.DataFrame, change: pl.DataFrame) -> None:
        totals, cells = self._gather(before, change)
        if totals.height:
            report = estimate(self.config, self.name, cells, self.basis)
            self.keys.put(self.session, totals, report, self.upkeep.version)

    def _gather(self, before: pl.DataFrame, change: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        open_us = NO_BUCKET if self.basis.open_us is None else self.basis.open_us
        return gather(self.session, self.keys, before, change, EVERY_BUCKET if self.metric.forgets else open_us)
