"""What `posterity retire` does, once its arguments are parsed."""

import asyncio
import sys
from argparse import Namespace

from posterity.cli.connections import database_url_of, has_kafka, kafka_of
from posterity.cli.output import note
from posterity.config import load_config
from posterity.errors import InputError
from posterity.store.database import Database
from posterity.stream.internal import delete_internal, names_of


def run(args: Namespace) -> None:
    config = load_config(args.config)
    names = names_of(config)
    with Database(database_url_of(args), config) as database:
        connection = kafka_of(args) if has_kafka(args) else None
        if not args.yes:
            topics = f" and the topics {names.blocks} and {names.changelog}" if connection else ""
            note(f'This deletes, for good, the Postgres schema "{config.name}"{topics}.')
            print("Type the pipeline's name to go on: ", end="", file=sys.stderr, flush=True)
            if sys.stdin.readline().strip() != config.name:
                raise InputError("That is not its name, so nothing was deleted.")
        if connection:
            asyncio.run(delete_internal(connection, config))
        else:
            note("No Kafka is named, so any topics of the pipeline are still there.")
        print(f"retired {config.name}" if database.retire() else f"Postgres had no pipeline {config.name}")
