"""What `posterity run` does, once its arguments are parsed."""

import argparse
import resource
from contextlib import ExitStack, suppress
from functools import partial

from posterity.cli.connections import database_url_of, kafka_of
from posterity.config import Config, load_config
from posterity.errors import ConfigError
from posterity.stream.intake_process import IntakeProcess
from posterity.stream.logs import configure_logs


def run(args: argparse.Namespace) -> int:
    config = load_config(args.config)
    _check(config, args)
    with ExitStack() as stack:
        _allow_many_files()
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


def _allow_many_files() -> None:
    """The window holds three open for every few million events."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 1 << 16)), hard))


def _check(config: Config, args: argparse.Namespace) -> None:
    if config.impressions.time is None:
        raise ConfigError(
            'run needs each impression\'s time: set time under [impressions], to "$timestamp" if need be.'
        )
    if not args.checkpoint_every > 0:
        raise ConfigError("--checkpoint-every must be above zero.")
    if not 0 <= (args.metrics_port or 0) < 65536:
        raise ConfigError("--metrics-port must be a port, up to 65535.")
