"""What a stream must pass over, but a file can stop and ask about."""

import difflib
from collections.abc import Collection, Mapping

import polars as pl

from posterity.config.base import DAY_US, SECOND_US
from posterity.errors import InputError
from posterity.events.batch import Batch
from posterity.events.fields import loosely
from posterity.events.values import fault
from posterity.ledger.layout import Fault, Layout

_NAMES_SHOWN = 40
_DOUBTFUL_TIMES = ((1500, 2200, "years", "%Y"), (36_526, 55_000, "a spreadsheet's day numbers", "excel"))


class FieldCheck:
    """Finds the mapped fields that none of some batches has."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.present: dict[str, bool] = {"$position": True, "$clicked": True}
        self.names: dict[str, None] = {}

    def add(self, batch: Batch, filled: Mapping[str, bool]) -> None:
        unseen = [field for field, found in filled.items() if not found and not self.present.get(field)]
        self.present |= {field: field not in unseen for field in filled}
        if unseen:
            self.names |= dict.fromkeys(name for group in batch.groups for name in group.fields.names)
            self.present |= {field: any(group.fields.has(field) for group in batch.groups) for field in unseen}

    def absent(self, excused: Collection[str] = ()) -> list[str]:
        return [field for field, found in self.present.items() if not found and field not in excused]

    def finish(self, excused: Collection[str] = ()) -> None:
        if absent := self.absent(excused):
            raise _absent_field(self.subject, absent[0], list(self.names))


def _absent_field(subject: str, field: str, names: list[str]) -> InputError:
    shown = ", ".join(name[:60] for name in names[:_NAMES_SHOWN])
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    spellings = {loosely(name): name for name in names}
    near = difflib.get_close_matches(loosely(field), spellings, n=1, cutoff=0.75)
    hint = f' (did you mean "{spellings[near[0]]}"?)' if near else ""
    return InputError(f'{subject} has no field "{field}"{hint}; its fields are {shown}{more}.')


def refuse_blanks(layout: Layout, events: pl.DataFrame, origin: str, first_row: int) -> None:
    """A blank count or yes/no may mean zero or unknown, so the metric has to say which."""
    for name, metric in layout.metrics.items():
        for value in layout.families[name].inputs:
            if value.field is None or value.kind not in ("flag", "count") or metric.missing is not None:
                continue
            reading = layout.reading(metric, value)
            blank = pl.col(layout.values[reading]) == fault(Fault.MISSING)
            if reading.source == 0 and name in layout.wheres:
                blank &= pl.col(layout.wheres[name])
            if (row := events.select(pl.col("row").filter(blank).min()).item()) is not None:
                raise InputError(
                    f'"{value.field}" is blank in row {first_row + row} of {origin}, which may mean zero or unknown: '
                    f'under [metrics.{name}], set missing = "zero" or missing = "skip".'
                )


def refuse_doubtful_times(layout: Layout, events: pl.DataFrame, origin: str) -> None:
    """Years and spreadsheet day numbers are valid epoch seconds, which would put everything on 1 January 1970."""
    for number, (kind, source) in enumerate(layout.config.sources.items()):
        if source.time is None or source.time_format is not None:
            continue
        times_us = events["time"].filter(events["source"] == number)
        for low, high, meaning, pattern in _DOUBTFUL_TIMES if times_us.len() and times_us[0] < DAY_US else ():
            if times_us.is_between(low * SECOND_US, high * SECOND_US).all():
                table = "impressions" if number == 0 else f"outcomes.{kind}"
                raise InputError(
                    f'"{source.time}" in {origin} may hold {meaning} or epoch seconds: under [{table}], set '
                    f'time_format = "{pattern}" or time_format = "epoch_s".'
                )
