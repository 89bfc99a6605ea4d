"""Proposing which records are impressions, which are outcomes, and how they join."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from posterity.events.starter.sample import KEY_WORDS, Field, Sample
from posterity.events.starter.table import Table, identifier
from posterity.events.times import read_times

_SHOWN = re.compile(r"impress|view|show|expos|display|serv|sent|assign|visit|lead", re.IGNORECASE)
_UNDOING = re.compile(r"refund|return|cancel|chargeback", re.IGNORECASE)
_MOST_KINDS = 12


@dataclass(eq=False)
class Proposal:
    """One kind of event."""

    name: str
    sample: Sample
    where: dict[str, str] = field(default_factory=dict)
    clicked: str | None = None
    link: Field | None = None
    """The field that names an outcome's impression."""
    cancels: str | None = None

    @cached_property
    def time(self) -> Field | None:
        times = [
            field
            for field in self.sample.fields
            if field.time_formats and field.text.null_count() * 10 < field.text.len()
        ]
        return max(times, key=lambda field: field.is_called("time(?:stamp)?|ts"), default=None)

    @property
    def has_time(self) -> bool:
        return self.time is not None and len(self.time.time_formats) == 1

    @cached_property
    def unique(self) -> list[Field]:
        """The fields that could be its id. An ad's or an item's is none, even where the sample has each only once."""
        named = [field for field in self.sample.fields if field.is_id and not any(map(field.is_called, KEY_WORDS))]
        unique = [field for field in named if field.distinct == field.text.len() and field is not self.time]
        return [] if self.sample.is_repetitive else unique

    @cached_property
    def id(self) -> list[Field]:
        return [field for field in self.unique if field is not self.link][:1] or self._slate_id()

    @property
    def times_us(self) -> pl.Series:
        assert self.time is not None
        return read_times(self.time.text, self.time.time_formats[0], "UTC")

    def table(self, timed: bool) -> Table:
        table = Table(("impressions",) if self.link is None else ("outcomes", self.name))
        table.set("topic", self.sample.topic, "a Kafka topic; in a replay, TOPIC=PATH lets files stand for it")
        if self.where:
            table.set("where", self.where)
        if self.sample.unnest is not None:
            table.set("unnest", self.sample.unnest, "each item of this list is an event")
        if self.clicked is not None:
            table.set("clicked", self.clicked, "the items that it names have $clicked true")
            if item := self._item():
                table.set("item", item)
        if self.link is not None:
            table.set("impression", self.link.name, "holds the id of its impression")
        if names := [field.name for field in self.id]:
            table.set("id", names[0] if len(names) == 1 else names, f"unique in {len(self.sample.records):,} sampled")
        elif self.link is None:
            table.suggest("id", "FIELD", "no id was unique in the sample, so a record sent twice counts twice")
        self._add_time(table, timed)
        if self.cancels is not None:
            table.set("cancels", self.cancels, "takes that outcome back")
            table.set("window", "90d", "if it comes within this long of the impression")
        return table

    def _add_time(self, table: Table, timed: bool) -> None:
        if self.time is None:
            table.suggest("time", "FIELD", 'none was found; posterity run needs one, and "$timestamp" is Kafka\'s')
        elif self.has_time and timed:
            table.set("time", self.time.name)
            if pattern := self.time.time_formats[0]:
                table.set("time_format", pattern, "the only reading that fits the sample")
        else:
            table.suggest("time", self.time.name, "needs a time_format" if timed else "needs a time on the impressions")
            for pattern in filter(None, self.time.time_formats):
                table.suggest("time_format", pattern, "fits the sample")

    def _slate_id(self) -> list[Field]:
        positions = [field for field in self.sample.fields if field.name == "$position"]
        for outer in self.sample.fields if positions and self.link is None else ():
            pairs = pl.DataFrame({"outer": outer.text, "position": positions[0].text})
            if outer.is_id and not outer.text.has_nulls() and pairs.is_unique().all():
                return [outer, *positions]
        return []

    def _item(self) -> str | None:
        inner = [field for field in self.sample.fields if field.name.startswith(f"{self.sample.unnest}.")]
        return max(inner, key=lambda field: field.is_id or field.is_called("sku")).name if inner else None


