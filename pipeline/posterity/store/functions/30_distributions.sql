-- CDFs and quantiles. A shape of 1e60 stands for an infinite one: no digit of a float8 can tell them apart.

CREATE OR REPLACE FUNCTION posterity.beta_cdf(alpha float8, beta float8, x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    odds float8 := posterity._require_shape('alpha', alpha) / posterity._require_shape('beta', beta);
BEGIN
    x := posterity._require('x', x, '-Infinity', 'Infinity');
    RETURN CASE
        WHEN x <= 0 THEN 0
        WHEN x >= 1 THEN 1
        ELSE posterity._cdf(alpha, beta, posterity._log_ratio(x / (1 - x), odds))
    END;
END $$;
COMMENT ON FUNCTION posterity.beta_cdf IS 'The probability that a Beta(alpha, beta) variable is at most x.';

CREATE OR REPLACE FUNCTION posterity.beta_quantile(alpha float8, beta float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    log_odds float8 := ln(posterity._require_shape('alpha', alpha) / posterity._require_shape('beta', beta));
BEGIN
    log_odds := log_odds + posterity._quantile(alpha, beta, posterity._require('p', p, 0, 1));
    RETURN posterity._exp(least(log_odds, 0)) / (1 + posterity._exp(-abs(log_odds)));
END $$;
COMMENT ON FUNCTION posterity.beta_quantile IS 'The value below which Beta(alpha, beta) has probability p.';

CREATE OR REPLACE FUNCTION posterity.gamma_cdf(shape float8, rate float8, x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mean float8 := posterity._require_shape('shape', shape) / posterity._require_scale('rate', rate);
BEGIN
    x := posterity._require('x', x, '-Infinity', 'Infinity');
    RETURN CASE
        WHEN x <= 0 THEN 0
        WHEN x = 'Infinity' THEN 1
        ELSE posterity._cdf(shape, 1e60, posterity._log_ratio(x, mean))
    END;
END $$;
COMMENT ON FUNCTION posterity.gamma_cdf IS 'The probability that a Gamma(shape, rate) variable is at most x.';

CREATE OR REPLACE FUNCTION posterity.gamma_quantile(shape float8, rate float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mean float8 := posterity._require_shape('shape', shape) / posterity._require_scale('rate', rate);
BEGIN
    RETURN posterity._exp(ln(mean) + posterity._quantile(shape, 1e60, posterity._require('p', p, 0, 1)));
END $$;
COMMENT ON FUNCTION posterity.gamma_quantile IS 'The value below which Gamma(shape, rate) has probability p.';

CREATE OR REPLACE FUNCTION posterity.student_t_cdf(df float8, mu float8, scale float8, x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shape float8 := least(posterity._require('df', df, 1e-10, 'Infinity') / 2, 1e60);
    distance float8 := posterity._require('x', x, '-Infinity', 'Infinity') - posterity._require('mu', mu, -1e100, 1e100);
    log_tail float8;
BEGIN
    scale := posterity._require_scale('scale', scale);
    log_tail := ln(0.5::float8) + CASE
        WHEN distance = 0 THEN 0
        WHEN abs(distance) = 'Infinity' THEN '-Infinity'
        ELSE posterity._log_cdf(
            shape, 0.5, -2 * posterity._log_ratio(abs(distance), scale), posterity._log_peak(shape, 0.5)
        )
    END;
    RETURN CASE WHEN distance < 0 THEN posterity._exp(log_tail) ELSE 1 - posterity._exp(log_tail) END;
END $$;
COMMENT ON FUNCTION posterity.student_t_cdf IS 'The probability that mu + scale * T is at most x, for Student''s T.';

CREATE OR REPLACE FUNCTION posterity.student_t_quantile(df float8, mu float8, scale float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shape float8 := least(posterity._require('df', df, 1e-10, 'Infinity') / 2, 1e60);
    tails float8 := 2 * least(posterity._require('p', p, 0, 1), 1 - p);
BEGIN
    RETURN posterity._require('mu', mu, -1e100, 1e100) + sign(p - 0.5) * posterity._exp(
        ln(posterity._require_scale('scale', scale)) - posterity._quantile(shape, 0.5, tails) / 2
    );
END $$;
COMMENT ON FUNCTION posterity.student_t_quantile IS 'The value below which mu + scale * T has probability p.';

CREATE OR REPLACE FUNCTION posterity.normal_cdf(mu float8, sd float8, x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN posterity.student_t_cdf('Infinity', mu, posterity._require_scale('sd', sd), x);
END $$;
COMMENT ON FUNCTION posterity.normal_cdf IS 'The probability that a Normal(mu, sd) variable is at most x.';

CREATE OR REPLACE FUNCTION posterity.normal_quantile(mu float8, sd float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 20000 SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN posterity.student_t_quantile('Infinity', mu, posterity._require_scale('sd', sd), p);
END $$;
COMMENT ON FUNCTION posterity.normal_quantile IS 'The value below which Normal(mu, sd) has probability p.';
