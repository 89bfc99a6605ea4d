-- One distribution underlies all the others: that of D = ln((A / a) / (B / b)), where A and B are independent Gamma
-- variables of shapes a and b. The log odds of a Beta are D + ln(a / b); the logarithm of a Gamma over its mean is D
-- with b infinite; the logarithm of a squared Student t is D with a = 1/2 and b = df / 2.
--
-- D has its mode at zero and a log-concave density, and swapping a and b negates it. Measuring from the mode is what
-- keeps the digits when the shapes are huge, and logarithms keep them when the shapes are tiny.

CREATE OR REPLACE FUNCTION posterity._log_peak(a float8, b float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN ln(a * b / (a + b) / (2 * pi())) / 2
        + posterity._stirling_error(a + b) - posterity._stirling_error(a) - posterity._stirling_error(b);
END $$;
COMMENT ON FUNCTION posterity._log_peak IS 'Internal: the log density of D at its mode.';

CREATE OR REPLACE FUNCTION posterity._log_fall(a float8, b float8, d float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE
        WHEN a > b THEN posterity._log_fall(b, a, -d)
        WHEN d > 400 THEN -b * d - (a + b) * ln(a / (a + b))
        ELSE a * d - (a + b) * posterity._log1p(a / (a + b) * posterity._expm1(d))
    END;
END $$;
COMMENT ON FUNCTION posterity._log_fall IS 'Internal: the log density of D at d, less that at its mode.';

CREATE OR REPLACE FUNCTION posterity._tail_fraction(a float8, b float8, d float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
-- The continued fraction of the incomplete beta function in the form of DiDonato and Morris (1992), by Lentz's method.
DECLARE
    odds float8 := exp(greatest(d + ln(a / b), -230));
    x float8 := odds / (1 + odds);
    excess float8 := 1 - a * posterity._expm1(d) / (1 + odds);
    fraction float8 := a * excess / (a + 1);
    above float8 := fraction;
    below float8 := 0;
    shared float8;
    numerator float8;
    denominator float8;
BEGIN
    FOR m IN 1..1000 LOOP
        shared := m * (b - m) * x / (a + (2 * m - 1));
        numerator := shared * (a + (m - 1)) * (a + b + (m - 1)) * x / (a + (2 * m - 1));
        denominator := m + shared + (a + m) * (excess + m * (2 - x)) / (a + (2 * m + 1));
        below := 1 / (denominator + numerator * below);
        above := denominator + numerator / above;
        fraction := fraction * above * below;
        EXIT WHEN abs(above * below - 1) < 1e-14;
    END LOOP;
    RETURN fraction;
END $$;
COMMENT ON FUNCTION posterity._tail_fraction IS 'Internal: the density of D over its CDF, in the lower tail.';

CREATE OR REPLACE FUNCTION posterity._log_lower_tail(a float8, b float8, d float8, peak float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
-- With large shapes the fraction is slow near the mode. It is then taken four deviations out, and the rest of the way
-- is integrated by the 12-point Gauss-Legendre rule.
DECLARE
    nodes CONSTANT float8[] := '{0.1252334085114689, 0.3678314989981802, 0.5873179542866175,
                                 0.7699026741943047, 0.9041172563704749, 0.9815606342467192}';
    weights CONSTANT float8[] := '{0.2491470458134028, 0.2334925365383548, 0.2031674267230659,
                                   0.1600783285433462, 0.1069393259953184, 0.0471753363865118}';
    start float8 := -4 * sqrt(1 / a + 1 / b);
    half float8 := (d - start) / 2;
    mass float8;
BEGIN
    IF least(a, b) < 200 OR d <= start THEN
        RETURN peak + posterity._log_fall(a, b, d) - ln(posterity._tail_fraction(a, b, d));
    END IF;
    mass := exp(posterity._log_fall(a, b, start)) / posterity._tail_fraction(a, b, start);
    FOR i IN 1..6 LOOP
        mass := mass + half * weights[i] * (
            exp(posterity._log_fall(a, b, start + half * (1 - nodes[i])))
            + exp(posterity._log_fall(a, b, start + half * (1 + nodes[i])))
        );
    END LOOP;
    RETURN peak + ln(mass);
END $$;
COMMENT ON FUNCTION posterity._log_lower_tail IS 'Internal: ln P(D <= d), for d no further up than about the mode.';

CREATE OR REPLACE FUNCTION posterity._log_cdf(a float8, b float8, d float8, peak float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    IF d <= posterity._log1p(1 / a) - posterity._log1p(1 / b) THEN
        RETURN least(posterity._log_lower_tail(a, b, d, peak), 0);
    END IF;
    RETURN ln(-posterity._expm1(least(posterity._log_lower_tail(b, a, -d, peak), -1e-16)));
END $$;
COMMENT ON FUNCTION posterity._log_cdf IS 'Internal: ln P(D <= d), given the log peak.';

CREATE OR REPLACE FUNCTION posterity._cdf(a float8, b float8, d float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN posterity._exp(posterity._log_cdf(a, b, d, posterity._log_peak(a, b)));
END $$;
COMMENT ON FUNCTION posterity._cdf IS 'Internal: P(D <= d).';

CREATE OR REPLACE FUNCTION posterity._first_guess(a float8, b float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
-- Abramowitz and Stegun 26.2.23 and 26.5.22 where they hold, and otherwise the mode.
DECLARE
    t float8 := sqrt(-2 * ln(p));
    z float8 := t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)));
    h float8;
BEGIN
    IF least(a, b) < greatest(1, z * z / 8) THEN
        RETURN 0;
    END IF;
    h := 2 / (1 / (2 * a - 1) + 1 / (2 * b - 1));
    RETURN (1 / (b - 0.5) - 1 / (a - 0.5)) * (z * z + 2 - 4 / h) / 6 - 2 * z * sqrt(h + (z * z - 3) / 6) / h;
END $$;
COMMENT ON FUNCTION posterity._first_guess IS 'Internal: a rough quantile of D, for p up to a half.';

CREATE OR REPLACE FUNCTION posterity._quantile(a float8, b float8, p float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
-- Newton's method on the log CDF, which is concave, so that from below it climbs to the root without passing it.
DECLARE
    d float8;
    peak float8;
    log_cdf float8;
    slope float8;
    step float8;
    log_x float8;
    inverse_odds float8;
BEGIN
    IF p > 0.5 THEN
        RETURN -posterity._quantile(b, a, 1 - p);
    ELSIF p = 0 THEN
        RETURN '-Infinity';
    END IF;
    d := posterity._first_guess(a, b, p);
    peak := posterity._log_peak(a, b);
    FOR attempt IN 1..100 LOOP
        log_cdf := posterity._log_cdf(a, b, d, peak);
        slope := exp(peak + posterity._log_fall(a, b, d) - log_cdf);
        step := (ln(p) - log_cdf) / slope;
        IF step < -1 AND abs(d) < 100 THEN
            -- A long step down is taken in ln x, for the Beta's x. In d it could land far beyond the root.
            inverse_odds := b / a * exp(-d);
            log_x := step * inverse_odds / (1 + inverse_odds) - posterity._log1p(inverse_odds);
            d := log_x - ln(-posterity._expm1(log_x)) - ln(a / b);
        ELSE
            d := d + step;
        END IF;
        EXIT WHEN abs(step) * (1 + slope) < 1e-6 * greatest(1, abs(d) / 1000);
    END LOOP;
    RETURN d;
END $$;
COMMENT ON FUNCTION posterity._quantile IS 'Internal: the d for which P(D <= d) = p.';
