"""What a reader must be told beside the numbers: the prior, and whatever was forgotten or corrected."""

from typing import Any

from posterity.config import Config
from posterity.inference.basis import Basis
from posterity.ledger.moments import show_time


def notes_of(config: Config, metric: str, basis: Basis, pending: int) -> list[str]:
    """`pending` is the number of trials in the result that are still inside their window."""
    settings = config.metric(metric)
    notes = [f"Prior: {prior_text(config, metric, basis)}.", *basis.notes]
    if settings.forgets and basis.current_us is not None:
        how = f"Evidence halves every {settings.half_life}" if settings.half_life else "Levels drift, and are filtered"
        notes.append(f"{how}, as of the bucket that starts {show_time(config, basis.current_us)}.")
    if pending and basis.now_us is not None:
        curve = f"a mean delay of {settings.delay}" if settings.delay else "the delays seen so far"
        notes.append(
            f"Pending at {show_time(config, basis.now_us)}: about {pending:,} inside the {settings.window} window. "
            f"Estimates for their keys are an approximation, corrected for {curve}; the parameters are exact."
        )
        if basis.shared_doubt > 0.05:
            notes.append("Too few trials are old enough to show the whole delay curve, so those intervals are wider.")
    return notes


def prior_text(config: Config, metric: str, basis: Basis) -> str:
    if not basis.groups:
        return f"{show_prior(basis.prior)} ({basis.source})"
    fields = ", ".join(config.metrics[metric].prior_by)
    return f"empirical for each of {len(basis.groups):,} groups by {fields}, and elsewhere {show_prior(basis.prior)}"


def show_prior(prior: Any) -> str:
    """In the form that `--prior` takes.

    >>> show_prior({"alpha": 1.0, "beta": 249.0})
    'alpha=1, beta=249'
    """
    if isinstance(prior, dict):
        return ", ".join(f"{name}={show_prior(value)}" for name, value in prior.items())
    if isinstance(prior, list):
        parts = (f"{{{show_prior(part)}}}" if isinstance(part, dict) else show_prior(part) for part in prior)
        return f"[{', '.join(parts)}]"
    return f"{prior:.6g}"
