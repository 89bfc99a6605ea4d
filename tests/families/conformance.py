"""What every family must do. A family inherits these tests by saying how to simulate it."""

import json

import numpy as np
import polars as pl
import pytest
from scipy import integrate, special

from posterity.config import parse_config
from posterity.families import family_of
from posterity.replay.fold import replay_frames


def config_of(metric):
    return parse_config({"name": "test", "impressions": {"topic": "events"}, "metrics": {"m": metric}})


def replayed(metric, columns):
    return replay_frames(config_of(metric), {"events": pl.DataFrame(columns)})


def observed(metric, columns):
    """The family, and the summary of these events with a row for each key, in order."""
    ledger = replayed(metric, columns)
    family, cells = family_of(ledger.config.metrics["m"]), ledger.tables["m"]
    return family, family.summarize(cells.sort(pl.col("key").cast(pl.Int64)) if "key" in cells.columns else cells)


class Conformance:
    """Subclasses give `settings`, `prior` and `other_prior`, and the model in terms of NumPy and SciPy alone:

    truths(rng, count)      draws of the unknowns from `prior`, as rows
    simulate(rng, truths)   the columns of one event for each row
    quantity(truths)        what the report's first row describes
    log_model(truths, row)  the log probability of one event, without factors that the evidence leaves out
    grid()                  points that cover the unknowns, as rows, and the log prior mass at each
    """

    def quantity(self, truths):
        return truths[:, 0]

    def metric(self):
        return {"by": ["key"], "prior": self.prior, **self.settings}

    def events(self, keys, each, seed=0):
        rng = np.random.default_rng(seed)
        truths = self.truths(rng, keys)
        return truths, pl.DataFrame({"key": np.arange(keys).repeat(each), **self.simulate(rng, truths.repeat(each, 0))})

    def read(self, events):
        family, seen = observed(self.metric(), events)
        return family, family.parse_prior(self.prior), seen

    def test_ledgers_add_in_any_order_and_subtract(self):
        events = self.events(5, 12)[1].sample(fraction=1, shuffle=True, seed=1)
        a, b, c = (replayed(self.metric(), part) for part in (events[:1], events[1:20], events[20:]))
        whole = replayed(self.metric(), events.reverse())
        assert (a + b) + c == a + (b + c) == c + b + a == whole != a + b
        assert whole - b == a + c
        assert (whole - whole).rows == 0

    def test_bulk_equals_one_by_one(self):
        events = self.events(2, 4)[1]
        first, *rest = (replayed(self.metric(), event) for event in events.iter_slices(1))
        assert first.plus(rest) == replayed(self.metric(), events)

    def test_float_summaries_pool_and_weigh_as_integers_do(self):
        events = self.events(6, 5)[1]
        pooled = self.read(events)[2].weighted(2).total()
        exact = self.read(pl.concat([events, events]).with_columns(key=0))[2]
        for name, values in exact.arrays().items():
            assert pooled.arrays()[name] == pytest.approx(values, rel=1e-12)

    def test_posterior_and_evidence_match_numerical_integration(self):
        events = self.events(1, 6)[1]
        _, prior, seen = self.read(events)
        truths, logs = self.grid()
        logs = logs + sum(self.log_model(truths, row) for row in events.iter_rows(named=True))
        weights, values = special.softmax(logs), self.quantity(truths)
        mean, marginal = weights @ values, prior.update(seen).marginal()[0]
        assert marginal.mean() == pytest.approx(mean, rel=self.tolerance)
        assert marginal.sd() == pytest.approx(np.sqrt(weights @ (values - mean) ** 2), rel=self.tolerance)
        assert prior.log_evidence(seen) == pytest.approx(special.logsumexp(logs), abs=self.tolerance)

    tolerance = 1e-5

    def test_density_quantiles_tails_and_draws_agree(self):
        _, prior, seen = self.read(self.events(1, 6)[1])
        posterior = prior.update(seen)
        for distribution in (posterior.marginal()[0], posterior.score()[0]):
            low, high = (end.item() for end in distribution.interval(0.9))
            mass = integrate.fixed_quad(lambda x, of=distribution: np.exp(of.log_pdf(x)), low, high, n=200)[0]
            assert [mass, *distribution.cdf(low), *distribution.sf(high)] == pytest.approx([0.9, 0.05, 0.05], rel=1e-7)
            assert np.mean(distribution.draw(np.random.default_rng(0), 4000) > high) == pytest.approx(0.05, abs=0.012)

    def test_evidence_is_the_product_of_predictives(self):
        events = self.events(1, 6)[1]
        _, belief, seen = self.read(events)
        expected = belief.log_evidence(seen)
        singles, total = self.read(events.with_columns(key=pl.int_range(6)))[2], 0
        for place, row in enumerate(events.iter_rows(named=True)):
            total += self.log_predictive(belief, row, singles[place])
            belief = belief.update(singles[place])
        assert total == pytest.approx(expected, abs=1e-7)

    def log_predictive(self, belief, row, seen):
        return belief.log_evidence(seen)

    def test_intervals_cover_the_truth_95_times_in_100(self):
        truths, events = self.events(4000, 4)
        family, prior, seen = self.read(events)
        low, high = (end[:: len(family.components) or 1] for end in prior.update(seen).marginal().interval())
        truth = self.quantity(truths)
        assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.95, abs=0.012)

    def test_joint_draws_average_the_point_nulls_into_the_evidence(self):
        _, prior, seen = self.read(self.events(1, 2)[1])
        values = next(iter(prior[np.zeros(1500, dtype=int)].draw(np.random.default_rng(0)).values()))
        logs = [prior.log_likelihood(seen, value) for value in values] if values.ndim > 1 else None
        average = special.logsumexp(logs or prior.log_likelihood(seen, values)) - np.log(len(values))
        assert average == pytest.approx(prior.log_evidence(seen).item(), abs=0.25)

    def test_a_key_reads_the_same_alone_as_among_others(self):
        family, prior, seen = self.read(self.events(40, 3)[1])
        rows = len(family.components) or 1
        together = np.stack(prior.update(seen).marginal().interval())
        for key in (0, 17, 39):
            alone = np.stack(prior.update(seen[key]).marginal().interval())
            assert alone.tolist() == together[:, key * rows : (key + 1) * rows].tolist()

    def test_no_keys_give_empty_columns(self):
        family, prior, seen = self.read(self.events(2, 2)[1])
        posterior = prior.update(seen[:0])
        assert tuple(posterior.columns()) == family.parameter_names
        assert len(posterior.marginal().interval()[0]) == len(prior.prior_share(seen[:0])) == 0

    def test_a_mixture_is_reweighted_by_the_evidence(self):
        family, prior, seen = self.read(self.events(3, 5)[1])
        other = family.parse_prior(self.other_prior)
        mixture = family.parse_prior([self.prior | {"weight": 1}, self.other_prior | {"weight": 3}])
        posterior = family.parse_prior(json.loads(json.dumps(mixture.settings()))).update(seen)
        first, second = np.exp(prior.log_evidence(seen)) / 4, np.exp(other.log_evidence(seen)) * 3 / 4
        assert mixture.log_evidence(seen) == pytest.approx(np.log(first + second))
        share = np.repeat(first / (first + second), len(family.components) or 1)
        high = posterior.marginal().interval()[1]
        above = [part.update(seen).marginal().sf(high) for part in (prior, other)]
        assert share * above[0] + (1 - share) * above[1] == pytest.approx(0.025, rel=1e-9)
