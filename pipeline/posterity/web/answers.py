"""The answer to each question, from what a follower has in memory."""

from typing import Any

import msgspec
import polars as pl

from posterity.errors import ConfigError
from posterity.families import family_of
from posterity.inference.beliefs import beliefs
from posterity.inference.decisions import ChooseRequest, CompareRequest, compare
from posterity.inference.estimates import describe, history
from posterity.inference.notes import notes_of
from posterity.inference.selection import asked_keys, select
from posterity.web import messages
from posterity.web.densities import densities_of
from posterity.web.follower import Follower
from posterity.web.reading import Reading
from posterity.web.snapshot import Snapshot

STALE_AFTER_SECONDS = 60


def choose(follower: Follower, question: ChooseRequest) -> messages.Chosen:
    snapshot, chooser = follower.choosing
    choice = msgspec.structs.asdict(chooser.choose(question))
    return messages.Chosen(**choice, stale_seconds=snapshot.stale_seconds, problem=follower.problem)


def report(follower: Follower, question: messages.ReportQuestion) -> messages.ReportPage:
    reading = follower.reading
    higher = reading.snapshot.ledger.config.metric(question.metric).better == "higher"
    board = reading.board(question.metric, question.options())
    sort = question.sort or ("low" if higher else "high")
    order = question.order or ("descending" if higher and sort not in board.labels else "ascending")
    rows, total = board.page(question.search, sort, order, question.offset, question.limit)
    keys, n, pending = board.totals
    return messages.ReportPage(
        rows=rows.to_dicts(),
        total=total,
        labels=board.labels,
        sort=sort,
        order=order,
        keys=keys,
        n=n,
        pending=pending,
        notes=board.notes,
        warnings=board.warnings,
        **_freshness(follower, reading.snapshot),
    )


def key(follower: Follower, question: messages.KeyQuestion) -> messages.KeyDetail:
    snapshot, metric = follower.reading.snapshot, question.metric
    config = snapshot.ledger.config
    fields = list(config.metric(metric).keys) if question.by is None else question.by
    if set(question.key) != set(fields):
        raise ConfigError(
            f"key must give a value for each of these fields, and no other: {', '.join(fields) or 'none'}."
        )
    options = question.options(where=question.where | question.key)
    cells, basis = select(snapshot.ledger, metric, options, snapshot.bases[metric])
    found = beliefs(config, metric, cells, basis, asked_keys(fields, options))
    newest = history(config, metric, cells, basis, options.level)
    newest = newest.filter(pl.col("bucket").rank("dense", descending=True) <= messages.MOST_BUCKETS)
    counted = found.family.summarize(cells.select(pl.col(pl.Int128).sum()))
    return messages.KeyDetail(
        rows=describe(found, options.level, above=options.above, predict=options.predict).to_dicts(),
        prior=found.prior.settings(),
        posterior=found.exact.settings(),
        counted={name: values[0].tolist() for name, values in counted.arrays().items()},
        corrected=bool(found.pending.any()),
        densities=densities_of(found, options.level),
        history=newest.with_columns(pl.col("bucket").cast(pl.Datetime("us", "UTC"))).to_dicts(),
        notes=notes_of(config, metric, basis, int(found.pending.sum())),
        **_freshness(follower, snapshot),
    )


def comparison(follower: Follower, question: messages.CompareQuestion) -> messages.ComparisonPage:
    snapshot, metric, options = follower.reading.snapshot, question.metric, question.options()
    ledger, fields = snapshot.ledger, snapshot.ledger.config.metric(metric).keys
    if question.densities and (question.within or family_of(ledger.config.metrics[metric]).components):
        raise ConfigError("densities are given only for an unstratified comparison of one number for each key.")
    most = None if question.groups else question.offset + question.limit
    request = CompareRequest(question.keys, question.baseline, question.groups, question.within, question.better, most)
    found = compare(ledger, metric, request, options, snapshot.bases[metric])
    rows, densities = found.frame.slice(question.offset, question.limit), []
    if question.densities:
        by = [name for name in rows.columns if name in fields]
        cells, basis = select(ledger, metric, question.options(by=by), snapshot.bases[metric])
        first = rows.head(messages.MOST_DENSITIES)
        densities = densities_of(beliefs(ledger.config, metric, cells, basis, first), options.level)
    return messages.ComparisonPage(
        rows=rows.to_dicts(),
        densities=densities,
        notes=found.notes,
        **_freshness(follower, snapshot),
    )


def pipeline(follower: Follower, _: None) -> messages.Pipeline:
    reading = follower.reading
    snapshot, config = reading.snapshot, reading.snapshot.ledger.config
    return messages.Pipeline(
        name=config.name,
        source=follower.source.kind,
        taken_at=snapshot.taken_at,
        bucket=config.bucket,
        timezone=config.timezone,
        metrics=[_summary(reading, metric) for metric in config.metrics],
        tallies=dict(snapshot.ledger.tallies),
        partitions=snapshot.partitions,
        **_freshness(follower, snapshot),
    )


def health(follower: Follower, _: None) -> messages.Health:
    seconds = follower.choosing.snapshot.stale_seconds
    return messages.Health("stale" if follower.problem or seconds > STALE_AFTER_SECONDS else "ok", seconds)


def _summary(reading: Reading, name: str) -> messages.MetricSummary:
    metric = reading.snapshot.ledger.config.metrics[name]
    keys, n, _ = reading.boards[name].totals
    return messages.MetricSummary(
        name=name,
        family=metric.family,
        by=list(metric.keys),
        component=family_of(metric).component_column,
        better=metric.better,
        outcome=metric.outcome,
        window=metric.window,
        given=metric.given,
        awaits_outcome=metric.awaits_outcome,
        keys=keys,
        n=n,
    )


def _freshness(follower: Follower, snapshot: Snapshot) -> dict[str, Any]:
    return {"snapshot": snapshot.id, "stale_seconds": snapshot.stale_seconds, "problem": follower.problem}
