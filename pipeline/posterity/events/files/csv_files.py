"""CSV, TSV and their like. Every cell is read as text, so that no type depends on other rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from posterity.errors import InputError
from posterity.events import limits
from posterity.events.batch import Batch, Group, json_rows, rows_except
from posterity.events.fields import FrameFields, matching, roots_of
from posterity.events.files.csv_blocks import parse_rows, plain_lines
from posterity.events.files.header import Header, find_header, is_comment
from posterity.events.files.numbers import plain_numbers
from posterity.events.files.part import Part, Request
from posterity.events.files.streams import Opened, after_last_line, blocks, utf8_chunks, wrong_encoding
from posterity.events.files.table import Table
from posterity.events.files.totals import may_have_totals, without_totals

_ROW = "\x01row"
_EDGE_BYTES = 2**13


def csv_parts(source: Opened, request: Request) -> Iterator[Part]:
    pieces = blocks(utf8_chunks(source, request.encoding), _after_last_row)
    first = next(pieces, b"")
    if (header := find_header(first, request)) is None:
        return
    reader = _Reader(source, request, header)
    spans = reader.spans(chain([first[header.end :]], pieces))
    if may_have_totals(request):
        spans = map(_Span.of, without_totals((span.read() for span in spans), request, source.file.name))
    for first_row, size, read in spans:
        yield Part(first_row, size, source.done(), partial(_batch, read, header.names))


class _Span(NamedTuple):
    """Some rows, which may not have been parsed yet."""

    first_row: int
    size: int
    read: Callable[[], Table]

    @classmethod
    def of(cls, table: Table) -> "_Span":
        return cls(table.first_row, table.size, lambda: table)


@dataclass(frozen=True)
class _Reader:
    source: Opened
    request: Request
    header: Header

    def spans(self, pieces: Iterator[bytes]) -> Iterator[_Span]:
        """Where each line is a row, parsing is left to whichever thread is free."""
        first_row = self.header.rows + 1
        for block in filter(None, pieces):
            lines = None if self.header.delimiter == " " else plain_lines(block)
            read = partial(self._read, block, first_row, lines)
            span = _Span.of(read()) if lines is None else _Span(first_row, lines, read)
            first_row += span.size
            yield span

    def _read(self, block: bytes, first_row: int, lines: int | None) -> Table:
        valid = block if block.isascii() else block.decode(errors="replace").encode()
        table = self._table(self._regular(valid, first_row) if lines is None else valid, first_row, lines)
        mapped = [column for column in table.frame if column.name in self.request.fields or not self.request.fields]
        if valid != block and any(column.str.contains("\ufffd").any() for column in mapped):
            raise wrong_encoding(self.source.file)
        return plain_numbers(table, self.request, self.header.delimiter, self.source.file.name)

    def _regular(self, block: bytes, first_row: int) -> bytes:
        """The block in the dialect that Arrow reads: it would keep quotes that follow a space, and runs of spaces."""
        delimiter = self.header.delimiter
        has_quotes = b'"' in block
        if has_quotes and block.count(b'"') % 2:
            self._refuse_open_quote(block, first_row)
        if delimiter != " " and not (has_quotes and f'{delimiter} "'.encode() in block):
            return block
        if delimiter == " ":
            block = re.sub(rb"(?m)[ \t]+\r?$", b"", block)
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter).writerows(self._split(block.decode()))
        return written.getvalue().encode()

    def _table(self, block: bytes, first_row: int, lines: int | None) -> Table:
        @cache
        def whole() -> pl.DataFrame:
            return parse_rows(block, self.header, self.header.names, lines)[0]

        def cells(row: int) -> Sequence[str | None]:
            return next(self._split(odd[row])) if row in odd else whole().row(rows.search_sorted(row))

        frame, odd = parse_rows(block, self.header, self.request.wanted(self.header.names), lines)
        size = frame.height + len(odd)
        rows = rows_except(size, list(odd))
        suspects = _holds_no_event(frame)
        frame = frame.with_columns(rows.alias(_ROW))
        if suspects.any():
            frame = frame.filter(~(suspects & _holds_no_event(whole())))
        mended, unread = self._mend(odd, first_row)
        if mended:
            schema = dict.fromkeys(self.header.names, pl.String()) | {_ROW: pl.UInt32()}
            more = pl.DataFrame(mended, schema, orient="row")
            frame = pl.concat([frame, more.select(more[name] for name in frame.columns)]).sort(_ROW)
        edges = (block[:_EDGE_BYTES] + block[-_EDGE_BYTES:]).decode(errors="replace")
        return Table(first_row, size, frame[_ROW], self.request.as_mapped(frame.drop(_ROW)), unread, cells, edges)

    def _mend(self, odd: dict[int, str], first_row: int) -> tuple[list[list[Any]], dict[int, tuple[str, bytes]]]:
        """A row may lack cells after the last mapped one, or have empty ones to spare. Any other is rejected."""
        names = self.header.names
        mapped = [names.index(name) for root in roots_of(self.request.fields) if (name := matching(root, names))]
        mended, unread = [], {}
        for row, text in odd.items():
            if "\n" in text.strip():
                raise self._open_quote(first_row + row)
            cells = next(self._split(text), []) if len(text) <= csv.field_size_limit() else [text]
            if is_comment(text) or not "".join(cells).strip(" \t\x1a"):
                continue
            if len(cells) > max(mapped, default=len(names)) and len(cells) > 1 and not any(cells[len(names) :]):
                mended.append(
                    [cell or None for cell in cells[: len(names)]] + [None] * (len(names) - len(cells)) + [row]
                )
            else:
                fault = f"the row has {'more' if len(cells) > len(names) else 'fewer'} cells than the header"
                unread[row] = limits.TOO_LARGE if len(text) > limits.RECORD_BYTES else fault, text.encode()
        return mended, unread

    def _split(self, text: str) -> Any:
        return csv.reader(io.StringIO(text, newline=""), delimiter=self.header.delimiter, skipinitialspace=True)

    def _refuse_open_quote(self, block: bytes, first_row: int) -> None:
        """A quote that never closes would hide every row after it."""
        count, last = 0, [""]
        try:
            for last in self._split(block.decode() + f"\n{_ROW}"):  # noqa: B007
                count += 1
        except csv.Error:
            raise self._open_quote(first_row + count) from None
        if last != [_ROW]:
            raise self._open_quote(first_row + count - 1)

    def _open_quote(self, row: int) -> InputError:
        return InputError(f"Row {row} of {self.source.file.name} seems to open a quote that it does not close.")


def _holds_no_event(frame: pl.DataFrame) -> pl.Series:
    """Blank rows, and the header again where files were joined end to end."""
    first = frame.to_series()
    if not first.has_nulls() and not (first.str.starts_with(" ") | first.str.ends_with(first.name)).any():
        return pl.repeat(False, frame.height, eager=True)
    cells = [column.fill_null("").str.strip_chars(" \t\ufeff\x1a") for column in frame]
    blank = pl.all_horizontal(cell == "" for cell in cells)
    return pl.select(blank | pl.all_horizontal(cell == cell.name for cell in cells)).to_series()


def _after_last_row(data: bytes) -> int:
    """The last line end that follows an even number of quotes."""
    end = after_last_line(data)
    is_open = b'"' in data and data.count(b'"', 0, end) % 2
    while is_open:
        earlier = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
        is_open, end = (is_open + data.count(b'"', earlier, end)) % 2, earlier
    return end


def _batch(read: Callable[[], Table], names: list[str]) -> Batch:
    table = read()

    def content(rows: Sequence[int]) -> list[bytes]:
        whole = [row for row in rows if row not in table.unread]
        places = table.rows.search_sorted(pl.Series(whole, dtype=pl.UInt32))
        written = iter(json_rows(table.frame[places]) if whole else ())
        return [table.unread[row][1] if row in table.unread else next(written) for row in rows]

    failures = {row: reason for row, (reason, _) in table.unread.items()}
    return Batch([Group(table.rows.alias("row"), FrameFields(table.frame, names))], failures, content)
