"""A request's candidates, resolved to their posteriors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from posterity.errors import ConfigError
from posterity.inference.decisions.indices import Indices
from posterity.inference.decisions.naming import key_columns
from posterity.inference.decisions.requests import MAX_CANDIDATES, ChooseRequest, Key
from posterity.inference.decisions.sampling import Sampler
from posterity.inference.decisions.table import Table
from posterity.ledger.spelling import key_text


class Slate(NamedTuple):
    order: Indices | None
    """For a repeatable choice, the candidates' positions in sorted order, which is then the order of the draws."""
    rows: list[Indices]
    samplers: list[Sampler]
    """One for each metric, as with `rows`."""


def slate_of(tables: Sequence[Table], candidates: list[Key], request: ChooseRequest, repeatable: bool) -> Slate:
    names: Sequence[object] = candidates
    simple = len(tables) == 1 and not request.context and len(tables[0].fields) == len(tables[0].key_fields) == 1
    if simple and (known := tables[0].known_rows(candidates)) is not None:
        rows = [known]
    else:
        columns = key_columns("candidates", candidates, _fields(tables, request), request.context)
        names = list(zip(*columns.values(), strict=True)) or [()] * len(candidates)
        names = [name[0] for name in names] if len(columns) == 1 else names  # type: ignore[index]
        rows = [table.rows(columns, len(candidates)) for table in tables]
    if len(set(names)) < len(names):
        raise ConfigError("candidates names a key twice, which would double its chances.")
    order = np.array(sorted(range(len(names)), key=list(map(repr, names)).__getitem__)) if repeatable else None
    rows = rows if order is None else [each[order] for each in rows]
    return Slate(order, rows, [table.sampler(each) for table, each in zip(tables, rows, strict=True)])


def known_candidates(tables: Sequence[Table], request: ChooseRequest) -> list[Key]:
    """Every key that fits the context, from the metric with the most key fields."""
    table = max(tables, key=lambda table: len(table.key_fields))
    open_fields = [field for field in _fields(tables, request) if field not in request.context]
    if (column := table.family.component_column) in open_fields:
        names = ", ".join(table.family.components)
        raise ConfigError(f"context must say which {column} to choose by, unless candidates do: one of {names}.")
    if not open_fields or not set(open_fields) <= set(table.key_fields):
        raise ConfigError("candidates must be listed, unless context leaves open only the key fields of one metric.")
    keys = table.keys
    for field in request.context.keys() & table.key_fields:
        keys = keys.filter(keys[field].eq_missing(pl.Series([key_text(request.context[field])], dtype=pl.String)))
    if not 1 <= keys.height <= MAX_CANDIDATES:
        raise ConfigError(f"candidates must be listed unless 1 to {MAX_CANDIDATES:,} keys fit, and {keys.height:,} do.")
    keys = keys.select(pl.selectors.by_name(open_fields)).sort(pl.all(), nulls_last=True)
    return keys.to_series().to_list() if len(open_fields) == 1 else list(keys.to_dicts())


def _fields(tables: Sequence[Table], request: ChooseRequest) -> list[str]:
    fields = list(dict.fromkeys(field for table in tables for field in table.fields))
    if strays := [field for field in request.context if field not in fields]:
        raise ConfigError(f'context names "{strays[0]}", which is not among the key fields: {", ".join(fields)}.')
    return fields
