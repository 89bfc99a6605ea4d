"""Bring the database up to date, and put the config's priors in force.

Without a config, only the tables and functions that all pipelines share are made or upgraded.
"""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from posterity.cli.connections import add_database_options, database_url_of
from posterity.config import load_config
from posterity.store.connection import Server
from posterity.store.database import Database
from posterity.store.migrating import REVISION, migrate


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--rebuild", action="store_true", help="derive totals and posteriors from the cells again")
    add_database_options(parser)


def run(args: Namespace) -> None:
    wants_config = args.rebuild or args.config != "posterity.toml" or Path(args.config).exists()
    config, url = load_config(args.config) if wants_config else None, database_url_of(args)
    with closing(Server(url)) as server, server.writing() as session:
        found = migrate(session)
    print(f"The database is {'already' if found == REVISION else 'now'} at revision {REVISION}.")
    if config is not None:
        with Database(url, config) as database:
            database.prepare()
            if args.rebuild:
                database.rebuild()
            else:
                database.refresh()
        print(f'The schema "{config.name}" is up to date with {args.config}.')
