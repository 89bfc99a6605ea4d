"""Transactions, and one clear sentence for whatever Postgres refuses.

Nothing here outlives a transaction (no prepared statement, temporary table or session setting), so a pooler in
transaction mode may stand in between.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from posterity.errors import ConfigError, PosterityError, UnavailableError
from posterity.store.errors import StoreError
from posterity.store.session import Session
from posterity.store.statements import statement

_SCHEME = re.compile(r"^(jdbc:)?postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_UNAMBIGUOUS = re.compile(r"postgresql://([^@/]*@)?[^@?]*(\?.*)?")
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
    "fallback_application_name": "posterity",
}
"""These notice a host that has gone. They miss a frozen server, whose kernel goes on acknowledging."""
_PASSING_STATES = ("08", "25006", "25P03", "40", "53", "55P03", "57", "58")
"""SQLSTATEs of a lost connection, a standby, a timeout, a deadlock, a full disk and a shutdown."""
_LASTING_REFUSAL = re.compile(r"authentication failed|no password supplied|does not exist|permission denied")


class Server:
    """A pool of connections to one database. Nothing connects until the first transaction."""

    def __init__(self, url: str) -> None:
        given = _parse(url)
        self.place = f"{given.get('host', 'its default host')}{':' + given['port'] if 'port' in given else ''}"
        defaults = {name: value for name, value in _DEFAULTS.items() if f"PG{name.upper()}" not in os.environ}
        fixed = {"client_encoding": "utf8", "prepare_threshold": None, "cursor_factory": psycopg.RawCursor}
        self._engine = create_engine(
            "postgresql+psycopg://",
            connect_args=defaults | given | fixed,
            paramstyle="numeric_dollar",
            use_native_hstore=False,
            pool_pre_ping=True,
            pool_size=2,
            max_overflow=-1,
            hide_parameters=True,
        )

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A read-only transaction, all of which sees the database at one moment."""
        with self._transaction() as connection:
            connection.exec_driver_sql(statement("session.reading"))
            yield Session(connection)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that commits on a clean exit, and that Postgres ends if this process freezes."""
        with self._transaction() as connection:
            connection.exec_driver_sql(statement("session.writing"))
            yield Session(connection)

    @contextmanager
    def maintaining(self) -> Iterator[Session]:
        """Each statement commits by itself, as VACUUM demands."""
        with self._transaction(isolation_level="AUTOCOMMIT") as connection:
            yield Session(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, **options: Any) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection, connection.execution_options(**options).begin():
                yield connection
        except DBAPIError as error:
            assert isinstance(error.orig, psycopg.Error)
            raise self._translate(error.orig) from None
        except psycopg.Error as error:
            raise self._translate(error) from None

    def _translate(self, error: psycopg.Error) -> PosterityError:
        cause = error.diag.message_primary or str(error).strip().partition("\n")[0]
        if isinstance(error, psycopg.errors.DependentObjectsStillExist):
            cause = f"{(error.diag.message_detail or cause).splitlines()[0]}, which has to go, so drop that first"
        cause = " ".join(cause.rpartition("failed: ")[2].removeprefix("FATAL:").split()).rstrip(".")
        if error.sqlstate is not None:
            passing = error.sqlstate.startswith(_PASSING_STATES)
        else:
            passing = isinstance(error, psycopg.OperationalError) and not _LASTING_REFUSAL.search(cause)
        if passing:
            return UnavailableError(f"Postgres at {self.place} is unavailable: {cause}.")
        return StoreError(f"Postgres at {self.place} refused: {cause}.")


def _parse(url: str) -> dict[str, Any]:
    """The settings in a URL or a libpq string. Part of a password with a bare `@` would be shown as a host."""
    url = _SCHEME.sub("postgresql://", url.strip())
    try:
        if "://" not in url.partition("=")[0] or _UNAMBIGUOUS.fullmatch(url):
            settings = conninfo_to_dict(url)
            if re.fullmatch(r"[\d,]*", str(settings.get("port", ""))):
                return settings
    except (psycopg.ProgrammingError, UnicodeError):
        pass
    raise ConfigError(
        "The database URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with only libpq's options "
        "after it, and with any @, / or % in the password written %40, %2F or %25."
    )