def propose_sources(samples: list[Sample]) -> tuple[Proposal, list[Proposal], list[Proposal]]:
    """The impressions, the outcomes that join them, and the kinds of event that do not."""
    kinds = [kind for sample in samples for kind in _kinds(sample, len(samples) > 1)]
    impressions = max(kinds, key=lambda kind: (bool(_SHOWN.search(kind.name)), len(kind.sample.records)))
    others = [kind for kind in kinds if kind is not impressions]
    if impressions.sample.unnest is None or impressions.unique:
        _link(impressions, others)
    outcomes = [kind for kind in others if kind.link is not None]
    taken = {"impression"}
    for outcome in outcomes:
        outcome.name = identifier(outcome.name, taken)
        taken.add(outcome.name)
    for outcome in (outcome for outcome in outcomes if _UNDOING.search(outcome.name) and outcome.id):
        alike = [other for other in outcomes if other.id and other.id[0].name == outcome.id[0].name]
        outcome.cancels = next((other.name for other in alike if not _UNDOING.search(other.name)), None)
    return impressions, outcomes, [kind for kind in others if kind.link is None]


def _kinds(sample: Sample, has_company: bool) -> list[Proposal]:
    """A topic is split by a field such as `type`, unless that seems only to describe its impressions."""
    sample, clicked = _unnested(sample)
    for kind in sample.fields:
        is_named = re.fullmatch(r"(?i)(?:.*\.)?(?:event[ _-]?)?(?:type|kind|action|event|(?<=[t _-])name)", kind.name)
        if not is_named or kind.distinct > _MOST_KINDS or kind.numbers is not None:
            continue
        values = kind.values.unique(maintain_order=True).to_list()
        if any(map(_SHOWN.search, values)) or (has_company and not _SHOWN.search(sample.topic)):
            return [Proposal(value, sample.having(kind, value), {kind.name: value}) for value in values]
    return [Proposal(sample.topic, sample, clicked=clicked)]


def _unnested(sample: Sample) -> tuple[Sample, str | None]:
    """A slate, with the list of the items clicked; or an envelope, whose items have the times."""
    lists = sample.lists
    clicked = next((name for name in lists if "click" in name.lower()), None)
    shown = max((name for name in lists if name != clicked), key=lists.__getitem__, default=None)
    if shown is None:
        return sample, None
    items = sample.unnested(shown)
    inner = [field for field in items.fields if field.name.startswith(f"{shown}.")]
    is_wanted = clicked is not None or any(field.time_formats or field.is_called("click(?:ed)?") for field in inner)
    return (items, clicked) if is_wanted else (sample, None)


def _link(impressions: Proposal, others: list[Proposal]) -> None:
    """Take as the impressions' id whichever unique field the other events name most."""

    def affinity(own: Field, other: Field) -> float:
        if other.text.null_count() * 10 > other.text.len():
            return 0
        is_named = other.is_called("impression") + (other.name == own.name) / 2
        shared = int(other.values.is_in(own.values.implode()).sum()) / other.values.len() if other.is_id else 0
        return is_named + shared

    def best(own: Field, kind: Proposal) -> tuple[float, Field | None]:
        score, found = max(
            ((affinity(own, field), field) for field in kind.sample.fields), key=lambda pair: pair[0], default=(0, None)
        )
        return (score, found) if score >= 0.1 else (0, None)

    if impressions.unique:
        own = max(impressions.unique, key=lambda own: sum(best(own, kind)[0] for kind in others))
        impressions.id = [own]
        for kind in others:
            kind.link = best(own, kind)[1]
