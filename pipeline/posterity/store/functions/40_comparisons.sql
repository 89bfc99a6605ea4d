-- The probability that one posterior exceeds another.

CREATE OR REPLACE FUNCTION posterity.gamma_exceeds(shape1 float8, rate1 float8, shape2 float8, rate2 float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 5000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mean1 float8 := posterity._require_shape('shape1', shape1) / posterity._require_scale('rate1', rate1);
    mean2 float8 := posterity._require_shape('shape2', shape2) / posterity._require_scale('rate2', rate2);
BEGIN
    RETURN posterity._cdf(shape2, shape1, posterity._log_ratio(mean1, mean2));
END $$;
COMMENT ON FUNCTION posterity.gamma_exceeds IS 'The probability that the first Gamma variable exceeds the second.';

CREATE OR REPLACE FUNCTION posterity._below(a1 float8, b1 float8, a2 float8, b2 float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
-- The first's density times the second's CDF, by the trapezoid rule in t, where d = knee + width * sinh(t). That puts
-- nodes close where the density bends and far apart along the long tail of a small shape. Each pass halves the step.
DECLARE
    knee float8 := ln(greatest(1, 1 / a1) / greatest(1, 1 / b1));
    width float8 := 3 * sqrt(1 / greatest(a1, 1) + 1 / greatest(b1, 1));
    low float8 := -asinh(2.5 + 30 / a1 / width);
    span float8 := asinh(2.5 + 30 / b1 / width) - low;
    shift float8 := ln((a1 / b1) / (a2 / b2));
    peak1 float8 := posterity._log_peak(a1, b1);
    peak2 float8 := posterity._log_peak(a2, b2);
    total float8 := 0;
    estimate float8 := 0;
    previous float8;
    t float8;
    d float8;
    log_density float8;
BEGIN
    FOR pass IN 1..14 LOOP
        FOR node IN 1..(1 << pass) BY 2 LOOP
            t := low + span * node / (1 << pass);
            d := knee + width * sinh(t);
            log_density := peak1 + posterity._log_fall(a1, b1, d) + ln(width * cosh(t));
            CONTINUE WHEN log_density < -32;
            total := total + posterity._exp(greatest(log_density + posterity._log_cdf(a2, b2, d + shift, peak2), -600));
        END LOOP;
        previous := estimate;
        estimate := total * span / (1 << pass);
        EXIT WHEN span / (1 << pass) < 0.125 AND abs(estimate - previous) < 1e-10;
    END LOOP;
    RETURN CASE WHEN estimate < 1e-200 THEN 0 ELSE least(estimate, 1) END;
END $$;
COMMENT ON FUNCTION posterity._below IS 'Internal: the probability that the second Beta is below the first, narrower one.';

CREATE OR REPLACE FUNCTION posterity.beta_exceeds(alpha1 float8, beta1 float8, alpha2 float8, beta2 float8)
RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE COST 200000 SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spread1 float8 := 1 / posterity._require_shape('alpha1', alpha1) + 1 / posterity._require_shape('beta1', beta1);
    spread2 float8 := 1 / posterity._require_shape('alpha2', alpha2) + 1 / posterity._require_shape('beta2', beta2);
BEGIN
    IF spread1 <= spread2 THEN
        RETURN posterity._below(alpha1, beta1, alpha2, beta2);
    END IF;
    -- X exceeds Y exactly when 1 - Y exceeds 1 - X.
    RETURN posterity._below(beta2, alpha2, beta1, alpha1);
END $$;
COMMENT ON FUNCTION posterity.beta_exceeds IS 'The probability that the first Beta variable exceeds the second.';
