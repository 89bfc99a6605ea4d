"""Decoding a topic's files, a few parts at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import groupby
from typing import NamedTuple, TypeVar

from posterity.errors import InputError
from posterity.events.batch import Batch
from posterity.events.checks import FieldCheck, refuse_blanks, refuse_doubtful_times
from posterity.events.decode import Decoder
from posterity.events.files.formats import parts_of
from posterity.events.files.part import Part, Request
from posterity.events.files.paths import File, find_files
from posterity.events.records import Decoded
from posterity.ledger.layout import Layout
from posterity.ledger.tally import THREADS

Item = TypeVar("Item")
Result = TypeVar("Result")


class FileBatch(NamedTuple):
    origin: str
    """The file's name."""
    first_row: int
    """The number in the file, from 1, of the record whose `row` is 0."""
    decoded: Decoded
    bytes_done: int
    bytes_total: int
    """Of all the files. 0 where it is unknown, as for a pipe."""


_Read = tuple[FileBatch, Batch, dict[str, bool]]


def read_files(layout: Layout, topic: str, paths: Iterable[str | os.PathLike[str]]) -> Iterator[FileBatch]:
    """Decode files, folders and globs. InputError may come at any point, even after the last batch."""
    for file_batch, _ in checked_batches(Decoder(layout, topic), find_files(paths), every_column=False):
        yield file_batch


def checked_batches(decoder: Decoder, files: list[File], every_column: bool) -> Iterator[tuple[FileBatch, Batch]]:
    request = Request.of(decoder, every_column)
    total = sum(file.size for file in files)

    def parts() -> Iterator[tuple[File, int, Part]]:
        before = 0
        for file in files:
            yield from ((file, before, part) for part in parts_of(file, request))
            before += file.size

    def decode(placed: tuple[File, int, Part]) -> _Read:
        file, before, part = placed
        batch = part.load()
        decoded, filled = decoder.decode(batch)
        return FileBatch(file.name, part.first_row, decoded, before + part.done, total), batch, filled

    overall = FieldCheck(files[0].name if len(files) == 1 else f'The topic "{decoder.topic}", in all its files,')
    for origin, results in groupby(_mapped(decode, parts()), key=lambda result: result[0].origin):
        yield from _checked(decoder, results, FieldCheck(origin), overall)
    overall.finish()


def _checked(
    decoder: Decoder, results: Iterator[_Read], check: FieldCheck, overall: FieldCheck
) -> Iterator[tuple[FileBatch, Batch]]:
    """One file's batches. Each is held until the next is read, so that a small file is checked before any is used."""
    held: list[tuple[FileBatch, Batch]] = []
    doubt, optional = None, decoder.optional_fields
    for read, batch, filled in results:
        yield from held
        held = [(read, batch)]
        check.add(batch, filled)
        overall.add(batch, filled)
        if all(group.fields.has_schema for group in batch.groups):
            check.finish(optional)
        try:
            refuse_blanks(decoder.layout, read.decoded.events, read.origin, read.first_row)
            refuse_doubtful_times(decoder.layout, read.decoded.events, read.origin)
        except InputError as error:
            doubt = doubt or error
        if doubt and not check.absent(optional):  # A blank may yet prove to be a field that the file lacks.
            raise doubt
    check.finish(optional)
    yield from held


def _mapped(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """`map`, in order, with one thread drawing the items and others at work on the next few."""

    def work_on(drawn: "Future[Item | None]") -> Result | None:
        return None if (item := drawn.result()) is None else work(item)

    pending: deque[Future[Result | None]] = deque()
    with closing(items), ThreadPoolExecutor(1) as drawing, ThreadPoolExecutor(THREADS) as working:  # type: ignore[type-var]
        while True:
            while len(pending) <= THREADS:
                pending.append(working.submit(work_on, drawing.submit(next, items, None)))
            if (result := pending.popleft().result()) is None:
                return
            yield result
