"""Folding decoded records, from files or frames, into a ledger."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from posterity.config import Config
from posterity.errors import InputError
from posterity.events.decode import Decoder
from posterity.events.files import read_files
from posterity.events.files.paths import find_files
from posterity.events.records import Decoded
from posterity.ledger.layout import Layout
from posterity.ledger.ledger import Ledger, add_tallies
from posterity.replay.gathering import Gathering
from posterity.store.cursor import KEPT_SCHEMA
from posterity.store.keeping import set_aside

Progress = Callable[[float, float | None], None]
_GIVE_UP_AFTER = 1_000_000


class Replayed(NamedTuple):
    ledger: Ledger
    kept: pl.DataFrame
    """Rejected and skipped records, as `KEPT_SCHEMA`."""


class Fold:
    """Collects batches in any order. If most of a topic's records are rejected, the config is wrong, and it fails."""

    def __init__(self, layout: Layout, gathering: Gathering) -> None:
        self._layout, self._gathering = layout, gathering
        self._ignored = 0
        self._read: Counter[str] = Counter()
        self._reasons: dict[str, Counter[str]] = {topic: Counter() for topic in layout.config.topics}
        self._kept = [KEPT_SCHEMA.to_frame()]

    def add(self, topic: str, decoded: Decoded, origin: str, offset: pl.Expr) -> None:
        """`offset` gives each record's place in its origin, from its `row`."""
        self._gathering.add(decoded.events)
        self._ignored += len(decoded.ignored)
        self._read[topic] += decoded.events.height + len(decoded.ignored)
        if decoded.rejected.height or self._layout.values:
            place = {"origin": pl.lit(origin), "offset": offset.cast(pl.Int64)}
            placed = (rows.with_columns(**place) for rows in (decoded.rejected, decoded.events))
            self._kept.append(set_aside(self._layout, *placed))
            self._reasons[topic].update(dict(decoded.rejected["reason"].value_counts().rows()))
        if self._reasons[topic].total() > _GIVE_UP_AFTER:
            self._refuse_if_mostly_rejected(topic)

    def finish(self) -> Replayed:
        for topic in self._reasons:
            self._refuse_if_mostly_rejected(topic)
        ledger = self._gathering.ledger()
        others = {"ignored": self._ignored, "rejected": sum(reasons.total() for reasons in self._reasons.values())}
        return Replayed(replace(ledger, tallies=add_tallies([ledger.tallies, others])), pl.concat(self._kept))

    def _refuse_if_mostly_rejected(self, topic: str) -> None:
        rejected = self._reasons[topic].total()
        if rejected > self._read[topic]:
            ((reason, count),) = self._reasons[topic].most_common(1)
            raise InputError(
                f'{rejected:,} of {rejected + self._read[topic]:,} records for "{topic}" were rejected, '
                f"{count:,} of them for this reason: {reason.rstrip('.')}."
            )


def fold_files(config: Config, paths: Mapping[str, Sequence[str]], on_progress: Progress | None = None) -> Replayed:
    """`paths` has files, folders or globs for each of the config's topics."""
    _check_topics(config, paths)
    layout = Layout(config)
    sizes = {topic: sum(file.size or 0 for file in find_files(paths[topic])) for topic in paths} if on_progress else {}
    with Gathering(layout) as gathering:
        fold, before = Fold(layout, gathering), 0
        for topic, some in paths.items():
            for batch in read_files(layout, topic, some):
                fold.add(topic, batch.decoded, batch.origin, pl.col("row").cast(pl.Int64) + batch.first_row)
                if on_progress:
                    on_progress(before + batch.bytes_done, sum(sizes.values()) or None)
            before += sizes.get(topic, 0)
        return fold.finish()


def replay_files(config: Config, paths: Mapping[str, Sequence[str]]) -> Ledger:
    return fold_files(config, paths).ledger


def replay_frames(config: Config, frames: Mapping[str, pl.DataFrame]) -> Ledger:
    _check_topics(config, frames)
    layout = Layout(config)
    with Gathering(layout) as gathering:
        fold = Fold(layout, gathering)
        for topic, frame in frames.items():
            fold.add(topic, Decoder(layout, topic).frame(frame), topic, pl.col("row"))
        return fold.finish().ledger


def _check_topics(config: Config, given: Mapping[str, object]) -> None:
    """A topic left out would pass for one in which nothing happened."""
    for topic in given:
        if topic not in config.topics:
            raise InputError(f'The config has no topic "{topic}"; its topics are {", ".join(config.topics)}.')
    for topic in config.topics:
        if topic not in given:
            raise InputError(f'Nothing was given for the topic "{topic}": name its events too, or an empty file.')
