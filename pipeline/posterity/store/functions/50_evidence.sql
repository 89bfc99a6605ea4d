-- Log evidence: how probable the data were under a prior. The difference between two priors' is a log Bayes factor.
--
-- Counts are given the probability of their total, not of one ordering. That of an ordering is so small a number, for
-- a trillion trials, that the difference of two of their logarithms would be lost to rounding.

CREATE OR REPLACE FUNCTION posterity._log_density(a float8, b float8, odds float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN posterity._log_peak(a, b) + posterity._log_fall(a, b, posterity._log_ratio(odds, a / b));
END $$;
COMMENT ON FUNCTION posterity._log_density IS 'Internal: ln(x^a (1 - x)^b / B(a, b)), where x has these odds.';

CREATE OR REPLACE FUNCTION posterity.beta_log_evidence(alpha float8, beta float8, successes float8, trials float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
-- Prior times likelihood over posterior, all at the posterior's mean, where none of them is extreme.
DECLARE
    failures float8 := posterity._require('trials', trials, 0, 1e20) - posterity._require('successes', successes, 0, trials);
    a float8 := posterity._require_shape('alpha', alpha) + successes;
    b float8 := posterity._require_shape('beta', beta) + failures;
BEGIN
    RETURN posterity._log_density(alpha, beta, a / b) - posterity._log_peak(a, b)
        + posterity._log_density(successes + 1, failures + 1, a / b) - ln((trials + 1) * (a / (a + b)) * (b / (a + b)));
END $$;
COMMENT ON FUNCTION posterity.beta_log_evidence IS
    'The log probability of so many successes in so many trials, under the prior Beta(alpha, beta).';

CREATE OR REPLACE FUNCTION posterity.gamma_log_evidence(shape float8, rate float8, events float8, exposure float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    total float8 := posterity._require_shape('shape', shape) + posterity._require('events', events, 0, 1e20);
BEGIN
    rate := posterity._require_scale('rate', rate);
    IF exposure = 0 AND events = 0 THEN
        RETURN 0;
    END IF;
    exposure := posterity._require_scale('exposure', exposure);
    RETURN posterity._log_density(shape, events + 1, rate / exposure) - ln(total) + posterity._log1p(rate / exposure);
END $$;
COMMENT ON FUNCTION posterity.gamma_log_evidence IS
    'The log probability of so many Poisson events in so much exposure, under the prior Gamma(shape, rate).';

CREATE OR REPLACE FUNCTION posterity.normal_log_evidence(
    kappa float8, shape float8, scale float8, n float8, posterior_scale float8
) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 2000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    posterior_shape float8 := posterity._require_shape('shape', shape) + posterity._require('n', n, 0, 1e20) / 2;
BEGIN
    kappa := posterity._require_scale('kappa', kappa);
    scale := posterity._require_scale('scale', scale);
    posterior_scale := posterity._require_scale('posterior_scale', posterior_scale);
    RETURN (shape - 0.5) * posterity._log1p(n / 2 / shape)
        + posterity._stirling_error(posterior_shape) - posterity._stirling_error(shape)
        - shape * posterity._log_ratio(posterior_scale, scale)
        - n / 2 * (1 + ln(2 * pi() * posterior_scale / posterior_shape))
        - posterity._log1p(n / kappa) / 2;
END $$;
COMMENT ON FUNCTION posterity.normal_log_evidence IS
    'The log density of n values that took a Normal-Inverse-Gamma prior (kappa, shape, scale) to posterior_scale.';
