"""What SQL users read. Apart from each metric's own, every name holds a `$`, which no metric's can."""

import re
from collections.abc import Mapping

import polars as pl

from posterity.config import Config
from posterity.store.cells import Cells
from posterity.store.keys import Keys
from posterity.store.session import Session
from posterity.store.statements import listing, literal, quoted, statement

_COMMENTS = {
    "n": "The number of observations; for binomial, of trials.",
    "category": "The category whose share this row describes.",
    "field": "The field of the vector that this row describes.",
    "mean": "The posterior mean, corrected for delay where trials are pending. Null where it does not exist.",
    "sd": "The posterior standard deviation.",
    "low": "The lower end of the equal-tailed 95% credible interval.",
    "high": "The upper end of the equal-tailed 95% credible interval.",
    "prior_share": "How much of the posterior is owed to the prior, from 0 to 1.",
    "pending": "The trials that are still inside their window.",
}
_REAL_SUM = re.compile(r"(log_)?total(_\d+)?|exposure")
_PARAMETER = "A parameter of the exact conjugate posterior, in which pending trials count as they stand."


def create_metric_views(
    session: Session, config: Config, keys: Keys, metric: str, report: Mapping[str, pl.DataType]
) -> None:
    settings, cells = config.metrics[metric], keys.cells
    sources = dict(zip(cells.keys, cells.key_columns, strict=True))
    about_keys = {name: f"The impression's {field}; null if it had none." for name, field in settings.keys.items()}
    _create(
        session,
        quoted(config.name, metric),
        f"The {settings.family} posterior of each key of {metric}, as posterity report gives it.",
        keys.relation,
        {name: (sources.get(name, quoted(name)), (_COMMENTS | about_keys).get(name, _PARAMETER)) for name in report},
    )
    history = {name: (column, about_keys[name]) for name, column in sources.items()}
    history["bucket"] = ("bucket", f"The start of the {config.bucket} bucket that holds the impressions' times.")
    for name, sql in history_sums(cells, settings.decimals).items():
        history[name] = (sql, "An exact sum, which may be added up over any rows.")
    about = f"The sufficient statistics of {metric}, for each key and bucket."
    _create(session, quoted(config.name, f"{metric}$history"), about, cells.relation, history)


def history_sums(cells: Cells, decimals: int) -> dict[str, str]:
    """The SQL of each sum, in the values' own units and with the three limbs of a product as one number."""
    stored, shown = dict(zip(cells.shape.sums, cells.sum_columns, strict=True)), {}
    for name, column in stored.items():
        product, _, limb = name.rpartition("_")
        if limb == "high":
            whole = f"{column} * 1e24 + {stored[f'{product}_middle']} * 1e12 + {stored[f'{product}_low']}"
            shown[product] = f"trim_scale(({whole}) * 1e-{2 * decimals})"
        elif limb not in ("middle", "low"):
            shown[name] = f"trim_scale({column} * 1e-{decimals})" if _REAL_SUM.fullmatch(name) else column
    return shown


def create_pipeline_views(session: Session, config: Config) -> None:
    session.run(statement("views.pipeline", schema=quoted(config.name), name=literal(config.name)))


def _create(session: Session, view: str, comment: str, source: str, columns: dict[str, tuple[str, str]]) -> None:
    """`columns` has the SQL and the comment of each."""
    selected = listing(f"{sql} AS {quoted(name)}" for name, (sql, _) in columns.items())
    commands = [statement("views.create", view=view, columns=selected, source=source, comment=literal(comment))]
    for name, (_, about) in columns.items():
        commands.append(statement("views.comment_column", view=view, column=quoted(name), comment=literal(about)))
    session.run(";\n".join(commands))
