"""Posterity alone, as its input grows in each direction. `--only` takes the names in `CASES`."""

from collections.abc import Iterator, Sequence

from benchmarks.harness.measure import chosen
from benchmarks.harness.results import Row
from benchmarks.scaling import growth, large, overhead

CASES = {
    "keys": growth.keys,
    "metrics": growth.metrics,
    "sizes": growth.sizes,
    "workers": growth.workers,
    "startup": overhead.startup,
    "idle": overhead.idle,
    "large-replay": large.replay,
    "large-window": large.window,
    "takeover": large.takeover,
}


def run(scale: float, only: Sequence[str] = (), repeats: int = 3) -> Iterator[Row]:
    for name in chosen(CASES, only):
        yield from CASES[name](scale, repeats)
