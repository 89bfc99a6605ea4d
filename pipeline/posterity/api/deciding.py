"""Comparing keys and choosing among them."""

from typing import Any

import polars as pl

from posterity.api.reading import options_of
from posterity.inference import decisions
from posterity.ledger.ledger import Ledger


def compare(ledger: Ledger, metric: str, **options: Any) -> pl.DataFrame:
    """Keys, best first. Beside a report's options it takes keys, baseline, groups, within, better, limit."""
    request = decisions.CompareRequest(**_take(options, decisions.CompareRequest.__struct_fields__))
    return decisions.compare(ledger, metric, request, options_of(options)).frame


def choose(
    ledger: Ledger, metric: str | list[str], candidates: list[Any] | None = None, **options: Any
) -> decisions.Choice:
    """One pick by Thompson sampling. For many, build `Chooser.of(ledger)` once."""
    request = decisions.ChooseRequest(metric, candidates, **_take(options, decisions.ChooseRequest.__struct_fields__))
    return decisions.Chooser.of(ledger, options_of(options)).choose(request)


def _take(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    taken = {name: options.pop(name) for name in names if name in options}
    return {
        name: [value] if name in ("groups", "within") and isinstance(value, str) else value
        for name, value in taken.items()
    }
