"""Keeping a metric's stored posteriors equal to its report, while reading as little as possible."""

import time

import msgspec
import polars as pl

from posterity.config import Config
from posterity.families import family_of
from posterity.inference.basis import EVERY_BUCKET, Basis, basis_from, basis_of, stale_from
from posterity.inference.estimates import estimate
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import Shape
from posterity.store.cells import Cells, Table, seconds
from posterity.store.identity import HIGHEST, ID, LOWEST, id_ranges, with_id
from posterity.store.keys import NEWEST, Keys
from posterity.store.session import Session, arrays
from posterity.store.statements import listing, statement
from posterity.store.timing import TimeTables
from posterity.store.upkeep import Upkeep

ROWS_AT_ONCE = 100_000
ROWS_A_SWEEP = 5_000
_NO_BUCKET = 2**63 - 1


class Posteriors:
    """One metric, in a transaction that holds the pipeline's lock. Call `store` at the end."""

    def __init__(
        self, session: Session, config: Config, table: Table, timing: TimeTables, basis: Basis, upkeep: Upkeep
    ) -> None:
        self.session, self.config, self.timing, self.upkeep = session, config, timing, upkeep
        self.name, self.metric, self.cells = table.name, config.metrics[table.name], table.visible
        self.keys = Keys(config.name, table)
        self.buckets = bucket_totals(config.name, table)
        self._unchanged = pl.DataFrame(schema={**self.cells.shape.schema, ID: pl.String})
        self.basis = basis
        self._keys_at_once = ROWS_AT_ONCE // max(1, len(family_of(self.metric).components))

    def absorb(self, change: pl.DataFrame, *, exactly: bool) -> None:
        """Follow a change that the cells already hold. Unless `exactly`, a fitted prior waits for the sweep."""
        self.buckets.add(self.session, self.buckets.shape.total(change))
        self.upkeep.needs_fit |= self.metric.fits_prior and (
            change.height > 0 or self.metric.awaits_outcome or self.metric.forgets
        )
        change = with_id(change, self.cells.keys)
        if exactly:
            self._settle(change)
        else:
            self._rebase(self.timing.clock(self.basis))
        ids = change[ID].unique().sort()
        for start in range(0, len(ids), self._keys_at_once):
            some = ids.slice(start, self._keys_at_once)
            part = change if len(some) == len(ids) else change.filter(pl.col(ID).is_in(some.implode()))
            self._put(self.keys.take(self.session, some), part)

    def sweep(self, now_us: int) -> None:
        """Renew one slice of the stale keys."""
        started = time.monotonic()
        if self.upkeep.current is None:
            self._settle(self._unchanged)
            self.upkeep.begin_pass()
        current = self.upkeep.current
        finished = self._renew_slice(ROWS_A_SWEEP)
        worked_us = round((time.monotonic() - started) * 1e6)
        if current is not None:
            current.worked_us += worked_us
        if finished:
            self.upkeep.rest(now_us + worked_us, current.worked_us if current else worked_us)

    def renew_all(self) -> None:
        self.upkeep.begin_pass()
        while not self._renew_slice(ROWS_AT_ONCE):
            pass
        self.upkeep.current = None

    def rebuild(self) -> None:
        """Derive the totals, the basis and every posterior from the cells alone."""
        sums = listing(f"sum({column})" for column in self.cells.sum_columns)
        relations = {"buckets": self.buckets.relation, "table": self.cells.relation}
        self.session.run(statement("cells.sum_by_bucket", id=LOWEST, sums=sums, **relations))
        self.session.run(statement("keys.clear", table=self.keys.relation))
        self._rebase(self.timing.clock(None))
        self.upkeep = Upkeep(needs_fit=self.metric.fits_prior)
        count = self.session.value(statement("cells.count", table=self.cells.relation))
        for ids in id_ranges(-(-count // (2 * self._keys_at_once))):
            cells = self.cells.read(self.session, statement("cells.of_id_range"), *ids)
            self._put(pl.DataFrame(schema=self.keys.schema), with_id(cells, self.cells.keys))
        self._settle(self._unchanged)
        self.renew_all()

    def store(self) -> None:
        basis, upkeep = (msgspec.json.encode(value).decode() for value in (self.basis, self.upkeep))
        self.session.run(statement("keys.store_basis"), self.config.name, self.name, basis, upkeep, self.upkeep.due_us)

    def _rebase(self, clock: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        totals, delays = self.buckets.read(self.session), self.timing.delays()
        basis = basis_from(self.config, self.name, totals, delays, clock, cells, self.basis)
        self.upkeep.mark_stale(stale_from(self.config, self.name, self.basis, basis))
        self.basis = basis

    def _settle(self, change: pl.DataFrame) -> None:
        """Take the very basis that a report would, where the keys have yet to absorb `change`."""
        self._rebase(self.timing.clock(None))
        if self.upkeep.needs_fit:
            _, cells = self._gather(self.keys.totals(self.session), change)
            self.session.run(statement("session.allow_pause"), cells.height // 10)
            self._rebase(self.timing.clock(None), cells)
            self.upkeep.needs_fit = False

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
        """From keys' totals before a change: their totals after it, and cells that give the same estimates as theirs.

        Only buckets that matter one by one are read. What is left of the totals stands for all the earlier ones.
        """
        open_us = self.basis.open_us
        from_us = EVERY_BUCKET if self.metric.forgets else _NO_BUCKET if open_us is None else open_us
        totals = self._total(before, change.rename({"bucket": NEWEST}))
        recent = change.filter(pl.col("bucket") >= from_us)
        stored_ids = before.filter(pl.col(NEWEST) >= from_us)[ID].sort()
        if len(stored_ids):
            bounds = *arrays(stored_ids.to_frame()), seconds(None if self.metric.forgets else from_us, "-inf")
            stored = with_id(self.cells.read(self.session, statement("cells.of_keys"), *bounds), self.cells.keys)
            recent = pl.concat([recent.filter(~pl.col(ID).is_in(stored_ids.implode())), stored], how="diagonal")
        columns = pl.col(list(self.cells.shape.schema))
        if self.metric.forgets:
            return totals, recent.select(columns)
        earlier = totals
        if recent.height:
            earlier = self._total(totals, recent.rename({"bucket": NEWEST}).with_columns(pl.col(self.keys.sums) * -1))
        earlier = earlier.with_columns(bucket=pl.col(NEWEST).clip(upper_bound=from_us - 1))
        return totals, pl.concat([recent.select(columns), earlier.select(columns)])

    def _total(self, *parts: pl.DataFrame) -> pl.DataFrame:
        sums = pl.col(self.keys.sums)
        firsts = (pl.col(self.cells.keys).first(), pl.col(NEWEST).max())
        return (
            pl.concat(parts, how="diagonal").group_by(ID).agg(*firsts, sums.sum()).filter(pl.any_horizontal(sums != 0))
        )


def bucket_totals(schema: str, table: Table) -> Cells:
    """A metric's sums over all its keys, by bucket."""
    return Cells(schema, f"{table.name}$buckets", Shape({"bucket": pl.Int64()}, table.visible.shape.sums))


def blank_basis(config: Config, metric: str) -> Basis:
    """Before any event."""
    return basis_of(Ledger.of(config), metric)
