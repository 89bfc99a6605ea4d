"""A large empirical Bayes fit, against a general optimiser on SciPy's own beta-binomial likelihood."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import optimize, stats

BATTING = """
name = "lahman"

[impressions]
topic = "seasons"

[metrics.average]
family = "binomial"
by = ["playerID"]
value = "H"
trials = "AB"
"""


def test_the_prior_of_career_batting_averages(posterity, data, tmp_path):
    seasons = data / "lahman" / "Batting.parquet"
    (tmp_path / "posterity.toml").write_text(BATTING)
    posterity("replay", f"seasons={seasons}", "--out", "careers.parquet")
    fit = json.loads(posterity("fit", "average", "--ledger", "careers.parquet", "--format", "json").stdout)

    careers = pl.read_parquet(seasons).group_by("playerID").agg(pl.col("H", "AB").sum()).filter(pl.col("AB") > 0)
    hits, at_bats = careers.select("H", "AB").to_numpy().T
    peak = optimize.minimize(
        lambda logs: -stats.betabinom.logpmf(hits, at_bats, *np.exp(logs)).sum(),
        np.log([1, 1]),
        method="Nelder-Mead",
        options={"xatol": 1e-6, "fatol": 1e-6},
    )
    assert peak.success
    assert (fit["converged"], fit["degenerate"]) == (True, False)
    assert [fit["alpha"], fit["beta"]] == pytest.approx(np.exp(peak.x), rel=1e-4)
