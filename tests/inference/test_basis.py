"""What a store relies on: given a basis, a key's bits depend on its own cells alone."""

from dataclasses import replace

import msgspec
import numpy as np
import polars as pl
import pytest

from posterity.inference.basis import EVERY_BUCKET, Basis, basis_from, basis_of, stale_from
from posterity.inference.estimates import estimate, history
from posterity.inference.grouping import roll_up
from posterity.ledger.ledger import Ledger
from tests.inference.logs import DAY, FLAT, awaited, counted, traffic

REVENUE = {"family": "normal", "value": "amount", "per": "impression"}
METRICS = {
    "pooled": {},
    "empirical": {"prior": "empirical"},
    "half_life": {"half_life": "3d"},
    "poisson": {"family": "poisson"},
    "revenue": REVENUE,
    "drift": REVENUE | {"sigma": 0.5, "drift": 0.01},
}


@pytest.fixture(scope="module", params=METRICS)
def ledger(request):
    rng = np.random.default_rng(3)
    spans = np.sort(rng.uniform(0, 14 * DAY, (40, 2)))
    events = traffic(rng, spans, 150, rng.beta(2, 8, 40), lambda size: rng.exponential(DAY, size))
    return awaited(*events, window="3d", **METRICS[request.param])


def rows_of(ledger, cells=None, basis=None):
    return estimate(ledger.config, "m", ledger.tables["m"] if cells is None else cells, basis or basis_of(ledger, "m"))


def test_row_order_changes_no_bit(ledger):
    tables = {name: table.sample(fraction=1, shuffle=True, seed=1) for name, table in ledger.tables.items()}
    assert rows_of(replace(ledger, tables=tables)).equals(rows_of(ledger))


def test_a_key_does_not_depend_on_the_others(ledger):
    basis = msgspec.json.decode(msgspec.json.encode(basis_of(ledger, "m")), type=Basis)
    assert basis == basis_of(ledger, "m")
    whole = rows_of(ledger)
    assert 0 < (whole["pending"] > 0).sum() < whole.height
    assert pl.concat(rows_of(ledger, ledger.tables["m"].filter(ad=ad), basis) for ad in whole["ad"]).equals(whole)


def test_no_cells_give_the_same_columns(ledger):
    empty = Ledger.of(ledger.config)
    assert rows_of(empty).schema == rows_of(ledger, empty.tables["m"]).schema == rows_of(ledger).schema
    by_bucket = (history(ledger.config, "m", each.tables["m"], basis_of(each, "m")) for each in (empty, ledger))
    assert next(by_bucket).schema == next(by_bucket).schema


def test_settled_cells_may_be_summed_unless_the_metric_forgets(ledger):
    old = pl.col("bucket") < basis_of(ledger, "m").open_us
    summed = roll_up(ledger.tables["m"].with_columns(bucket=pl.when(old).then(0).otherwise("bucket")), ["ad"])
    assert rows_of(ledger, summed).equals(rows_of(ledger)) != ledger.config.metrics["m"].forgets


def test_a_fit_is_kept_until_all_keys_are_given(ledger):
    basis, tables = basis_of(ledger, "m"), ledger.tables
    parts = (roll_up(tables["m"], []), tables["$delays"], tables["$clock"])
    assert basis_from(ledger.config, "m", *parts, previous=basis) == basis


def test_rows_before_the_stale_bucket_still_hold(ledger):
    old = basis_of(ledger, "m")
    new = basis_of(ledger, "m", prior=old.prior, until_us=old.now_us + DAY * 10**6)
    since = stale_from(ledger.config, "m", old, new)
    assert stale_from(ledger.config, "m", old, old) is None
    assert since == (EVERY_BUCKET if ledger.config.metrics["m"].forgets else old.open_us)
    fresh = ledger.tables["m"].filter(pl.col("bucket").max().over("ad") < since)
    assert rows_of(ledger, fresh, old).equals(rows_of(ledger, fresh, new))


def test_a_new_prior_makes_every_row_stale():
    ledger = counted([("a", 0, 1, 100)])
    assert stale_from(ledger.config, "m", basis_of(ledger, "m"), basis_of(ledger, "m", FLAT)) == EVERY_BUCKET
