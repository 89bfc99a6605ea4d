-- What stock Postgres lacks. It raises an error where a product or exp() underflows, so these keep clear of that.
--
-- Functions whose names begin with an underscore are internal. They run under the search_path that the public ones set.

CREATE OR REPLACE FUNCTION posterity._require(name text, value float8, low float8, high float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    -- NaN sorts above infinity, so this refuses it too.
    IF value NOT BETWEEN low AND high THEN
        RAISE invalid_parameter_value
        USING MESSAGE = concat(name, ' must be between ', low, ' and ', high, ', not ', value);
    END IF;
    RETURN value;
END $$;
COMMENT ON FUNCTION posterity._require IS 'Internal: the argument, if it is within its range.';

CREATE OR REPLACE FUNCTION posterity._require_shape(name text, value float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN posterity._require(name, value, 1e-10, 1e20);
END $$;
COMMENT ON FUNCTION posterity._require_shape IS 'Internal: the argument, if it can be the shape of a distribution.';

CREATE OR REPLACE FUNCTION posterity._require_scale(name text, value float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN posterity._require(name, value, 1e-100, 1e100);
END $$;
COMMENT ON FUNCTION posterity._require_scale IS 'Internal: the argument, if it can be a scale or a rate.';

CREATE OR REPLACE FUNCTION posterity._exp(x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN x < -744 THEN 0 WHEN x > 709 THEN 'Infinity' ELSE exp(x) END;
END $$;
COMMENT ON FUNCTION posterity._exp IS 'Internal: exp(x), or zero or infinity where that is out of range.';

CREATE OR REPLACE FUNCTION posterity._expm1(x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN x < -40 THEN -1 WHEN abs(x) < 1e-20 THEN x ELSE 2 * sinh(x / 2) * exp(x / 2) END;
END $$;
COMMENT ON FUNCTION posterity._expm1 IS 'Internal: exp(x) - 1, accurate near zero.';

CREATE OR REPLACE FUNCTION posterity._log1p(x float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN abs(x) < 1e-20 THEN x WHEN abs(x) < 0.5 THEN 2 * atanh(x / (2 + x)) ELSE ln(1 + x) END;
END $$;
COMMENT ON FUNCTION posterity._log1p IS 'Internal: ln(1 + x), accurate near zero.';

CREATE OR REPLACE FUNCTION posterity._log_ratio(x float8, y float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    RETURN CASE WHEN abs(ln(x) - ln(y)) < 100 THEN ln(x / y) ELSE ln(x) - ln(y) END;
END $$;
COMMENT ON FUNCTION posterity._log_ratio IS 'Internal: ln(x / y), accurate where they are close and safe where not.';

CREATE OR REPLACE FUNCTION posterity._stirling_error(z float8) RETURNS float8
LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    shifted float8 := 0;
    w float8;
BEGIN
    WHILE z < 12 LOOP
        shifted := shifted + (z + 0.5) * ln(1 + 1 / z) - 1;
        z := z + 1;
    END LOOP;
    w := 1 / (z * z);
    RETURN shifted + (1 - w * (1 - w * (1 - w * (1 - w * 1680 / 1188) * 1260 / 1680) * 360 / 1260) / 30) / (12 * z);
END $$;
COMMENT ON FUNCTION posterity._stirling_error IS 'Internal: ln Gamma(z) - (z - 1/2) ln z + z - ln(2 pi) / 2.';
