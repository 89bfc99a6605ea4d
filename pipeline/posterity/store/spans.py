"""Ranges of whole buckets, and the rule that an open bucket is never both saved and streamed."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from posterity.config import Config
from posterity.errors import ConfigError
from posterity.ledger.layout import EARLIEST_US
from posterity.ledger.ledger import Ledger
from posterity.ledger.timing import bucket_end, bucket_of
from posterity.store.state import Span


def spans_to_save(ledger: Ledger, since_us: int | None, until_us: int | None) -> list[Span]:
    """Between two bounds, every bucket. Otherwise only the ledger's own, so that a stray date hides nothing else."""
    config = ledger.config
    if since_us is not None and until_us is not None:
        span = _next_start(config, since_us), _next_start(config, until_us)
        if span[0] >= span[1]:
            raise ConfigError(f"No bucket of {config.bucket} starts at or after --since and before --until.")
        return [span]
    buckets = buckets_of(ledger.between(since_us, until_us)).to_frame("start")
    spans: list[Span] = []
    for start, end in buckets.with_columns(end=bucket_end(config, pl.col("start"))).iter_rows():
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    return spans


def buckets_of(ledger: Ledger) -> pl.Series:
    return pl.concat([cells["bucket"].unique() for cells in ledger.tables.values()]).unique().sort()


def buckets_within(ledger: Ledger, spans: Sequence[Span]) -> pl.Series:
    """Those of a ledger's buckets that lie in the spans, which are in order and do not touch."""
    edges = pl.Series([edge for span in spans for edge in span], dtype=pl.Int64)
    buckets = buckets_of(ledger)
    return buckets.filter(edges.search_sorted(buckets, side="right") % 2 == 1)


def without(ledger: Ledger, buckets: pl.Series) -> Ledger:
    outside = ~pl.col("bucket").is_in(buckets.implode())
    return replace(ledger, tables={name: cells.filter(outside) for name, cells in ledger.tables.items()})


def first_open_us(config: Config, now_us: int) -> int:
    """The first bucket that ended less than the longest window and the lateness ago."""
    if config.horizon_us is None:
        return EARLIEST_US - config.bucket_us
    return int(pl.select(bucket_of(config, pl.lit(now_us - config.horizon_us))).item())


def _next_start(config: Config, time_us: int) -> int:
    return int(pl.select(bucket_end(config, bucket_of(config, pl.lit(time_us - 1, pl.Int64)))).item())
