"""Streams simulated traffic through a real Kafka into a real Postgres, and checks the result by a shuffled replay."""

import argparse
import json
import random
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import psycopg

from devkit import ROOT, DevkitError
from devkit.commands import Posterity
from devkit.kafka import Kafka
from devkit.ports import HOST, free_port
from devkit.postgres import Postgres
from devkit.processes import Scratch, answers, exit_on_sigterm
from posterity.cli.output import print_frame
from posterity.store.files import read_ledger

TOPICS = ("impressions", "outcomes")
QUERY = "SELECT ad, placement, n, mean, low, high FROM ads.ctr ORDER BY low DESC"
LIVE_RATE = 2000


def main() -> None:
    parser = argparse.ArgumentParser("python -m devkit.demo", description=__doc__)
    parser.add_argument("--impressions", type=int, default=1_000_000, metavar="N", help="default: 1000000")
    parser.add_argument("--dashboard", action="store_true", help="go on with live traffic and the dashboard")
    parser.add_argument("--port", type=int, help="of the dashboard; default: a free one")
    args = parser.parse_args()
    with ExitStack() as stack:
        heading("1. Starting Kafka and Postgres")
        postgres, kafka = stack.enter_context(Postgres()), stack.enter_context(Kafka())
        folder = stack.enter_context(Scratch("demo"))
        shutil.copy(ROOT / "examples" / "ads" / "posterity.toml", folder)
        posterity = stack.enter_context(Posterity(folder, brokers=kafka.brokers, database_url=postgres.url))
        live_digest = stream(posterity, args.impressions, recent=args.dashboard)
        show_posteriors(postgres.url, folder / "truth.csv")
        compare_with_replay(posterity, live_digest)
        if args.dashboard:
            keep_running(posterity, args.port or free_port())


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def stream(posterity: Posterity, impressions: int, recent: bool) -> str:
    """Returns the digest of what is in Postgres."""
    heading("2. Sending a week of simulated traffic to Kafka, with duplicates, delays and early clicks")
    start = ["--start", (datetime.now(UTC) - timedelta(days=7)).isoformat()] if recent else []
    posterity("simulate", "-n", impressions, "--kafka", "--out", ".", "--truth", "truth.csv", *start)
    heading("3. Folding it into Postgres: posterity run --drain")
    started = time.monotonic()
    posterity("run", "--drain")
    seconds = time.monotonic() - started
    status = json.loads(posterity("status", "--format", "json").stdout)
    accepted, duplicates = status["records"]["accepted"], status["records"]["duplicate"]
    print(f"{accepted:,} events accepted and {duplicates:,} duplicates dropped, in {seconds:.1f} s with start-up.")
    return str(status["digest"])


def show_posteriors(url: str, truth_file: Path) -> None:
    heading(f"4. Click rates from SQL, beside the true ones: {QUERY}")
    with psycopg.connect(url) as connection:
        cursor = connection.execute(QUERY)
        rows = pl.DataFrame(cursor.fetchall(), [column.name for column in cursor.description or ()], orient="row")
    truth = pl.read_csv(truth_file).select("ad", "placement", truth="ctr")
    rows = rows.join(truth, on=["ad", "placement"], maintain_order="left")
    print_frame(rows.head(8))
    covered = rows.select(pl.col("truth").is_between("low", "high").sum()).item()
    print(f"The 95% interval holds the true rate for {covered} of the {len(rows)} keys.")


def compare_with_replay(posterity: Posterity, live_digest: str) -> None:
    heading("5. Replaying the same events from files, shuffled")
    for topic in TOPICS:
        path = posterity.folder / f"{topic}.jsonl"
        lines = path.read_bytes().splitlines(keepends=True)
        random.shuffle(lines)
        path.write_bytes(b"".join(lines))
    posterity("replay", *(f"{topic}={topic}.jsonl" for topic in TOPICS), "--out", "ledger.parquet")
    replay_digest = read_ledger(posterity.folder / "ledger.parquet").digest
    print(f"live    {live_digest}\nreplay  {replay_digest}")
    if live_digest != replay_digest:
        raise DevkitError("The digests differ.")
    print("The digests are equal.")


def keep_running(posterity: Posterity, port: int) -> None:
    heading(f"6. Starting a worker, {LIVE_RATE:,} impressions a second, and the dashboard")
    server = posterity.start("serve", "--port", port)
    processes = [server, posterity.start("run"), posterity.start("simulate", "--kafka", "--rate", LIVE_RATE)]
    server.wait_until(lambda: answers(f"http://{HOST}:{port}/healthz"), "the dashboard")
    print(f"For your own commands, in {posterity.folder}:")
    for variable in ("POSTERITY_BROKERS", "POSTERITY_DATABASE_URL"):
        print(f"  export {variable}={posterity.env[variable]}")
    print(f"The dashboard is at http://{HOST}:{port}/ until Ctrl-C, which stops and deletes everything.", flush=True)
    with suppress(KeyboardInterrupt):
        while all(process.running for process in processes):
            time.sleep(1)
        ended = next(process for process in processes if not process.running)
        raise DevkitError(f"A process ended. Its log ends:\n{ended.output[-3000:]}")


if __name__ == "__main__":
    exit_on_sigterm()
    try:
        main()
    except DevkitError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
