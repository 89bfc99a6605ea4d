"""The job in Polars' streaming engine: `python -m benchmarks.peers.polars_job IMPRESSIONS OUTCOMES OUT`.

It leans on the input twice, to be quicker: a repeated impression is an exact copy, and only the first click matters.
"""

import sys
from pathlib import Path

import polars as pl

impressions, outcomes, out = sys.argv[1:]
scan = {".parquet": pl.scan_parquet, ".csv": pl.scan_csv, ".jsonl": pl.scan_ndjson}[Path(impressions).suffix]
shown = scan(impressions).select("id", "time", "ad").unique()
clicked = scan(outcomes).filter(type="click").group_by(id="impression_id").agg(clicked=pl.col("time").min())
(
    shown.join(clicked, on="id", how="left")
    .group_by("ad", day=pl.col("time") // 86_400_000)
    .agg(n=pl.len(), clicks=(pl.col("clicked") - pl.col("time")).is_between(-60_000, 3_600_000).sum())
    .sink_csv(out, include_header=False, engine="streaming")
)
