"""The entry point. A command's module is imported only once its arguments are parsed, so that `--help` is quick."""

import argparse
import contextlib
import importlib
import os
import sys
import traceback
from collections.abc import Sequence
from typing import NoReturn

from posterity.cli.arguments.shared import DEFAULT_CONFIG
from posterity.cli.tuning import tune
from posterity.errors import PosterityError

COMMANDS = {
    "init": "write a starter config from sample events",
    "preview": "show how the first records are read, and why any are rejected",
    "simulate": "make realistic traffic with known true rates",
    "publish": "send files to Kafka",
    "run": "fold Kafka topics into Postgres; start more workers to scale",
    "replay": "fold files or topics into a ledger file or Postgres",
    "verify": "replay, and list the cells in which the stored ledger differs",
    "status": "show the digest, the tallies, lag and snapshot age",
    "records": "list rejected, skipped and late records, with their reasons",
    "report": "show a metric's posteriors",
    "compare": "rank keys by the probability of being best, with expected loss and lift",
    "choose": "pick among candidates by Thompson sampling",
    "fit": "fit a metric's prior across its keys (empirical Bayes)",
    "evidence": "weigh priors and hypotheses by Bayes factors",
    "combine": "estimate a rate for a combination of fields (naive Bayes)",
    "backtest": "score predictions of each bucket from the earlier ones",
    "serve": "start the HTTP API and the dashboard",
    "migrate": "bring the database up to date",
    "retire": "delete a pipeline's tables and internal topics",
}


def start() -> NoReturn:
    """The process ends without tearing down the interpreter, which is slow and would wait for a stuck thread."""
    tune("".join(sys.argv[1:2]))
    try:
        status = main()
    except Exception:
        traceback.print_exc()
        status = 70
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Its module's `run(args)` may return an exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in COMMANDS:
        overview = _overview()
        overview.parse_args(words[:1])
        overview.print_help()
        return 2
    try:
        args = _parser(words[0]).parse_intermixed_args(words[1:])
        status = importlib.import_module(f"posterity.cli.{words[0]}").run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        return 141
    except (PosterityError, OSError) as error:
        print(f"posterity: {error}", file=sys.stderr)
        return 2
    except UnicodeEncodeError as error:
        print(f"posterity: {error.object[:200]!a} is not {error.encoding} text.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def _parser(command: str) -> argparse.ArgumentParser:
    arguments = importlib.import_module(f"posterity.cli.arguments.{command}")
    parser = argparse.ArgumentParser(f"posterity {command}", description=arguments.__doc__)
    parser.add_argument("-c", "--config", default=DEFAULT_CONFIG, metavar="FILE", help="default: %(default)s")
    arguments.configure(parser)
    return parser


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        "posterity",
        description="Exact Bayesian updating of impression and outcome streams.",
        epilog="posterity COMMAND --help describes each command.",
    )
    parser.add_argument("--version", action="version", version=version("posterity"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
