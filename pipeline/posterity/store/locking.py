"""The lock on a pipeline's row, which every writer holds until it commits."""

import time
from typing import Any

import psycopg
from sqlalchemy import Row
from sqlalchemy.exc import DBAPIError

from posterity.errors import UnavailableError
from posterity.store.errors import NoPipelineError
from posterity.store.session import Session
from posterity.store.statements import statement

FROZEN_SECONDS = 15


def lock_pipeline(session: Session, name: str, patience_seconds: float) -> Row[*tuple[Any, ...]]:
    """Wait for the lock, and return the row.

    Postgres's timeouts end a holder that froze between statements, but not one that froze while sending or receiving.
    Whoever waits ends that one.
    """
    label = f"posterity: {name}"
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            with session.connection.begin_nested():
                rows = session.run(statement("pipeline.lock"), name)
        except DBAPIError as error:
            if isinstance(error.orig, psycopg.errors.UndefinedTable):
                raise NoPipelineError(name) from None
            if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                raise
        else:
            if not rows:
                raise NoPipelineError(name)
            session.run(statement("pipeline.label_holder"), label)
            return rows[0]
        session.run(statement("pipeline.forget_activity"))
        session.run(statement("pipeline.end_frozen_holder"), label, FROZEN_SECONDS)
        if time.monotonic() > deadline:
            raise UnavailableError(f'Another process has been writing "{name}" to Postgres for a long time.')
