"""Proposing metrics: for each outcome, and for the values that impressions carry themselves."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from posterity.config.base import duration_us
from posterity.events.starter.sample import KEY_WORDS, Field
from posterity.events.starter.sources import Proposal
from posterity.events.starter.table import Table, identifier
from posterity.ledger.shapes import REPORT_COLUMNS

_WINDOWS = ("1h", "1d", "7d", "30d", "90d", "180d", "365d")
_TRIALS = "impressions|trials|views|visitors|visits|sessions|users|sent|attempts|n|k|ab"
_SUCCESSES = "clicks|conversions|successes|purchases|orders|opens|hits|y|h"
_AMOUNTS = "amount|value|revenue|price|rating|duration|score"
_MOST_OF_A_KIND = 3


def propose_metrics(impressions: Proposal, outcomes: list[Proposal]) -> list[Table]:
    used = {field.name for field in impressions.id if field.name != "$position"} | {*impressions.where}
    fields = [field for field in impressions.sample.fields if field.name not in used and not field.time_formats]
    found = [metric for outcome in outcomes if outcome.cancels is None for metric in _of_outcome(impressions, outcome)]
    found = found or list(_of_own_fields(impressions, fields))
    values = {settings.get(role) for _, settings in found for role in ("value", "trials") if "outcome" not in settings}
    keys = _keys([field for field in fields if field.name not in values])
    tables: dict[str, Table] = {}
    for wished, settings in found:
        name = identifier(wished.lower(), tables)
        table = tables[name] = Table(("metrics", name))
        table.set("family", settings.pop("family"))
        table.set("by", keys[:1], f"a posterior for each; or by {', '.join(keys[1:6])}" if keys[1:] else "")
        for setting, value in settings.items():
            table.set(setting, *(value if isinstance(value, tuple) else (value,)))
    return list(tables.values())


def _of_outcome(impressions: Proposal, outcome: Proposal) -> Iterator[tuple[str, dict[str, Any]]]:
    joined = {"outcome": outcome.name, "window": _window(impressions, outcome)}
    yield f"{outcome.name}_rate", {"family": "bernoulli", **joined}
    for field in outcome.sample.fields:
        if field.numbers is not None and field.is_called(_AMOUNTS):
            yield f"{outcome.name}_{field.name}", {"family": "normal", **joined, "value": field.name}
            return


def _window(impressions: Proposal, outcome: Proposal) -> tuple[str, str]:
    if impressions.has_time and outcome.has_time and outcome.link is not None:
        shown = pl.DataFrame({"id": impressions.id[0].text, "shown": impressions.times_us})
        pairs = pl.DataFrame({"id": outcome.link.text, "time": outcome.times_us}).join(shown, on="id")
        if (delay_us := (pairs["time"] - pairs["shown"]).quantile(0.95)) is not None:
            window = next((window for window in _WINDOWS if duration_us(window) >= delay_us), _WINDOWS[-1])
            return window, "later outcomes do not count; chosen from the delays in the sample"
    return "7d", "later outcomes do not count"


def _of_own_fields(impressions: Proposal, fields: list[Field]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The first of these that there is: a slate's clicks, successes in trials, yes/no fields, numbers, labels."""
    fields = [field for field in fields if not field.is_id and not field.name.startswith(("$", "column ("))]
    fields = [field for field in fields if not field.is_called("rownames|index")]
    counts = [field for field in fields if field.is_count]
    trials = next((field for field in counts if field.is_called(_TRIALS) and not field.is_flag), None)
    successes = [field for field in counts if trials and field is not trials and _never_exceeds(field, trials)]
    flags = [field for field in fields if field.is_flag and (field.distinct > 1 or field.is_called("click(?:ed)?"))]
    numbers = [field for field in fields if field.numbers is not None]
    if impressions.clicked is not None:
        yield "click_rate", {"family": "bernoulli", "value": "$clicked"}
    elif trials is not None and successes:
        best = max(successes, key=lambda field: field.is_called(_SUCCESSES))
        yield (
            f"{best.name}_rate",
            {"family": "binomial", "value": best.name, "trials": trials.name} | _blanks(best, trials),
        )
    elif flags := [field for field in flags if not any(map(field.is_called, KEY_WORDS))]:
        for field in flags[:_MOST_OF_A_KIND]:
            yield f"{field.name}_rate", {"family": "bernoulli", "value": field.name} | _blanks(field)
    elif numbers:
        for field in sorted(numbers, key=lambda field: not field.is_called(_AMOUNTS))[:_MOST_OF_A_KIND]:
            yield field.name, {"family": "normal", "value": field.name}
    elif labels := [field for field in fields if 2 <= field.distinct <= 20]:
        categories = labels[-1].values.unique().sort().to_list()
        yield labels[-1].name, {"family": "categorical", "value": labels[-1].name, "categories": categories}


def _never_exceeds(field: Field, trials: Field) -> bool:
    return field.numbers is not None and trials.numbers is not None and (field.numbers <= trials.numbers).all()


def _blanks(*fields: Field) -> dict[str, Any]:
    has_blanks = any(field.text.has_nulls() for field in fields)
    return (
        {"missing": ("skip", 'CHECK: the sample has blanks; make this "zero" if they mean zero')} if has_blanks else {}
    )


def _keys(fields: list[Field]) -> list[str]:
    """The fields that could be keys, the likeliest first."""

    def rank(field: Field) -> int:
        return next((rank for rank, words in enumerate(KEY_WORDS) if field.is_called(words)), len(KEY_WORDS))

    def is_key(field: Field) -> bool:
        is_label = field.numbers is None or (field.is_count and (field.is_id or field.is_called("position")))
        repeats = field.distinct * 2 <= field.text.len() or field.text.len() <= 100
        is_code = field.is_count and (field.name.isalpha() or field.is_id)
        is_free = field.name not in (*REPORT_COLUMNS, "bucket", "n", "successes", "category")
        return is_free and ((is_label and repeats) or (rank(field) < len(KEY_WORDS) and (is_label or is_code)))

    return [field.name for field in sorted(filter(is_key, fields), key=lambda field: (field.distinct < 2, rank(field)))]
