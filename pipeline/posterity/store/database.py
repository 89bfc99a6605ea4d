"""One pipeline in Postgres.

Every method blocks and may be called from any thread, and all but `vacuum` are one transaction. An outage is an
`UnavailableError`, after which the transaction may or may not have committed. Writing needs SciPy and migrating needs
Alembic, so the modules that do either are imported only then.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.ledger.ledger import Ledger
from posterity.ledger.shapes import CLOCK, DELAYS, shapes_of
from posterity.store import registry
from posterity.store.cells import tables_of
from posterity.store.changes import Changes, read_change
from posterity.store.connection import Server
from posterity.store.cursor import Cursor
from posterity.store.errors import NoPipelineError
from posterity.store.kept import count_kept, list_kept
from posterity.store.keys import Keys
from posterity.store.session import Session
from posterity.store.spans import spans_to_save
from posterity.store.state import Position, Span, State, Stored, read_state
from posterity.store.statements import statement

if TYPE_CHECKING:
    from posterity.store.snapshot import Snapshot
    from posterity.store.writer import Writer

_WORKER_PATIENCE_SECONDS = 20


class Database:
    def __init__(self, url: str, config: Config) -> None:
        self.config = config
        self._server = Server(url)
        self._tables = tables_of(config.name, shapes_of(config))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.close()

    def prepare(self, *, reconfigure: bool = True) -> None:
        """Make whatever is missing, refuse a config that counts differently, and put this one's priors in force."""
        with self._server.reading() as session:
            stored = registry.registered_text(session, self.config)
        if stored is None or (reconfigure and stored != registry.config_text(self.config)):
            from posterity.store.installing import install

            with self._server.writing() as session:
                install(session, self.config)

    @contextmanager
    def snapshot(self, *, final: bool = False) -> Iterator["Snapshot"]:
        """Holds the pipeline's lock, and commits on a clean exit. If `final`, it also does what `refresh` does."""
        from posterity.store.snapshot import Snapshot

        with self._writer(_WORKER_PATIENCE_SECONDS) as writer:
            snapshot = Snapshot(writer)
            yield snapshot
            snapshot.finish(completely=final)

    def sweep(self) -> bool:
        """Renew one slice of the posteriors that time or a moving prior has left stale. False if none was due."""
        with self._server.reading() as session:
            if not session.value(statement("keys.any_due"), self.config.name):
                return False
        with self._writer(_WORKER_PATIENCE_SECONDS) as writer:
            for posteriors in writer.posteriors(only_due=True)[:1]:
                posteriors.sweep(writer.now_us)
                posteriors.store()
        return True

    def refresh(self) -> None:
        """Make every stored posterior equal to what a report would give."""
        with self._writer() as writer:
            writer.follow(Ledger.of(self.config), completely=True)

    def vacuum(self) -> None:
        """Clear the rows that snapshots have replaced. Autovacuum comes once a minute at best, by when a busy table has
        outgrown Postgres's cache.
        """
        with self._server.maintaining() as session:
            for keys in self._keys().values():
                keys.vacuum(session)

    def rebuild(self) -> None:
        """Derive every key's totals and posterior from the cells again."""
        with self._writer() as writer:
            for posteriors in writer.posteriors():
                posteriors.rebuild()
                posteriors.store()

    def check_save(self, since_us: int | None, until_us: int | None) -> None:
        """Refuse now what `save` would be sure to refuse after a long replay."""
        from posterity.store.saving import refuse_open

        with self._writer() as writer:
            refuse_open(writer, spans_to_save(Ledger.of(self.config), since_us, until_us))

    def save(self, ledger: Ledger, since_us: int | None, until_us: int | None, kept: pl.DataFrame) -> list[Span]:
        """Replace whole buckets by a replay's, and return which: see `spans_to_save`."""
        from posterity.store.saving import save

        if ledger.config.fingerprint != self.config.fingerprint:
            raise ConfigError(f'That ledger was counted under other definitions than those of "{self.config.name}".')
        spans = spans_to_save(ledger, since_us, until_us)
        with self._writer() as writer:
            save(writer, ledger.between(since_us, until_us), spans, kept)
        return spans

    def retire(self) -> bool:
        """Delete the pipeline, whatever definitions it has. False if there was none."""
        with self._server.writing() as session:
            return registry.retire(session, self.config.name)

    def state(self) -> State:
        with self._server.reading() as session:
            return read_state(session, self.config)

    def cursors(self) -> dict[int, Cursor]:
        return self.state().cursors

    def read(
        self, since_us: int | None = None, until_us: int | None = None, metrics: Sequence[str] | None = None
    ) -> Stored:
        """The buckets that start in a range, of some metrics or all, and the state that goes with them."""
        for metric in metrics or ():
            self.config.metric(metric)
        with self._server.reading() as session:
            state = read_state(session, self.config)
            return Stored(**vars(state), ledger=self._ledger(session, state, since_us, until_us, metrics))

    def changes(self, since: Position | None) -> Changes:
        """What has changed since an earlier state's `position`, or else everything."""
        with self._server.reading() as session:
            try:
                state = read_state(session, self.config)
            except NoPipelineError:
                return Changes(State(), Ledger.of(self.config), complete=since != State().position)
            if since is not None and (change := read_change(session, self.config, since, state.position)) is not None:
                return Changes(state, change, complete=False)
            return Changes(state, self._ledger(session, state), complete=True)

    def check_totals(self) -> list[str]:
        """A sentence for each metric whose keys do not hold the sums of their cells."""
        with self._server.reading() as session:
            read_state(session, self.config)
            wrong = {metric: keys.count_wrong(session) for metric, keys in self._keys().items()}
        return [
            f"In {metric}, the totals of {count:,} keys differ from their cells: run posterity migrate --rebuild."
            for metric, count in wrong.items()
            if count
        ]

    def kept(self, kind: str | None = None, reason: str | None = None, limit: int | None = 100) -> pl.DataFrame:
        """Records set aside, the newest first. `reason` is any part of one."""
        with self._server.reading() as session:
            read_state(session, self.config)
            return list_kept(session, self.config.name, kind, reason, limit)

    def kept_counts(self, kind: str | None = None, reason: str | None = None) -> pl.DataFrame:
        with self._server.reading() as session:
            read_state(session, self.config)
            return count_kept(session, self.config.name, kind, reason)

    def _keys(self) -> dict[str, Keys]:
        return {metric: Keys(self.config.name, self._tables[metric]) for metric in self.config.metrics}

    @contextmanager
    def _writer(self, patience_seconds: float = 600) -> Iterator["Writer"]:
        from posterity.store.writer import Writer

        with self._server.writing() as session:
            yield Writer(session, self.config, patience_seconds)

    def _ledger(
        self,
        session: Session,
        state: State,
        since_us: int | None = None,
        until_us: int | None = None,
        metrics: Sequence[str] | None = None,
    ) -> Ledger:
        names = self._tables if metrics is None else (*metrics, DELAYS, CLOCK)
        tables = {name: self._tables[name].visible.between(session, since_us, until_us) for name in names}
        return Ledger.of(self.config, tables, state.tallies)
