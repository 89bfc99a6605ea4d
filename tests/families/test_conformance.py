"""Every family, and the model that it claims to be."""

import numpy as np
import pytest
from scipy import special, stats

from tests.families.conformance import Conformance


class OneUnknown(Conformance):
    def truths(self, rng, count):
        return self.law.rvs((count, 1), random_state=rng)

    def grid(self):
        edges = np.linspace(*self.law.interval(1 - 1e-12), 50_001)
        points = (edges[1:] + edges[:-1]) / 2
        return points[:, None], self.law.logpdf(points) + np.log(np.diff(edges))


class TestBernoulli(OneUnknown):
    settings = {"family": "bernoulli", "value": "x"}
    prior, other_prior, law = {"alpha": 2, "beta": 5}, {"mean": 0.5, "strength": 30}, stats.beta(2, 5)

    def simulate(self, rng, truths):
        return {"x": rng.binomial(1, truths[:, 0])}

    def log_model(self, truths, row):
        return stats.bernoulli.logpmf(row["x"], truths[:, 0])

    def log_predictive(self, belief, row, seen):
        return belief.predictive().log_pdf(row["x"])


class TestBinomial(TestBernoulli):
    settings = {"family": "binomial", "value": "x", "trials": "k"}

    def simulate(self, rng, truths):
        trials = rng.integers(1, 9, len(truths))
        return {"x": rng.binomial(trials, truths[:, 0]), "k": trials}

    def log_model(self, truths, row):
        return stats.binom.logpmf(row["x"], row["k"], truths[:, 0]) - np.log(special.comb(row["k"], row["x"]))

    def log_predictive(self, belief, row, seen):
        return belief.predictive(row["k"]).log_pdf(row["x"]) - np.log(special.comb(row["k"], row["x"]))


class TestCategorical(Conformance):
    settings = {"family": "categorical", "value": "x", "categories": [0, 1, 2]}
    prior, other_prior = {"alpha": [3, 4, 5]}, {"alpha": 1}

    def truths(self, rng, count):
        return rng.dirichlet([3, 4, 5], count)

    def simulate(self, rng, truths):
        return {"x": rng.multinomial(1, truths).argmax(axis=1)}

    def log_model(self, truths, row):
        return np.log(truths[:, row["x"]])

    def grid(self):
        u, v = (np.indices((200, 200)).reshape(2, -1) + 0.5) / 200
        shares = np.stack([u, (1 - u) * v, (1 - u) * (1 - v)])
        return shares.T, stats.dirichlet.logpdf(shares, [3, 4, 5]) + np.log((1 - u) / 200**2)

    def log_predictive(self, belief, row, seen):
        return belief.predictive()[row["x"]].log_pdf(1)


class TestMultinomial(TestCategorical):
    settings = {"family": "categorical", "value": ["a", "b", "c"]}
    log_predictive = Conformance.log_predictive

    def simulate(self, rng, truths):
        return dict(zip("abc", rng.multinomial(4, truths).T, strict=True))

    def log_model(self, truths, row):
        return np.log(truths) @ [row[field] for field in "abc"]


class TestPoisson(OneUnknown):
    settings = {"family": "poisson", "value": "x", "exposure": "t"}
    prior, other_prior, law = {"shape": 3, "rate": 2}, {"shape": 1, "rate": 0.2}, stats.gamma(3, scale=0.5)

    def simulate(self, rng, truths):
        exposure = rng.uniform(0.5, 3, len(truths)).round(3)
        return {"x": rng.poisson(truths[:, 0] * exposure), "t": exposure}

    def left_out(self, row):
        return row["x"] * np.log(row["t"]) - special.gammaln(row["x"] + 1)

    def log_model(self, truths, row):
        return stats.poisson.logpmf(row["x"], truths[:, 0] * row["t"]) - self.left_out(row)

    def log_predictive(self, belief, row, seen):
        return belief.predictive(row["t"]).log_pdf(row["x"]) - self.left_out(row)


class TestExponential(OneUnknown):
    settings = {"family": "exponential", "value": "x"}
    prior, other_prior, law = TestPoisson.prior, TestPoisson.other_prior, TestPoisson.law
    log_predictive = TestBernoulli.log_predictive

    def simulate(self, rng, truths):
        return {"x": rng.exponential(1 / truths[:, 0])}

    def log_model(self, truths, row):
        return stats.expon.logpdf(row["x"], scale=1 / truths[:, 0])


class TestNormalWithSigma(OneUnknown):
    settings = {"family": "normal", "value": "x", "sigma": 1.5}
    prior, other_prior, law = {"mu": -1, "precision": 4}, {"mu": 1, "precision": 0.1}, stats.norm(-1, 0.5)
    log_predictive = TestBernoulli.log_predictive

    def simulate(self, rng, truths):
        return {"x": rng.normal(truths[:, 0], 1.5)}

    def log_model(self, truths, row):
        return stats.norm.logpdf(row["x"], truths[:, 0], 1.5)


