"""Which pieces of sql/conjugates.sql make up each built-in family."""

from collections.abc import Iterable
from typing import NamedTuple

from posterity.families import Family
from posterity.store.statements import listing, literal, statement, texts


class Conjugate(NamedTuple):
    seen: str
    update: str
    marginal: str
    settings: dict[str, object] = {}
    """What `update` needs besides the prior and the correction."""

    def updated(self, prior: str, share: str, trust: str) -> str:
        return statement(f"conjugates.update_{self.update}", prior=prior, share=share, trust=trust, **self.settings)


def conjugate_of(family: Family) -> Conjugate | None:
    """None for a user's own family, whose normaliser only Python knows."""
    metric = family.metric
    match metric.family:
        case "bernoulli" | "binomial":
            return Conjugate(_seen("trials"), "beta", "beta")
        case "categorical":
            counts = _array(f"count_{place + 1}" for place in range(len(family.components)))
            return Conjugate(_seen("counts", labels=texts(family.components), counts=counts), "dirichlet", "beta")
        case "poisson":
            exposure = "n" if metric.exposure is None else "exposure"
            return Conjugate(_seen("arrivals", events="events", exposure=exposure), "gamma", "gamma", {"waits": False})
        case "exponential":
            return Conjugate(_seen("arrivals", events="n", exposure="total"), "gamma", "gamma", {"waits": True})
        case "normal" | "lognormal":
            return _normal(family, "log_" if metric.family == "lognormal" else "")
        case "multivariate_normal":
            return _wishart(family)
    return None


def _normal(family: Family, prefix: str) -> Conjugate:
    total = f"{prefix}total"
    seen = _seen("moments", average=_average(total), scatter=_scatter(f"{prefix}squares", total, total))
    if family.metric.sigma is None:
        return Conjugate(seen, "normal_inverse_gamma", "student_t")
    return Conjugate(seen, "normal", "normal", {"sigma": _float(family.metric.sigma)})


def _wishart(family: Family) -> Conjugate:
    places, mean = range(1, len(family.components) + 1), family.metric.mean
    scatters = _array(
        _array(_scatter(f"products_{min(i, j)}_{max(i, j)}", f"total_{i}", f"total_{j}") for j in places)
        for i in places
    )
    averages = _array(_average(f"total_{i}") for i in places)
    seen = _seen("vectors", labels=texts(family.components), averages=averages, scatters=scatters)
    settings = {
        "size": len(places),
        "mean": "NULL" if mean is None else _array(map(_float, mean)),
        "marginal": statement("conjugates.wishart_mean" if mean is None else "conjugates.wishart_variance"),
    }
    return Conjugate(seen, "wishart", "student_t" if mean is None else "inverse_gamma", settings)


def _seen(name: str, **parts: str) -> str:
    return statement(f"conjugates.seen_{name}", **parts)


def _average(total: str) -> str:
    return statement("conjugates.average", total=total)


def _scatter(name: str, first: str, second: str) -> str:
    return statement("conjugates.scatter", name=name, first=first, second=second)


def _array(elements: Iterable[str]) -> str:
    return f"ARRAY[{listing(elements)}]"


def _float(value: float) -> str:
    return f"{literal(repr(value))}::float8"
