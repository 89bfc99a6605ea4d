"""A snapshot with its reports."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Self

import msgspec

from posterity.inference.options import Options
from posterity.web.board import Board
from posterity.web.snapshot import Snapshot, changed
from posterity.web.sources import Update

_KEPT_VARIANTS = 4


class Reading:
    """Each metric's plain report is at hand. The last few with other options are kept, for paging through."""

    def __init__(self, snapshot: Snapshot, boards: Mapping[str, Board]) -> None:
        self.snapshot = snapshot
        self.boards = boards
        self._variant = lru_cache(_KEPT_VARIANTS)(
            lambda metric, options: Board.of(snapshot, metric, msgspec.json.decode(options, type=Options))
        )

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        return cls(snapshot, {metric: Board.of(snapshot, metric, Options()) for metric in snapshot.bases})

    def advanced(self, snapshot: Snapshot, updates: Sequence[Update]) -> "Reading":
        """The reading of the snapshot to which `updates` led from this one."""
        boards = {}
        for metric in snapshot.bases:
            if some := changed(self.snapshot, snapshot, updates, metric):
                boards[metric] = self.boards[metric].patched(snapshot, metric, some)
            else:
                boards[metric] = Board.of(snapshot, metric, Options())
        return Reading(snapshot, boards)

    def board(self, metric: str, options: Options) -> Board:
        return self.boards[metric] if options == Options() else self._variant(metric, msgspec.json.encode(options))