class TestNormal(Conformance):
    settings = {"family": "normal", "value": "x"}
    prior, other_prior = {"mu": 2, "kappa": 3, "shape": 4, "scale": 5}, {"mu": 0, "kappa": 1, "shape": 1, "scale": 1}
    log_predictive = TestBernoulli.log_predictive

    def truths(self, rng, count):
        variance = 5 / rng.gamma(4, size=count)
        return np.stack([rng.normal(2, np.sqrt(variance / 3)), np.sqrt(variance)], axis=1)

    def simulate(self, rng, truths):
        return {"x": rng.normal(*truths.T)}

    def log_model(self, truths, row):
        return stats.norm.logpdf(row["x"], *truths.T)

    def grid(self):
        mean, log_variance = np.mgrid[-8:12:0.05, -4:6:0.1].reshape(2, -1)
        variance = np.exp(log_variance)
        logs = stats.invgamma.logpdf(variance, 4, scale=5) + stats.norm.logpdf(mean, 2, np.sqrt(variance / 3))
        return np.stack([mean, np.sqrt(variance)], axis=1), logs + log_variance + np.log(0.05 * 0.1)


class TestLognormal(TestNormal):
    settings = {"family": "lognormal", "value": "x", "decimals": 12}

    def simulate(self, rng, truths):
        return {"x": rng.lognormal(*truths.T)}

    def log_model(self, truths, row):
        return stats.lognorm.logpdf(row["x"], truths[:, 1], scale=np.exp(truths[:, 0]))

    def log_predictive(self, belief, row, seen):
        return belief.predictive().log_pdf(np.log(row["x"])) - np.log(row["x"])


class TestMultivariateNormal(Conformance):
    """Five unknowns are too many for a grid, so the integral is by Monte Carlo."""

    settings = {"family": "multivariate_normal", "value": ["x", "y"]}
    scale = [[9.0, 3.0], [3.0, 14.0]]
    prior = {"mu": [4, -1], "kappa": 3, "df": 12, "scale": scale}
    other_prior = {"mu": 1, "kappa": 1, "df": 3, "scale": 2}
    tolerance = 0.03

    def truths(self, rng, count):
        covariance = stats.invwishart(12, self.scale).rvs(count, random_state=rng).reshape(-1, 2, 2)
        root = np.linalg.cholesky(covariance)
        noise = (root @ rng.standard_normal((count, 2, 1)))[:, :, 0] / np.sqrt(self.prior.get("kappa", np.inf))
        return np.column_stack([np.add([4, -1], noise), root[:, 0, 0], root[:, 1, 0], root[:, 1, 1]])

    def simulate(self, rng, truths):
        (x, y, a, b, c), (u, v) = truths.T, rng.standard_normal((2, len(truths)))
        return {"x": x + a * u, "y": y + b * u + c * v}

    def log_model(self, truths, row):
        x, y, a, b, c = truths.T
        return stats.norm.logpdf(row["x"], x, a) + stats.norm.logpdf(row["y"], y + b * (row["x"] - x) / a, c)

    def grid(self):
        return self.truths(np.random.default_rng(1), 100_000), -np.log(100_000)

    def log_predictive(self, belief, row, seen):
        df, kappa = belief.df[0] - 1, getattr(belief, "kappa", [np.inf])[0]
        law = stats.multivariate_t(getattr(belief, "mu", [[4, -1]])[0], belief.scale[0] * (1 + 1 / kappa) / df, df)
        first = stats.t.logpdf(row["x"], df, law.loc[0], np.sqrt(law.shape[0, 0]))
        assert belief.predictive()[0].log_pdf(row["x"]) == pytest.approx(first)
        return law.logpdf([row["x"], row["y"]])


class TestMultivariateNormalWithMean(TestMultivariateNormal):
    settings = TestMultivariateNormal.settings | {"mean": [4, -1]}
    prior, other_prior = {"df": 12, "scale": TestMultivariateNormal.scale}, {"df": 3, "scale": 2}

    def quantity(self, truths):
        return truths[:, 2] ** 2


@pytest.mark.usefixtures("pareto")
class TestPareto(OneUnknown):
    settings = {"family": "pareto", "value": "x", "options": {"minimum": 10}}
    prior, other_prior, law = {"chi": -2, "nu": 7}, {"chi": -1, "nu": 1}, stats.gamma(8, scale=0.5)

    def simulate(self, rng, truths):
        return {"x": 10 * (1 + rng.pareto(truths[:, 0]))}

    def log_model(self, truths, row):
        return stats.pareto.logpdf(row["x"], truths[:, 0], scale=10) + np.log(row["x"])
