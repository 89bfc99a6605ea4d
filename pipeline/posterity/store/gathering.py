"""The cells from which some keys' posteriors are worked out, found with as little reading as possible."""

import polars as pl

from posterity.inference.basis import EVERY_BUCKET
from posterity.store.cells import seconds
from posterity.store.identity import ID, with_id
from posterity.store.keys import NEWEST, Keys
from posterity.store.session import Session, arrays
from posterity.store.statements import statement

NO_BUCKET = 2**63 - 1


def gather(
    session: Session, keys: Keys, before: pl.DataFrame, change: pl.DataFrame, from_us: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From keys' totals before a change that the cells already hold: their totals after it, and their cells.

    Cells from `from_us` on come one by one. What is left of a key's totals stands for all its earlier ones.
    """
    totals = _total(keys, before, change.rename({"bucket": NEWEST}))
    recent = change.filter(pl.col("bucket") >= from_us)
    stored_ids = before.filter(pl.col(NEWEST) >= from_us)[ID].sort()
    if len(stored_ids):
        bounds = *arrays(stored_ids.to_frame()), seconds(None if from_us == EVERY_BUCKET else from_us, "-inf")
        stored = with_id(keys.cells.read(session, statement("cells.of_keys"), *bounds), keys.cells.keys)
        recent = pl.concat([recent.filter(~pl.col(ID).is_in(stored_ids.implode())), stored], how="diagonal")
    columns = pl.selectors.by_name(*keys.cells.shape.schema)
    if from_us == EVERY_BUCKET:
        return totals, recent.select(columns)
    negated = recent.rename({"bucket": NEWEST}).with_columns(pl.col(keys.sums) * -1)
    earlier = _total(keys, totals, negated) if recent.height else totals
    earlier = earlier.with_columns(bucket=pl.col(NEWEST).clip(upper_bound=from_us - 1))
    return totals, pl.concat([recent.select(columns), earlier.select(columns)])


def _total(keys: Keys, *parts: pl.DataFrame) -> pl.DataFrame:
    sums, texts = pl.col(keys.sums), pl.selectors.by_name(*keys.cells.keys)
    summed = pl.concat(parts, how="diagonal").group_by(ID).agg(texts.first(), pl.col(NEWEST).max(), sums.sum())
    return summed.filter(pl.any_horizontal(sums != 0))
