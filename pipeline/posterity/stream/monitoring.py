"""Prometheus metrics, liveness and readiness."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from posterity.errors import ConfigError, UnavailableError
from posterity.ledger.ledger import RECORD_TALLIES
from posterity.stream.folding import Folding
from posterity.stream.snapshotting import Snapshotting

_STALE_S = 90


class Monitor(Collector):
    def __init__(
        self, folding: Folding, snapshotting: Snapshotting, lag: Callable[[], Awaitable[Mapping[str, int]]]
    ) -> None:
        self._folding, self._snapshotting, self._ask_lag = folding, snapshotting, lag
        self._lag: Mapping[str, int] = {}
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[None]:
        app = web.Application()
        app.add_routes(
            [web.get("/metrics", self._metrics), web.get("/healthz", self._alive), web.get("/readyz", self._ready)]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise ConfigError(f"Metrics cannot be served on {host}:{port}: {error.strerror}.") from None
            yield
        finally:
            await runner.cleanup()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """Tallies are gauges: they follow their partition from worker to worker, and `unmatched` also falls."""
        records = _gauge("records", "Events by how they ended.", "partition", "tally")
        remarks = _gauge("remarks", "Unmatched, conflicting, outside and skipped.", "partition", "tally")
        window = _gauge("window_events", "Events remembered.", "partition")
        for number, partition in self._folding.partitions.items():
            cursor = partition.cursor
            for name, count in (dict.fromkeys(RECORD_TALLIES, 0) | cursor.tallies).items():
                (records if name in RECORD_TALLIES else remarks).add_metric([str(number), name], count)
            window.add_metric([str(number)], cursor.window_events)
        lag = _gauge("lag_records", "Offsets of a source topic that are not yet in Postgres.", "topic")
        for topic, count in self._lag.items():
            lag.add_metric([topic], count)
        age = _gauge("snapshot_age_seconds", "Since Postgres was last up to date with this worker.")
        age.add_metric([], self._snapshot_age_s())
        owned = _gauge("partitions", "Partitions that this worker has recovered.")
        owned.add_metric([], len(self._folding.partitions))
        yield from (records, remarks, window, lag, age, owned)

    async def _metrics(self, request: web.Request) -> web.Response:
        try:
            self._lag = await self._ask_lag()
        except (UnavailableError, TimeoutError):
            self._lag = {}
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _alive(self, request: web.Request) -> web.Response:
        """An outage is no reason to restart a worker, and one that cannot go on exits by itself."""
        return web.Response(text="alive\n")

    async def _ready(self, request: web.Request) -> web.Response:
        if not self._folding.ready:
            return web.Response(status=503, text="recovering its partitions\n")
        if self._snapshot_age_s() > _STALE_S:
            return web.Response(status=503, text="cannot write to Postgres\n")
        return web.Response(text="ready\n")

    def _snapshot_age_s(self) -> float:
        return time.monotonic() - self._snapshotting.succeeded_at


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"posterity_{name}", meaning, labels=labels)
