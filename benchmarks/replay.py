"""The job from files, beside DuckDB and Polars. `--only` takes parquet, csv, jsonl, duckdb, polars and posterity."""

import sys
from collections.abc import Iterator, Sequence

from benchmarks.harness.job import Job, answer_in_file, answer_in_ledger, check, replay_words
from benchmarks.harness.measure import Usage, chosen, measure, median_usage
from benchmarks.harness.results import Row
from devkit import ROOT
from devkit.commands import PROGRAM
from devkit.processes import Scratch
from posterity.store.files import read_ledger

FORMATS = {"parquet": "Parquet", "csv": "CSV", "jsonl": "JSON Lines"}
SUBJECTS = {"posterity": "posterity", "duckdb": "DuckDB", "polars": "Polars"}


def run(scale: float, only: Sequence[str] = (), repeats: int = 3) -> Iterator[Row]:
    """The subjects take turns, so that a noisy spell hits all alike. The files are in the page cache."""
    for format in chosen(FORMATS, only):
        paths, events = Job.scaled(scale).files(format)
        runs: dict[str, list[Usage]] = {subject: [] for subject in ["posterity", *chosen(SUBJECTS, only)]}
        for _ in range(repeats):
            with Scratch("replay") as folder:
                runs["posterity"].append(measure([*PROGRAM, *replay_words(paths, folder / "ledger")]))
                expected = answer_in_ledger(read_ledger(folder / "ledger"))
                for peer in list(runs)[1:]:
                    command = [sys.executable, "-m", f"benchmarks.peers.{peer}_job", *paths, folder / peer]
                    runs[peer].append(measure(command, cwd=ROOT))
                    check(peer, answer_in_file(folder / peer), expected)
        for subject, usages in runs.items():
            yield from median_usage(usages).rows(FORMATS[format], SUBJECTS[subject], events)
