"""Exact Bayesian updating of impression and outcome streams.

These names are the Python API. Each is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from posterity.api.deciding import choose as choose
    from posterity.api.deciding import compare as compare
    from posterity.api.ledgers import fold as fold
    from posterity.api.ledgers import load as load
    from posterity.api.ledgers import read_database as read_database
    from posterity.api.ledgers import save as save
    from posterity.api.posterior import Posterior as Posterior
    from posterity.api.posterior import posterior as posterior
    from posterity.api.reading import backtest as backtest
    from posterity.api.reading import combine as combine
    from posterity.api.reading import evidence as evidence
    from posterity.api.reading import fit as fit
    from posterity.api.reading import history as history
    from posterity.api.reading import posteriors as posteriors
    from posterity.api.reading import report as report
    from posterity.config import load_config as load_config
    from posterity.errors import PosterityError as PosterityError
    from posterity.inference.decisions import Chooser as Chooser
    from posterity.inference.decisions import ChooseRequest as ChooseRequest
    from posterity.ledger.ledger import Ledger as Ledger

_EXPORTS = {
    "api.deciding": ("choose", "compare"),
    "api.ledgers": ("fold", "load", "read_database", "save"),
    "api.posterior": ("Posterior", "posterior"),
    "api.reading": ("backtest", "combine", "evidence", "fit", "history", "posteriors", "report"),
    "config": ("load_config",),
    "errors": ("PosterityError",),
    "inference.decisions": ("Chooser", "ChooseRequest"),
    "ledger.ledger": ("Ledger",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'posterity' has no attribute '{name}'")
    return getattr(import_module(f"posterity.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
