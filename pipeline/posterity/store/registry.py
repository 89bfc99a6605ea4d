"""A pipeline's life in the database: its first tables, changes to how it is read, and its end."""

import msgspec

from posterity.config import Config
from posterity.ledger.shapes import CLOCK, DELAYS
from posterity.store.errors import StoreError
from posterity.store.locking import lock_pipeline
from posterity.store.migrating import is_ready
from posterity.store.session import Session
from posterity.store.state import check_fingerprint
from posterity.store.statements import quoted, statement

REPORT_SUFFIXES = ("", "$history", "$posterior", "$keys")
"""What a metric's name is followed by in the names of the objects that are derived from its cells."""
_TABLE_SUFFIXES = ("$streamed", "$saved", "$cells")
_PIPELINE_VIEWS = ("pipeline$health", "pipeline$records", "pipeline$priors")


def config_text(config: Config) -> str:
    return msgspec.json.encode(config).decode()


def registered_text(session: Session, config: Config) -> str | None:
    """The stored config, if there is one. Refuses one whose counts this config cannot add to."""
    rows = session.run(statement("setup.registered"), config.name) if is_ready(session) else ()
    if not rows:
        return None
    check_fingerprint(config, rows[0].fingerprint)
    if (stored := len(session.run(statement("pipeline.cursors"), config.name))) != config.partitions:
        raise StoreError(
            f'The pipeline "{config.name}" began with partitions = {stored}, and ids cannot move between partitions: '
            "put that back, or give the config a new name, backfill that, and retire the old one."
        )
    return str(rows[0].config)


def retire(session: Session, name: str) -> bool:
    """Drop all that is the pipeline's and nothing of the user's. Returns whether there was such a pipeline."""
    if not (is_ready(session) and session.run(statement("setup.registered"), name)):
        return False
    metrics = list(msgspec.json.decode(lock_pipeline(session, name, 600).config)["metrics"])
    labels = [metric + suffix for metric in metrics for suffix in REPORT_SUFFIXES]
    labels += [table + suffix for table in (*metrics, CLOCK, DELAYS) for suffix in _TABLE_SUFFIXES]
    drop_objects(session, name, [*labels, *_PIPELINE_VIEWS])
    session.run(statement("setup.unregister"), name)
    if not session.value(statement("setup.schema_in_use"), name):
        session.run(statement("setup.drop", kind="SCHEMA IF EXISTS", names=quoted(name)))
    return True


def drop_objects(session: Session, schema: str, labels: list[str]) -> None:
    """Without CASCADE: a view of the user's that depends on one of them stops this, and is named."""
    for kind, names in session.run(statement("setup.own_objects"), schema, labels):
        session.run(statement("setup.drop", kind=kind, names=names))
