"""More keys, metrics, events and workers: each by a replay of Parquet files and live, with the digests compared."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness.job import EIGHT_METRICS, ONE_METRIC, Job, replay_words
from benchmarks.harness.measure import Usage, measure, median_usage
from benchmarks.harness.results import Row
from benchmarks.harness.servers import Servers, servers
from devkit import DevkitError
from devkit.commands import PROGRAM
from devkit.processes import Scratch
from posterity.store.files import read_ledger

EVENTS = 5_000_000


def keys(scale: float, repeats: int) -> Iterator[Row]:
    for count in (1000, 1_000_000):
        yield from _both_ways(Job.scaled(scale, EVENTS, keys=count), {f"{count:,} keys": ONE_METRIC}, repeats)


def metrics(scale: float, repeats: int) -> Iterator[Row]:
    configs = {"one metric": ONE_METRIC, "eight metrics": EIGHT_METRICS}
    yield from _both_ways(Job.scaled(scale, EVENTS, orders=True), configs, repeats)


def sizes(scale: float, repeats: int) -> Iterator[Row]:
    """Up to 10 million. The cases in `large` go on to 100 million."""
    for job in dict.fromkeys(Job.scaled(scale, size) for size in (1000, 100_000, 1_000_000, 10_000_000)):
        yield from _both_ways(job, {f"{job.size:,} events": ONE_METRIC}, repeats)


def workers(scale: float, repeats: int) -> Iterator[Row]:
    yield from _both_ways(Job.scaled(scale, 2 * EVENTS), {"workers": ONE_METRIC}, repeats, crews=(1, 2))


def replayed(job: Job, config: Path, repeats: int) -> tuple[Usage, str]:
    """What a replay takes, and its digest."""
    with Scratch("replay") as folder:
        command = [*PROGRAM, *replay_words(job.files("parquet")[0], folder / "ledger", config)]
        return median_usage(measure(command) for _ in range(repeats)), read_ledger(folder / "ledger").digest


def _both_ways(job: Job, configs: dict[str, Path], repeats: int, crews: Sequence[int] = (1,)) -> Iterator[Row]:
    with servers() as running:
        events = running.publish(job)
        for case, config in configs.items():
            usage, digest = replayed(job, config, repeats)
            yield from usage.rows(case, "replay", events)
            for crew in crews:
                usage = median_usage(_drained(running, config, events, crew, digest) for _ in range(repeats))
                yield from usage.rows(case, "live" if crew == 1 else f"live, {crew} workers", events)
    job.discard("parquet")


def _drained(running: Servers, config: Path, events: int, crew: int, digest: str) -> Usage:
    with running.pipeline(config) as pipeline:
        usage = pipeline.drain(events, crew)
        if pipeline.ledger().digest != digest:
            raise DevkitError("The live digest differs from the replay's.")
    return usage
