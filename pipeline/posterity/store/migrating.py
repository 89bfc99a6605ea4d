"""Whether the `posterity` schema is the one that this version expects, and bringing it there."""

from posterity.store.errors import StoreError
from posterity.store.session import Session
from posterity.store.statements import statement

REVISION = "0001"
"""The newest under migrations/versions. Revisions are numbered, so that they compare as text."""


def revision_of(session: Session) -> str | None:
    """None for a database that Posterity has never touched."""
    if not session.value(statement("setup.is_migrated")):
        return None
    return str(session.value(statement("setup.revision")))


def is_ready(session: Session) -> bool:
    """False for an untouched database, and an error for one of another version."""
    revision = revision_of(session)
    if revision is not None and revision < REVISION:
        raise StoreError("The database was set up by an older version of Posterity: run posterity migrate.")
    _refuse_newer(revision)
    return revision is not None


def migrate(session: Session) -> str | None:
    """Apply whatever migrations are missing, one process at a time. Returns the revision found."""
    session.run(statement("setup.lock"))
    revision = revision_of(session)
    _refuse_newer(revision)
    if revision is None:
        _refuse_unfit(session)
        if not session.value(statement("setup.schema_exists"), "posterity"):
            session.run(statement("setup.create_schema", schema="posterity"))
    if revision != REVISION:
        _upgrade(session)
    return revision


def _refuse_newer(revision: str | None) -> None:
    if revision is not None and revision > REVISION:
        raise StoreError(f"The database is at revision {revision}, newer than this Posterity's {REVISION}: upgrade it.")


def _refuse_unfit(session: Session) -> None:
    ((version, encoding),) = session.run(statement("setup.server"))
    if version < 140_000:
        raise StoreError(f"Posterity needs Postgres 14 or later, and this is {version // 10_000}.")
    if encoding != "UTF8":
        raise StoreError(f"Keys can be any text, so the database's encoding must be UTF8, not {encoding}.")
    if session.value(statement("setup.schema_in_use"), "posterity"):
        raise StoreError('The schema "posterity" holds things that Posterity did not make: use another database.')


def _upgrade(session: Session) -> None:
    from alembic import command
    from alembic.config import Config

    settings = Config(attributes={"connection": session.connection})
    settings.set_main_option("script_location", "posterity_migrations:")
    command.upgrade(settings, REVISION)
