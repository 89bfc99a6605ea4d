"""The text of a starter config."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from posterity.errors import InputError
from posterity.events.starter.metrics import propose_metrics
from posterity.events.starter.sample import Sample
from posterity.events.starter.sources import propose_sources
from posterity.events.starter.table import Table, identifier, one_line


def propose_config(name: str, samples: list[Sample], file_settings: Mapping[str, Any]) -> str:
    impressions, outcomes, strays = propose_sources(samples)
    metrics = propose_metrics(impressions, outcomes)
    if not metrics:
        fields = ", ".join(impressions.sample.objects.names[:40])
        why = "no id that is unique and that the other events name" if strays else "no outcomes"
        raise InputError(
            f'Nothing in the sample can be measured: "{impressions.name}" has no yes/no field or number, and {why}. '
            f"Its fields are {one_line(fields)}."
        )
    top = Table(())
    top.set("name", identifier(name).lower(), "names the internal topics, and the Postgres schema of the reports")
    is_yearly = impressions.time is not None and impressions.time.time_formats == ["%Y"]
    top.set("bucket", "1y" if is_yearly else "1d", "the finest period that reports can select")
    top.set("timezone", "UTC", "for buckets, and for times written without a zone")
    sources = [impressions.table(timed=True), *(outcome.table(impressions.has_time) for outcome in outcomes)]
    for source, (setting, value) in product(sources, file_settings.items()):
        if value is not None:
            source.set(setting, value)
    notes = ["# Proposed from a sample: check each guess. posterity preview shows how events are read."]
    notes += [
        f'# "{one_line(kind.name)}" is left out: none of its fields names an impression\'s id.' for kind in strays
    ]
    return "\n\n".join(map(str, ["\n".join(notes), top, *sources, *metrics])) + "\n"
