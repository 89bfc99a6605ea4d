"""What `posterity records` does, once its arguments are parsed."""

import base64
from argparse import Namespace

import polars as pl

from posterity.cli.connections import database_url_of
from posterity.cli.output import note, print_frame
from posterity.config import load_config
from posterity.errors import ConfigError
from posterity.store.files import read_kept

_SHOWN_CHARACTERS = 100


def run(args: Namespace) -> None:
    if not 0 <= args.limit < 2**63:
        raise ConfigError(f"--limit must be a number of records, or 0 for all, not {args.limit}.")
    counts, records = _from_file(args) if args.ledger else _from_database(args)
    if args.counts:
        print_frame(counts, args.format)
        return
    records = _as_text(records)
    if args.format == "table":
        content = pl.col("content")
        is_long = content.str.len_chars() > _SHOWN_CHARACTERS
        shortened = pl.when(is_long).then(content.str.head(_SHOWN_CHARACTERS) + "...").otherwise(content)
        records = records.select("kind", "reason", "origin", pl.col("offset").cast(pl.String), shortened)
    print_frame(records, args.format)
    if (total := counts["records"].sum()) > records.height:
        note(f"These are the newest {records.height:,} of {total:,}: --limit 0 lists all, and --counts sums them up.")


def _from_database(args: Namespace) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The counts by reason, and the records to list."""
    from posterity.store.database import Database

    config = load_config(args.config)
    with Database(database_url_of(args), config) as database:
        records = database.kept(args.kind, args.reason, 0 if args.counts else args.limit or None)
        counts = database.kept_counts(args.kind, args.reason)
    return counts, records.with_columns(pl.col("kept_at").dt.to_string("%FT%T%.3fZ"))


def _from_file(args: Namespace) -> tuple[pl.DataFrame, pl.DataFrame]:
    records = read_kept(args.ledger)
    if args.kind is not None:
        records = records.filter(kind=args.kind)
    if args.reason is not None:
        records = records.filter(pl.col("reason").str.contains(args.reason, literal=True))
    counts = records.group_by("kind", "reason").len("records").sort(-pl.col("records").cast(pl.Int64), "kind", "reason")
    return counts, records.reverse().head(args.limit or records.height)


def _as_text(records: pl.DataFrame) -> pl.DataFrame:
    """`content` as it is where that is UTF-8, and otherwise in Base64, with an `encoding` that says which."""
    texts = pl.DataFrame(
        [_encoded(content) for content in records["content"]],
        {"content": pl.String, "encoding": pl.String},
        orient="row",
    )
    return records.with_columns(*texts)


def _encoded(content: bytes | None) -> tuple[str | None, str | None]:
    try:
        return (None, None) if content is None else (content.decode(), "utf-8")
    except UnicodeDecodeError as error:
        return base64.b64encode(error.object).decode(), "base64"
