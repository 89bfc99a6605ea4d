"""Fold the Kafka topics into Postgres. Start more workers, here or elsewhere, to share the load."""

import argparse
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from posterity.cli.connections import add_database_options, add_kafka_options, database_url_of, kafka_of
from posterity.config import Config, load_config
from posterity.errors import ConfigError
from posterity.stream.intake_process import IntakeProcess
from posterity.stream.logs import FORMATS, configure_logs


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--drain", action="store_true", help="exit once all that the topics now hold is in Postgres")
    add("--state", type=Path, default=Path(".posterity"), metavar="DIR", help="scratch disk; default: .posterity")
    add("--accept-loss", action="store_true", help="go on past events that retention or a recreated topic has lost")
    add("--checkpoint-every", type=float, default=60, metavar="SECONDS", help="default: 60")
    add("--metrics-port", type=int, metavar="N", help="serve /metrics, /healthz and /readyz")
    add("--metrics-host", default="127.0.0.1", metavar="HOST", help="default: 127.0.0.1")
    add("--log-format", choices=FORMATS, default="text", help="default: text")
    add_database_options(parser)
    add_kafka_options(parser)


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    _check(config, args)
    with ExitStack() as stack:
        intake = IntakeProcess()
        stack.callback(intake.close)
        import asyncio

        from posterity.cli.output import progress
        from posterity.store.database import Database
        from posterity.stream.worker import Options, run_worker

        options = Options(
            state=args.state.absolute(),
            drain=args.drain,
            accept_loss=args.accept_loss,
            checkpoint_every_s=args.checkpoint_every,
            metrics_address=None if args.metrics_port is None else (args.metrics_host, args.metrics_port),
            log_format=args.log_format,
            on_progress=stack.enter_context(progress("Draining")) if args.drain else lambda done, total: None,
        )
        configure_logs(args.log_format)
        database = Database(database_url_of(args), config)
        # Not asyncio.run, which would wait for Faust's tasks and for a thread that an outage is holding.
        drained = asyncio.new_event_loop().run_until_complete(
            run_worker(config, partial(kafka_of, args), database, intake, options)
        )
        if drained:
            from posterity.cli.tallies import show_tallies

            show_tallies(database.state().tallies)
    return int(args.drain and not drained)


def _check(config: Config, args: argparse.Namespace) -> None:
    if config.impressions.time is None:
        raise ConfigError(
            'run needs each impression\'s time: set time under [impressions], to "$timestamp" if need be.'
        )
    if not args.checkpoint_every > 0:
        raise ConfigError("--checkpoint-every must be above zero.")
    if not 0 <= (args.metrics_port or 0) < 65536:
        raise ConfigError("--metrics-port must be a port, up to 65535.")
