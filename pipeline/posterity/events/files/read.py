"""Decoding a topic's files, a few parts at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple, TypeVar

from posterity.events.batch import Batch
from posterity.events.checks import FieldCheck, refuse_blanks, refuse_doubtful_times
from posterity.events.decode import Decoder
from posterity.events.files.formats import parts_of
from posterity.events.files.part import Part, Request
from posterity.events.files.paths import File, find_files
from posterity.events.records import Decoded
from posterity.ledger.layout import Layout

Item = TypeVar("Item")
Result = TypeVar("Result")
_THREADS = min(8, os.cpu_count() or 1)


class FileBatch(NamedTuple):
    origin: str
    """The file's name."""
    first_row: int
    """The number in the file, from 1, of the record whose `row` is 0."""
    decoded: Decoded
    bytes_done: int
    bytes_total: int
    """Of all the files. 0 where it is unknown, as for a pipe."""


def read_files(layout: Layout, topic: str, paths: Iterable[str | os.PathLike[str]]) -> Iterator[FileBatch]:
    """Decode files, folders and globs. InputError may come at any point, even after the last batch."""
    for file_batch, _ in checked_batches(Decoder(layout, topic), find_files(paths), every_column=False):
        yield file_batch


def checked_batches(decoder: Decoder, files: list[File], every_column: bool) -> Iterator[tuple[FileBatch, Batch]]:
    request = Request.of(decoder, every_column)
    total, optional = sum(file.size for file in files), decoder.optional_fields

    def parts() -> Iterator[tuple[File, int, Part]]:
        before = 0
        for file in files:
            yield from ((file, before, part) for part in parts_of(file, request))
            before += file.size

    def decode(placed: tuple[File, int, Part]) -> tuple[FileBatch, Batch, dict[str, bool]]:
        file, before, part = placed
        batch = part.load()
        decoded, filled = decoder.decode(batch)
        refuse_blanks(decoder.layout, decoded.events, file.name, part.first_row)
        refuse_doubtful_times(decoder.layout, decoded.events, file.name)
        return FileBatch(file.name, part.first_row, decoded, before + part.done, total), batch, filled

    overall = FieldCheck(files[0].name if len(files) == 1 else f'The topic "{decoder.topic}", in all its files,')
    check = FieldCheck("")
    for file_batch, batch, filled in _mapped(decode, parts()):
        if file_batch.origin != check.subject:
            check.finish(optional)
            check = FieldCheck(file_batch.origin)
        check.add(batch, filled)
        overall.add(batch, filled)
        yield file_batch, batch
    check.finish(optional)
    overall.finish()


def _mapped(work: Callable[[Item], Result], items: Iterator[Item]) -> Iterator[Result]:
    """`map`, in order, with one thread drawing the items and others at work on the next few."""

    def work_on(drawn: "Future[Item | None]") -> Result | None:
        return None if (item := drawn.result()) is None else work(item)

    pending: deque[Future[Result | None]] = deque()
    with closing(items), ThreadPoolExecutor(1) as drawing, ThreadPoolExecutor(_THREADS) as working:  # type: ignore[type-var]
        while True:
            while len(pending) <= _THREADS:
                pending.append(working.submit(work_on, drawing.submit(next, items, None)))
            if (result := pending.popleft().result()) is None:
                return
            yield result
