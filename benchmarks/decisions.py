"""Thompson choices and P(best) beside other libraries, and `beta_quantile` in Postgres."""

import itertools
import os
import statistics
import timeit
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
import psycopg

from devkit.postgres import Postgres, fresh_database
from posterity.config import parse_config
from posterity.families.distributions.beta import Beta
from posterity.inference.basis import basis_of
from posterity.inference.beliefs import beliefs
from posterity.inference.decisions import Chooser, ChooseRequest, CompareRequest, compare
from posterity.inference.decisions.contest import contest
from posterity.ledger.ledger import Ledger
from posterity.replay.fold import replay_frames

Row = tuple[str, str, float, str]

_METRIC = {"family": "binomial", "by": ["ad"], "value": "clicks", "trials": "views", "prior": {"alpha": 1, "beta": 1}}


def run(scale: float) -> list[dict[str, Any]]:
    rows = itertools.chain(_choices(100), _choices(10_000), _p_best(), _many_keys(scale), _sql())
    return [dict(zip(("case", "subject", "value", "unit"), row, strict=True)) for row in rows]


def _seconds(work: Callable[[], object]) -> float:
    """The median of five rounds of about 20 ms."""
    number = max(1, int(0.02 / min(timeit.repeat(work, number=1, repeat=2))))
    return statistics.median(timeit.repeat(work, number=number, repeat=5)) / number


def _ads(views: Any) -> tuple[pl.DataFrame, Ledger]:
    rng = np.random.default_rng(0)
    clicks = rng.binomial(views, rng.beta(60, 1940, len(views)))
    ads = pl.DataFrame({"ad": [f"ad{number:07}" for number in range(len(views))], "views": views, "clicks": clicks})
    config = parse_config({"name": "ads", "impressions": {"topic": "ads"}, "metrics": {"ctr": _METRIC}})
    return ads, replay_frames(config, {"ads": ads})


def _choosers(ads: pl.DataFrame, ledger: Ledger) -> dict[str, Callable[[], object]]:
    """Each gives the name of one ad."""
    from bayesianbandits import Agent, Arm, DirichletClassifier, ThompsonSampling
    from conjugate.distributions import Beta as PeerBeta
    from conjugate.models import binomial_beta
    from mabwiser.mab import MAB, LearningPolicy

    names, views, clicks = ads["ad"].to_list(), ads["views"].to_numpy(), ads["clicks"].to_numpy()
    chooser, rng = Chooser.of(ledger), np.random.default_rng(1)
    posterior = binomial_beta(n=views, x=clicks, prior=PeerBeta(1, 1)).dist
    bandit = MAB(names, LearningPolicy.ThompsonSampling())
    bandit.fit(names[:1], [0])
    # Its `fit` takes a row for each view and scans them all for each arm, so the counts are set directly.
    bandit._imp.arm_to_success_count = dict(zip(names, (1 + clicks).tolist(), strict=True))
    bandit._imp.arm_to_fail_count = dict(zip(names, (1 + views - clicks).tolist(), strict=True))
    chooser.choose(ChooseRequest("ctr"))
    choosers: dict[str, Callable[[], object]] = {
        "Posterity": lambda: chooser.choose(ChooseRequest("ctr", names)).chosen[0],
        "Posterity, new candidates": lambda: chooser.renamed("").choose(ChooseRequest("ctr", names)).chosen[0],
        "conjugate-models": lambda: names[posterior.rvs(random_state=rng).argmax()],
        "MABWiser": bandit.predict,
    }
    if len(names) > 1000:
        return choosers  # bayesianbandits takes seconds a choice here
    learners = (DirichletClassifier({0: 1.0 + n - x, 1: 1.0 + x}) for n, x in zip(views, clicks, strict=True))
    arms = [Arm(name, lambda shares: shares[..., 1], each) for name, each in zip(names, learners, strict=True)]
    agent = Agent(arms, ThompsonSampling())
    return choosers | {"bayesianbandits": lambda: agent.pull()[0]}


def _choices(count: int) -> Iterator[Row]:
    ads, ledger = _ads(np.full(count, 2000))
    good = set(ads.filter(pl.col("clicks") > pl.col("clicks").quantile(0.6))["ad"])
    for subject, choose in _choosers(ads, ledger).items():
        assert choose() in good, subject
        yield f"a choice among {count:,}", subject, _seconds(choose) * 1e6, "us"


def _p_best() -> Iterator[Row]:
    from bayesian_testing.experiments import BinaryDataTest

    ads, ledger = _ads(np.full(100, 2000))
    test = BinaryDataTest()
    for name, views, clicks in ads.iter_rows():
        test.add_variant_data_agg(name, views, clicks, a_prior=1, b_prior=1)
    scores = Beta(1 + ads["clicks"].to_numpy(), 1 + (ads["views"] - ads["clicks"]).to_numpy())
    simulated = [row["prob_being_best"] for row in test.evaluate(seed=1)]
    assert np.abs(contest(scores).p_best - simulated).max() < 0.02
    case = "P(best) and expected loss of 100 arms"
    yield case, "Posterity", _seconds(lambda: contest(scores)) * 1e3, "ms"
    yield case, "Posterity, from a ledger", _seconds(lambda: compare(ledger, "ctr")) * 1e3, "ms"
    yield case, "bayesian-testing, 20,000 draws", _seconds(test.evaluate) * 1e3, "ms"


def _many_keys(scale: float) -> Iterator[Row]:
    count = max(1000, int(100_000 * scale))
    _, ledger = _ads(10**8 // np.arange(1, count + 1) // 20)
    request = CompareRequest(baseline="ad0000000", limit=50)
    seconds = timeit.timeit(lambda: compare(ledger, "ctr", request), number=1)
    yield f"compare {count:,} Zipf keys, with the lift of the best 50", "Posterity", seconds, "s"

    _, ledger = _ads(np.full(10 * count, 100))
    chooser, basis = Chooser.of(ledger), basis_of(ledger, "ctr")
    changed = beliefs(ledger.config, "ctr", ledger.tables["ctr"].head(1000), basis, comparing=True)
    seconds = _seconds(lambda: chooser.updated("ctr", changed, ""))
    yield f"update 1,000 of a chooser's {10 * count:,} keys", "Posterity", seconds * 1e3, "ms"


def _sql() -> Iterator[Row]:
    with ExitStack() as stack:
        url = os.environ.get("POSTERITY_TEST_DATABASE_URL") or stack.enter_context(Postgres()).url
        connection = stack.enter_context(psycopg.connect(stack.enter_context(fresh_database(url))))
        connection.execute("CREATE SCHEMA posterity")
        for script in sorted((files("posterity.store") / "functions").iterdir(), key=str):
            connection.execute(script.read_bytes())
        query = "SELECT sum(posterity.beta_quantile(%s + i / 1e3, %s, 0.975)) FROM generate_series(1, 200) i"
        for shapes in [(1, 99), (30, 970), (1000, 9090), (1e11, 1e13)]:
            seconds = _seconds(lambda shapes=shapes: connection.execute(query, shapes)) / 200
            yield f"beta_quantile of Beta({shapes[0]:g}, {shapes[1]:g})", "Posterity", seconds * 1e3, "ms"
