"""Which stored posteriors a newer basis has left stale, and how far the sweep that renews them has come."""

import msgspec

from posterity.store.identity import LOWEST

_REST_RATIO = 9
"""Between passes the sweep rests this many times as long as it worked."""
_LEAST_REST_US = 1_000_000


class Pass(msgspec.Struct):
    """A walk through the keys in order of id, renewing those from before `version` with a cell from `from_us` on."""

    version: int
    from_us: int
    next_id: str = LOWEST


class Upkeep(msgspec.Struct):
    version: int = 0
    """Counts the changes of basis that left rows stale. Each row names the version under which it was made."""
    stale_from_us: int | None = None
    """Keys with a cell from this bucket on have gone stale since the current pass began."""
    needs_fit: bool = False
    """Cells have changed since the prior was fitted to them."""
    current: Pass | None = None
    worked_us: int = 0
    rest_until_us: int = 0

    @property
    def due_us(self) -> int | None:
        """When the sweep next has work."""
        return self.rest_until_us if self.current or self.needs_fit or self.stale_from_us is not None else None

    def mark_stale(self, from_us: int | None) -> None:
        if from_us is not None:
            self.version += 1
            self.stale_from_us = from_us if self.stale_from_us is None else min(from_us, self.stale_from_us)

    def begin_pass(self) -> None:
        """Start from the first key, taking over whatever an unfinished pass had left to do."""
        bounds = [self.stale_from_us, self.current.from_us if self.current else None]
        from_us = min((bound for bound in bounds if bound is not None), default=None)
        self.current, self.stale_from_us = None if from_us is None else Pass(self.version, from_us), None

    def count_work(self, started_us: int, worked_us: int, *, finished: bool) -> None:
        self.worked_us += worked_us
        if finished:
            self.rest_until_us = started_us + worked_us + max(_LEAST_REST_US, _REST_RATIO * self.worked_us)
            self.current, self.worked_us = None, 0
