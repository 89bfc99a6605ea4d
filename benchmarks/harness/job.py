"""The job that every subject does: deduplicate impressions, join clicks within an hour, count per ad and day."""

import shutil
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import polars as pl

from devkit import CACHE, DevkitError
from posterity.config.base import DAY_US, SECOND_US
from posterity.events.simulation.files import EventFile
from posterity.events.simulation.scenario import Scenario
from posterity.events.simulation.traffic import Batch, Traffic
from posterity.events.simulation.world import World
from posterity.ledger.ledger import Ledger

EVENTS = 20_000_000
ONE_METRIC = Path(__file__).with_name("one-metric.toml")
EIGHT_METRICS = Path(__file__).with_name("eight-metrics.toml")
TOPICS = Batch._fields

_START_US = 1_767_225_600 * SECOND_US
_EVENTS_AN_IMPRESSION = 1.03 * 1.01
_ANSWER = pl.Schema({"ad": pl.String, "day": pl.Int64, "n": pl.Int64, "clicks": pl.Int64})


@dataclass(frozen=True)
class Job:
    """About `size` events over two days: Zipf keys, 1% repeated, 3% clicked, a few too late. Times are epoch ms."""

    size: int
    keys: int = 100_000
    orders: bool = False
    seed: int = 0

    @classmethod
    def scaled(cls, scale: float, size: int = EVENTS, *, keys: int = 100_000, orders: bool = False) -> "Job":
        return cls(max(1000, round(size * scale)), keys, orders)

    def batches(self) -> Iterator[Batch]:
        scenario = Scenario(
            seed=self.seed, ads=self.keys, click_delay_us=600 * SECOND_US, purchase_rate=self.orders / 10
        )
        count = round(self.size / _EVENTS_AN_IMPRESSION)
        for batch in Traffic(World(scenario), _START_US, 2 * DAY_US / count, epoch=True).history(count):
            yield batch if self.orders else batch._replace(outcomes=batch.outcomes.drop("order_id", "amount"))

    def files(self, format: str) -> tuple[list[Path], int]:
        """A file per topic, and the number of events in them. They are made once, and kept in `.cache/`."""
        folder = CACHE / "benchmarks" / "data" / "-".join(map(str, [*astuple(self), format]))
        paths, count = [folder / f"{topic}.{format}" for topic in TOPICS], folder / "count"
        if not count.exists():
            folder.mkdir(parents=True, exist_ok=True)
            count.write_text(str(self._write(paths)))
        return paths, int(count.read_text())

    def discard(self, format: str) -> None:
        shutil.rmtree(self.files(format)[0][0].parent)

    def _write(self, paths: list[Path]) -> int:
        count = 0
        with EventFile(paths[0]) as impressions, EventFile(paths[1]) as outcomes:
            for batch in self.batches():
                impressions.write(batch.impressions)
                outcomes.write(batch.outcomes)
                count += sum(map(len, batch))
        return count


def replay_words(paths: list[Path], out: Path | str, config: Path = ONE_METRIC) -> list[object]:
    return ["replay", "-c", config, "--out", out, *map("{}={}".format, TOPICS, paths)]


def answer_in_ledger(ledger: Ledger) -> pl.DataFrame:
    cells = ledger.tables["ctr"].select("ad", day=pl.col("bucket") // DAY_US, n="n", clicks="successes")
    return cells.cast(_ANSWER).sort("ad", "day")


def answer_in_file(path: Path) -> pl.DataFrame:
    """A peer may write several partial counts for one ad and day."""
    return pl.read_csv(path, has_header=False, schema=_ANSWER).group_by("ad", "day").sum().sort("ad", "day")


def check(subject: str, answer: pl.DataFrame, expected: pl.DataFrame) -> None:
    if expected.is_empty() or not answer.equals(expected):
        wrong = expected.join(answer, on=expected.columns, how="anti")
        raise DevkitError(f"The answer of {subject} differs from a replay's. It lacks these cells:\n{wrong}")
