"""What `posterity migrate` does, once its arguments are parsed."""

from argparse import Namespace
from contextlib import closing
from pathlib import Path

from posterity.cli.arguments.shared import DEFAULT_CONFIG
from posterity.cli.connections import database_url_of
from posterity.config import load_config
from posterity.store.connection import Server
from posterity.store.database import Database
from posterity.store.migrating import REVISION, migrate


def run(args: Namespace) -> None:
    wants_config = args.rebuild or args.config != DEFAULT_CONFIG or Path(args.config).exists()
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
