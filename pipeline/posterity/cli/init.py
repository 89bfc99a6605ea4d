"""What `posterity init` does, once its arguments are parsed."""

import os
import re
import shlex
import tomllib
from argparse import Namespace
from itertools import chain, islice
from pathlib import Path

from posterity.cli.arguments.shared import DEFAULT_CONFIG
from posterity.cli.connections import kafka_of
from posterity.cli.output import note, warn
from posterity.config import parse_config
from posterity.errors import InputError
from posterity.events.batch import json_rows
from posterity.events.files import read_files
from posterity.events.files.paths import find_files, split_word
from posterity.events.starter.propose import propose_config
from posterity.events.starter.sample import SAMPLE_RECORDS, Sample, file_values, message_values, sample_of
from posterity.events.starter.table import identifier
from posterity.ledger.layout import Layout


def run(args: Namespace) -> None:
    if os.path.exists(args.config) and not args.overwrite:
        raise InputError(f"{args.config} exists already: name another file with -c, or pass --overwrite.")
    paths = _paths_by_topic(args.paths)
    samples = [sample_of(topic, file_values(named, args.columns, args.encoding)) for topic, named in paths.items()]
    samples += [_topic_sample(args, topic) for topic in args.topic]
    text = propose_config(args.name, samples or _simulated(), {"columns": args.columns, "encoding": args.encoding})
    layout = Layout(parse_config(tomllib.loads(text)))
    paths = {topic: named for topic, named in paths.items() if topic in layout.config.topics}
    _try_out(layout, paths)
    if args.config == "-":
        print(text, end="")
        return
    Path(args.config).write_text(text, encoding="utf-8")
    words = [f"{topic}={path}" for topic, named in paths.items() for path in named]
    options = [] if args.config == DEFAULT_CONFIG else ["-c", args.config]
    note(f"Wrote {args.config}, with the metrics {', '.join(layout.config.metrics)}. Check its guesses, and then:")
    note(f"  {shlex.join(['posterity', 'preview', *options, *words])}")


def _paths_by_topic(words: list[str]) -> dict[str, list[str]]:
    """A bare path's topic is its name, without the numbers by which the files of one log differ."""
    paths: dict[str, list[str]] = {}
    for topic, path in map(split_word, words):
        names = [part for part in reversed(Path(path).parts) if re.match(r"[^*?\[]*[A-Za-z]", part.partition(".")[0])]
        stem = re.sub(r"[_-]*[0-9*?\[].*", "", names[0].partition(".")[0]) if names else ""
        paths.setdefault(topic or identifier(stem), []).append(path)
    return paths


def _topic_sample(args: Namespace, topic: str) -> Sample:
    from posterity.cli.samples import first_records

    connection = kafka_of(args)
    values = [value for records in first_records(connection, topic, SAMPLE_RECORDS) for value in records.values]
    return sample_of(topic, message_values(values, connection.parser()))


def _simulated() -> list[Sample]:
    from posterity.events.simulation.scenario import Scenario
    from posterity.events.simulation.traffic import Batch, Traffic
    from posterity.events.simulation.world import World

    batches = list(Traffic(World(Scenario()), 1_767_225_600 * 10**6, 10**6).history(100_000))
    topics = zip(Batch._fields, zip(*batches, strict=True), strict=True)
    return [sample_of(topic, chain.from_iterable(map(json_rows, frames))) for topic, frames in topics]


def _try_out(layout: Layout, paths: dict[str, list[str]]) -> None:
    """A file may raise a question that only its owner can answer, and it is better asked now."""
    for topic, named in paths.items():
        if any(file.is_pipe for file in find_files(named)):
            continue
        try:
            list(islice(read_files(layout, topic, named), 1))
        except InputError as error:
            warn(str(error))
