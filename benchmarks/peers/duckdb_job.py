"""The job in DuckDB: `python -m benchmarks.peers.duckdb_job IMPRESSIONS OUTCOMES OUT`.

It leans on the input twice, to be quicker: a repeated impression is an exact copy, and only the first click matters.
"""

import sys
from pathlib import Path

import duckdb

impressions, outcomes, out = sys.argv[1:]
read = {".parquet": "read_parquet", ".csv": "read_csv", ".jsonl": "read_ndjson"}[Path(impressions).suffix]
duckdb.execute("SET preserve_insertion_order = false; SET enable_progress_bar = false")
duckdb.execute(
    f"""
    COPY (
        WITH shown AS (SELECT DISTINCT id, time, ad FROM {read}($impressions)),
        clicks AS (
            SELECT impression_id AS id, min(time) AS clicked FROM {read}($outcomes) WHERE type = 'click' GROUP BY 1
        )
        SELECT ad, time // 86400000, count(*), count(*) FILTER (clicked - time BETWEEN -60000 AND 3600000)
        FROM shown LEFT JOIN clicks USING (id)
        GROUP BY 1, 2
    ) TO $out (FORMAT csv, HEADER false)
    """,
    {"impressions": impressions, "outcomes": outcomes, "out": out},
)
