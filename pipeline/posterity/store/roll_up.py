"""`METRIC$posterior(since, until, by)`: the report for any range of buckets or roll-up, worked out in SQL."""

from collections.abc import Mapping

import polars as pl

from posterity.config import Config
from posterity.config.base import DAY_US, SECOND_US, duration_us
from posterity.families import Family, family_of
from posterity.ledger.timing import start_tick_us
from posterity.store.cells import Cells
from posterity.store.conjugates import Conjugate, conjugate_of
from posterity.store.keys import sql_type
from posterity.store.session import Session
from posterity.store.statements import listing, literal, quoted, statement, texts
from posterity.store.views import history_sums


def create_roll_up(
    session: Session, config: Config, name: str, cells: Cells, columns: Mapping[str, pl.DataType]
) -> None:
    """`columns` are the report's."""
    family = family_of(config.metrics[name])
    conjugate, metric = conjugate_of(family), family.metric
    if conjugate is None or metric.drift is not None or (isinstance(metric.prior, list) and len(metric.prior) > 1):
        message = f"SQL cannot roll up a mixture prior, drift or a family of your own: use posterity report {name}."
        language, body = "plpgsql", statement("roll_up.refusal", message=literal(message))
    else:
        language, body = "sql", _body(config, name, family, conjugate, cells, columns)
    comment = f"The posteriors of {name} from the buckets in a range of {config.timezone} times, by some of its keys."
    function, view = quoted(config.name, f"{name}$posterior"), quoted(config.name, name)
    parts = {"language": language, "body": literal(body), "comment": literal(comment)}
    session.run(statement("roll_up.create", function=function, view=view, **parts))


def _body(
    config: Config, name: str, family: Family, conjugate: Conjugate, cells: Cells, columns: Mapping[str, pl.DataType]
) -> str:
    metric, keys = family.metric, dict(zip(cells.keys, cells.key_columns, strict=True))
    prior = "(CASE WHEN pending > 0 THEN priors.young ELSE priors.settled END)"
    return statement(
        "roll_up.body",
        priors=quoted(config.name, "pipeline$priors"),
        history=quoted(config.name, f"{name}$history"),
        metric=literal(name),
        zone=literal(config.timezone),
        bucket_before_until=_bucket_before_until(config),
        columns=listing(
            keys.get(column) or f"{_source(family, column)}::{sql_type(kind)}" for column, kind in columns.items()
        ),
        prior_by=texts(metric.prior_by),
        in_group=f"own.keys = jsonb_build_array({listing(keys[key] for key in metric.prior_by)})",
        seen=conjugate.seen,
        correction=statement("roll_up.correction") if metric.awaits_outcome else "(SELECT 1, 1)",
        exact=conjugate.updated("priors.settled", "1", "1"),
        corrected=conjugate.updated(prior, "share", "trust"),
        marginal=statement(f"conjugates.marginal_{conjugate.marginal}"),
        **_summing(config, name, keys, list(history_sums(cells, metric.decimals))),
    )


def _summing(config: Config, name: str, keys: dict[str, str], sums: list[str]) -> dict[str, str]:
    """The parts that sum cells: over the keys left out of `by`, and then over buckets, by their weights."""
    metric, half_life = config.metrics[name], config.metrics[name].half_life
    kept = [f"CASE WHEN $3 IS NULL OR {literal(key)} = ANY ($3) THEN {col} END AS {col}" for key, col in keys.items()]
    bucket = "bucket" if half_life else statement("roll_up.open_bucket")
    weighted = [f"sum({column}{' * weight' if half_life else ''}) AS {column}" for column in sums]
    waiting = statement("roll_up.waiting_sums") if metric.awaits_outcome else "0::bigint AS pending"
    tick_s = start_tick_us(config, name) / SECOND_US
    return {
        "cell_columns": listing([*keys.values(), "bucket", *sums]),
        "key_names": texts(keys),
        "merged": listing([*kept, f"{bucket} AS bucket", *(f"sum({column}) AS {column}" for column in sums)]),
        "positions": listing(str(place + 1) for place in range(len(keys) + 1)),
        "weight": statement("roll_up.weight", half_life_s=duration_us(half_life) / SECOND_US) if half_life else "1",
        "waiting": statement("roll_up.waiting", tick_s=tick_s) if metric.awaits_outcome else "",
        "sums": listing([*keys.values(), "sum(n) AS observations", *weighted, waiting]),
        "groups": listing(keys.values()) or "()",
    }


def _source(family: Family, column: str) -> str:
    """The SQL for a column of the report that is not a key."""
    if column == family.component_column:
        return "seen.label"
    if column.startswith("scale_"):
        return f"exact.scales[{column.removeprefix('scale_')}]"
    if column in ("mean", "sd", "low", "high"):
        return f"marginal.{column}"
    return {"n": "observations", "pending": "pending"}.get(column, f"exact.{quoted(column)}")


def _bucket_before_until(config: Config) -> str:
    """Days and longer buckets are counted on the calendar."""
    length = literal(config.bucket.replace("mo", "mon"))
    if config.bucket_us < DAY_US:
        return f"bound.until - interval {length}"
    return f"(nullif($2, 'infinity') - interval {length}) AT TIME ZONE {literal(config.timezone)}"
