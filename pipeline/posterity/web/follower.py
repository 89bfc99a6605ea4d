"""Keeping memory up to date with the source, off the event loop.

One thread reads what changed and refreshes the chooser. Another works out the intervals of the leaderboards, which
takes longer, at its own pace. Each publishes a finished value by one assignment, so a request sees a whole snapshot.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from posterity.errors import PosterityError
from posterity.inference.beliefs import beliefs
from posterity.inference.decisions import Chooser
from posterity.web.lane import give_way
from posterity.web.reading import Reading
from posterity.web.snapshot import Snapshot, advanced, changed
from posterity.web.sources import Source, Update

POLL_SECONDS = 0.25
_log = logging.getLogger(__name__)


class Choosing(NamedTuple):
    snapshot: Snapshot
    chooser: Chooser


class Follower:
    """Building one reads the source once, and fails if that does. Afterwards a failure only sets `problem`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._problems: dict[Callable[[], None], str | None] = dict.fromkeys([self.follow, self.rank])
        self._lock = threading.Lock()
        self._unranked: list[Update] = []
        asked = time.monotonic()
        update = source.since(None)
        assert update is not None
        self._position: Any = update.position
        self.choosing = _choosing(None, advanced(None, update, asked), update)
        self.reading = Reading.of(self.choosing.snapshot)

    @property
    def problem(self) -> str | None:
        return next(filter(None, self._problems.values()), None)

    def follow(self) -> None:
        """Bring `choosing` up to date."""
        asked, old = time.monotonic(), self.choosing
        update = self.source.since(self._position)
        if update is None:
            old.snapshot.confirmed = asked
            return
        self._position = None  # Should this fail halfway, the next call starts afresh.
        choosing = _choosing(old, advanced(old.snapshot, update, asked), update)
        with self._lock:
            self.choosing = choosing
            self._unranked = [update] if update.complete else [*self._unranked, update]
        self._position = update.position

    def rank(self) -> None:
        """Bring `reading` up to `choosing`."""
        with self._lock:
            snapshot, updates = self.choosing.snapshot, self._unranked
        if updates:
            self.reading = self.reading.advanced(snapshot, updates)
            with self._lock:
                self._unranked = [update for update in self._unranked if not any(update is done for done in updates)]

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        threads = [threading.Thread(target=self._repeat, args=(step, stop), daemon=True) for step in self._problems]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join(timeout=5)  # A frozen database must not keep the server from stopping.

    def _repeat(self, step: Callable[[], None], stop: threading.Event) -> None:
        """Rests for twice as long as each step took, which leaves most of the processor to requests."""
        give_way()
        while not stop.is_set():
            started, before, problem = time.monotonic(), self._problems[step], None
            try:
                step()
            except (PosterityError, OSError) as error:
                problem = str(error)
            except Exception:
                problem = "The ledger could not be brought up to date; the server's log has the cause."
                if not before:
                    _log.exception(problem)
            self._problems[step] = problem
            if bool(problem) != bool(before):
                _log.warning(f"Answering from an old snapshot. {problem}" if problem else "Up to date again.")
            stop.wait(1 if problem else max(POLL_SECONDS, 2 * (time.monotonic() - started)))


def _choosing(old: Choosing | None, snapshot: Snapshot, update: Update) -> Choosing:
    config = snapshot.ledger.config
    chooser = Chooser(config) if old is None or update.complete else old.chooser
    for metric, basis in snapshot.bases.items():
        some = old and changed(old.snapshot, snapshot, [update], metric)
        if some is None:
            found = beliefs(config, metric, snapshot.ledger.tables[metric], basis, comparing=True)
            chooser = chooser.loaded(metric, found, basis, snapshot.id)
        elif some.keys.height or (old and basis != old.snapshot.bases[metric]):
            found = beliefs(config, metric, some.cells, basis, comparing=True)
            chooser = chooser.updated(metric, found, snapshot.id, basis)
    return Choosing(snapshot, chooser.renamed(snapshot.id))
