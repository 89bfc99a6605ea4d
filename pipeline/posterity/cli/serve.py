"""What `posterity serve` does, once its arguments are parsed."""

import logging
import os
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from posterity.cli.connections import database_url_of
from posterity.cli.reading import open_ledger
from posterity.config import load_config
from posterity.errors import ConfigError
from posterity.web.lane import give_way
from posterity.web.sources import DatabaseSource, FileSource, Source


def run(args: Namespace) -> None:
    from posterity.web.follower import Follower
    from posterity.web.guard import Guard
    from posterity.web.server import serve

    if not 0 <= args.port <= 65535:
        raise ConfigError(f"--port must be from 0 to 65535, not {args.port}.")
    guard = Guard(args.host, os.environ.get("POSTERITY_TOKEN", "").strip() or None)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with ExitStack() as stack:
        # Polars starts its threads on first use, and they inherit the niceness of the thread that does so.
        with ThreadPoolExecutor(initializer=give_way) as background:
            follower = background.submit(lambda: Follower(_source(args, stack))).result()
        name = follower.reading.snapshot.ledger.config.name
        serve(follower, guard, args.host, args.port, lambda url: print(f"Serving {name} at {url}", flush=True))


def _source(args: Namespace, stack: ExitStack) -> Source:
    if args.ledger is not None:
        return FileSource(Path(args.ledger), lambda: open_ledger(args))
    from posterity.store.database import Database

    config = load_config(args.config)
    return DatabaseSource(stack.enter_context(Database(database_url_of(args), config)))
