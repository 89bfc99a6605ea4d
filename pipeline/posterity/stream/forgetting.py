"""When a partition forgets, and the closing line that follows from it.

Running time adds up the gaps between the append times of blocks that have rows, each gap capped, so that an outage or
a quick backfill forgets nothing. It is cut into epochs, and the window forgets an epoch at a time.
"""

from collections.abc import Mapping

import msgspec

from posterity.config import Config
from posterity.config.base import DAY_US

EPOCHS_PER_HORIZON = 8
EPOCHS_KEPT = EPOCHS_PER_HORIZON + 1
RETIRE_AFTER_MS = 7 * DAY_US // 1000
_LONGEST_GAP_MS = 60_000
_CLOSINGS_KEPT = 28


class Epoch(msgspec.Struct):
    """With what it takes to put its rows back into a window."""

    number: int
    offset: int
    """Its first block."""
    marks: dict[str, int]
    """Before that block."""
    closed_us: int | None
    started_ms: int
    newest_us: int | None = None
    """Its newest event, taking none as later than its block."""


class Forgetting(msgspec.Struct):
    epochs: list[Epoch] = msgspec.field(default_factory=lambda: [Epoch(0, 0, {}, None, 0)])
    running_ms: int = 0
    appended_ms: int | None = None
    closings: list[tuple[int, int]] = []
    """Now and then, the running time and the closing line, back to seven days ago."""

    @property
    def epoch(self) -> Epoch:
        return self.epochs[-1]

    @property
    def long_closed_us(self) -> int | None:
        """Where the closing line stood seven days of running time ago."""
        old = self.closings and self.running_ms - self.closings[0][0] >= RETIRE_AFTER_MS
        return self.closings[0][1] if old else None

    def tick(self, horizon_us: int | None, appended_ms: int) -> bool:
        """Run on to a block's append time. Returns whether an epoch should begin with that block."""
        epoch_ms = None if horizon_us is None else -(-horizon_us // (1000 * EPOCHS_PER_HORIZON))
        if self.appended_ms is not None:
            self.running_ms += min(max(0, appended_ms - self.appended_ms), _LONGEST_GAP_MS, epoch_ms or 0)
        self.appended_ms = max(appended_ms, self.appended_ms or 0)
        return epoch_ms is not None and self.running_ms - self.epoch.started_ms >= epoch_ms

    def begin_epoch(self, config: Config, offset: int, marks: Mapping[str, int]) -> None:
        closed_us = self.epoch.closed_us
        if len(self.epochs) == EPOCHS_KEPT and (newest_us := self.epochs.pop(0).newest_us) is not None:
            closed_us = later(closed_us, newest_us + config.skew_us)
        self.epochs.append(Epoch(self.epoch.number + 1, offset, dict(marks), closed_us, self.running_ms))
        if closed_us is not None:
            self._note_closing(closed_us)

    def saw(self, newest_us: int, appended_ms: int) -> None:
        """A timestamp from the future counts as its block's, and so cannot close honest traffic."""
        self.epoch.newest_us = later(self.epoch.newest_us, min(newest_us, appended_ms * 1000))

    def _note_closing(self, closed_us: int) -> None:
        if not self.closings or self.running_ms - self.closings[-1][0] >= RETIRE_AFTER_MS // _CLOSINGS_KEPT:
            self.closings.append((self.running_ms, closed_us))
        while len(self.closings) > 1 and self.running_ms - self.closings[1][0] >= RETIRE_AFTER_MS:
            del self.closings[0]


def later(first_us: int | None, second_us: int | None) -> int | None:
    """The later of two times, where None is before any."""
    return max((time_us for time_us in (first_us, second_us) if time_us is not None), default=None)
