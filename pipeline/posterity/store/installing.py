"""Making a pipeline's schema, and making it follow a config that reads the same counts differently."""

import polars as pl

from posterity.config import Config
from posterity.inference.estimates import estimate
from posterity.ledger.ledger import Ledger
from posterity.store.errors import StoreError
from posterity.store.migrating import migrate
from posterity.store.posteriors import Posteriors
from posterity.store.registry import REPORT_SUFFIXES, config_text, drop_objects, registered_text
from posterity.store.roll_up import create_roll_up
from posterity.store.session import Session
from posterity.store.statements import literal, quoted, statement
from posterity.store.views import create_metric_views, create_pipeline_views
from posterity.store.writer import Writer

_NAME_BYTES = 63


def install(session: Session, config: Config) -> None:
    """Safe while others do the same: the first does the work, and the rest find it done."""
    migrate(session)
    if registered_text(session, config) is None:
        _register(session, config)
    else:
        _reconfigure(Writer(session, config), config)


def _register(session: Session, config: Config) -> None:
    _check_key_names(config)
    if session.value(statement("setup.schema_exists"), config.name):
        raise StoreError(
            f'The database already has a schema "{config.name}" that is not this pipeline\'s: choose another name.'
        )
    session.run(statement("setup.create_schema", schema=quoted(config.name)))
    session.run(statement("setup.register"), config.name, config.fingerprint, config_text(config), config.partitions)
    writer = Writer(session, config)
    for table in writer.tables.values():
        table.create(session, literal(config.name))
    create_pipeline_views(session, config)
    for metric in config.metrics:
        posteriors = writer.blank_posteriors(metric)
        _expose(posteriors, [])
        posteriors.store()


def _reconfigure(writer: Writer, config: Config) -> None:
    session, before, writer.config = writer.session, writer.config, config
    session.run(statement("setup.reconfigure"), config.name, config_text(config))
    for metric, settings in config.metrics.items():
        if settings != before.metrics[metric]:
            posteriors = writer.blank_posteriors(metric)
            columns = session.run(statement("setup.columns"), quoted(config.name, metric))
            _expose(posteriors, [column for (column,) in columns])
            posteriors.rebuild()
            posteriors.store()


def _expose(posteriors: Posteriors, present_columns: list[str]) -> None:
    """Relations stay, with their grants and the views built on them, unless the report's columns have changed."""
    session, config, metric = posteriors.session, posteriors.config, posteriors.name
    report = estimate(config, metric, Ledger.of(config).tables[metric], posteriors.basis).schema
    if posteriors.metric.family in ("binomial", "categorical"):
        report["n"] = pl.Int128()  # It is a sum of fields, which one wild record can take past 64 bits.
    if list(report) != present_columns:
        drop_objects(session, config.name, [metric + suffix for suffix in REPORT_SUFFIXES])
        posteriors.keys.create(session, report)
    create_metric_views(session, config, posteriors.keys, metric, report)
    create_roll_up(session, config, metric, posteriors.keys.cells, report)


def _check_key_names(config: Config) -> None:
    for name, metric in config.metrics.items():
        for key in metric.keys:
            if not 0 < len(key.encode()) <= _NAME_BYTES or "\0" in key:
                raise StoreError(
                    f'In metrics.{name}: "{key}" cannot name a Postgres column, which takes 1 to {_NAME_BYTES} bytes, '
                    f'so give that key another name, as in by = {{ short = "{key}" }}.'
                )
