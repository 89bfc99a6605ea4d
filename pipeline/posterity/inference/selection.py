"""The cells that a report's options ask for."""

from collections.abc import Iterable
from itertools import product
from math import prod
from typing import NamedTuple

import msgspec
import numpy as np
import polars as pl

from posterity.config.base import SECOND_US
from posterity.errors import ConfigError
from posterity.inference.basis import Basis, basis_of
from posterity.inference.clock import bucket_around, spans
from posterity.inference.grouping import roll_up
from posterity.inference.options import Options, parse_prior
from posterity.inference.starts import ages_of_cells
from posterity.ledger.ledger import Ledger
from posterity.ledger.moments import parse_time, show_time
from posterity.ledger.shapes import CLOCK

_MOST_ASKED = 100_000


class Selection(NamedTuple):
    cells: pl.DataFrame
    basis: Basis


def select(ledger: Ledger, metric: str, options: Options, basis: Basis | None = None) -> Selection:
    """Filtered and rolled up. The basis is the whole metric's, so a key has one prior however it is asked about.

    A `basis` of this ledger saves working it out again, unless the options call for another.
    """
    config, settings = ledger.config, ledger.config.metric(metric)
    check_fields(ledger, metric, "where", options.where)
    check_fields(ledger, metric, "by", options.by or [])
    since_us = None if options.since is None else parse_time(config, options.since, "since")
    until_us = None if options.until is None else parse_time(config, options.until, "until")
    if since_us is not None and until_us is not None and since_us >= until_us:
        raise ConfigError(f"since must come before until, which is left out: {options.since} to {options.until}.")
    if basis is None or options.prior is not None or until_us is not None:
        basis = basis_of(ledger, metric, None if options.prior is None else parse_prior(options.prior), until_us)

    cells = ledger.tables[metric]
    if since_us is not None:
        cells = cells.filter(pl.col("bucket") >= _boundary(ledger, since_us, "since"))
    if until_us is not None:
        cells = cells.filter(pl.col("bucket") < _boundary(ledger, until_us, "until"))
    for name, values in options.wanted.items():
        cells = cells.filter(cells[name].is_in(pl.Series(values, dtype=pl.String).implode(), nulls_equal=True))
    if options.settled:
        cells, basis = _settled(ledger, metric, cells, basis), msgspec.structs.replace(basis, open_us=None)
    if options.by is not None and options.by != list(settings.keys):
        cells = roll_up(cells, options.by)
    return Selection(cells, basis)


def asked_keys(names: list[str], options: Options) -> pl.DataFrame | None:
    """The keys that `where` spells out in full, which get a row even if they were never seen."""
    wanted = {name: set(values) for name, values in options.wanted.items()}
    if not set(names) <= wanted.keys() or prod(len(wanted[name]) for name in names) > _MOST_ASKED:
        return None
    if not names:
        return pl.DataFrame(height=1)
    keys = pl.DataFrame(list(product(*(wanted[name] for name in names))), dict.fromkeys(names, pl.String), orient="row")
    return keys.sort(pl.all(), nulls_last=True)


def check_fields(ledger: Ledger, metric: str, option: str, fields: Iterable[str]) -> None:
    known, fields = list(ledger.config.metric(metric).keys), list(fields)
    if strays := [field for field in fields if field not in known]:
        keys = f"its keys are {', '.join(known)}" if known else "it has one overall key"
        raise ConfigError(f'{option} names "{strays[0]}", which is not a key field of {metric}; {keys}.')
    if len(set(fields)) < len(fields):
        raise ConfigError(f"{option} names a field twice.")


def _boundary(ledger: Ledger, time_us: int, option: str) -> int:
    """The edge between buckets that divides the impressions as a time does."""
    config = ledger.config
    start_us, end_us = bucket_around(config, time_us)
    slots = spans(config, ledger.tables[CLOCK].filter(bucket=start_us, outcome=0))
    if time_us == start_us or (slots["first_us"] >= time_us).all():
        return start_us
    if (slots["last_us"] < time_us).all():
        return end_us
    raise ConfigError(
        f"{option} falls among the impressions of one {config.bucket} bucket, which cannot be split: "
        f"use {show_time(config, start_us)} or {show_time(config, end_us)}."
    )


def _settled(ledger: Ledger, metric: str, cells: pl.DataFrame, basis: Basis) -> pl.DataFrame:
    """The cells in which no trial can be pending.

    None of m trials lies more than sqrt(m - 1) standard deviations from their mean (Samuelson's inequality), nor later
    than the bucket's last impression allows.
    """
    if basis.open_us is None or basis.now_us is None:
        return cells
    config, is_open = ledger.config, pl.col("bucket") >= basis.open_us
    own_us, *parents_us = (link.window_us for link in config.chain(metric))
    clock = ledger.tables[CLOCK].filter(is_open, outcome=0)
    lasts = spans(config, clock).group_by(clock["bucket"]).agg(pl.col("last_us").max())
    closed = lasts.filter(pl.col("last_us") + sum(parents_us) + own_us <= basis.now_us)["bucket"].to_numpy()
    recent = cells.filter(is_open)
    ages = ages_of_cells(config, metric, recent, basis.now_us)
    youngest_s = ages.mean - ages.sd * np.sqrt(ages.n - 1)
    settled = np.isin(ages.bucket, closed) | (youngest_s + 1e-3 >= own_us / SECOND_US)
    return pl.concat([cells.filter(~is_open), recent.filter(settled)])
