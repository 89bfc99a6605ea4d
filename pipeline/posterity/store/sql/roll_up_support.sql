-- What each metric's $posterior function calls. The correction for delay is that of posterity.inference.pending and
-- posterity.inference.starts, which explain it; a test holds the two to the same answers.

CREATE OR REPLACE FUNCTION posterity._are_keys(asked text[], known text[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
    IF NOT asked <@ known THEN
        RAISE invalid_parameter_value USING MESSAGE = 'by must list some of the key fields ' || known::text;
    END IF;
    RETURN true;
END $$;
COMMENT ON FUNCTION posterity._are_keys IS 'Internal: refuses a roll-up by a field that is no key.';

CREATE OR REPLACE FUNCTION posterity._floats(list jsonb) RETURNS float8[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT translate(list::text, '[]', '{}')::float8[]
$$;
COMMENT ON FUNCTION posterity._floats IS 'Internal: a JSON list of numbers as an array.';

CREATE OR REPLACE FUNCTION posterity._waiting(
    trials float8, mean_age float8, sd_age float8,
    youngest float8, scores float8[], weights float8[], edges float8[], shares float8[], doubts float8[],
    OUT pending float8, OUT missing float8, OUT spread float8, OUT doubt float8
) LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000 AS $$
DECLARE
    stretch float8 := sd_age;
    age float8;
    weight float8;
    band integer;
    next integer;
    along float8;
    share float8;
BEGIN
    IF scores IS NOT NULL AND trials > 2 AND sd_age > 0 THEN
        stretch := CASE WHEN scores[1] < 0 THEN least(greatest((mean_age - youngest) / -scores[1], 0), sd_age) ELSE 0 END;
    ELSE
        scores := '{-1, 1}';
        weights := '{0.5, 0.5}';
    END IF;
    pending := 0;
    missing := 0;
    spread := 0;
    doubt := 0;
    FOR point IN 1 .. cardinality(scores) LOOP
        age := mean_age + scores[point] * stretch + 1e-3;
        band := width_bucket(age, edges);
        EXIT WHEN band = cardinality(edges);  -- Scores rise, so the rest are past the window too.
        next := band + 1;
        weight := weights[point] * trials;
        along := (age - edges[band]) / (edges[next] - edges[band]);
        share := coalesce(shares[band] + along * (shares[next] - shares[band]), 0);
        pending := pending + weight;
        missing := missing + weight * (1 - share);
        spread := spread + weight * share * (1 - share);
        doubt := doubt + weight * coalesce((1 - along) * shares[band] * doubts[band] + along * shares[next] * doubts[next], 0);
    END LOOP;
END $$;
COMMENT ON FUNCTION posterity._waiting IS 'Internal: sums, over the trials of a cell, of the delay curve at their ages.';

CREATE OR REPLACE FUNCTION posterity._correction(
    pending bigint, trials float8, missing float8, spread float8, doubt float8,
    outcomes float8, successes float8, n float8,
    OUT share float8, OUT trust float8
) LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    observed float8 := nullif(greatest(trials - missing, 0), 0);
    least_share float8 := coalesce(successes / nullif(n, 0), 0);
    most_share float8;
    reach float8;
    rate float8;
BEGIN
    share := 1;
    trust := 1;
    IF pending = 0 THEN
        RETURN;
    END IF;
    share := least(greatest(1 - missing / trials, 0), 1);
    doubt := coalesce(doubt / observed, 0);
    IF successes IS NULL THEN
        trust := 1 / (1 + outcomes * doubt ^ 2);
        RETURN;
    END IF;
    reach := exp(2 * least(doubt, 20));
    IF share / reach < least_share THEN
        most_share := least(greatest(share * reach, least_share), 1);
        share := sqrt(least_share * most_share);
        doubt := ln(most_share / least_share) / 4;
    END IF;
    IF n > successes THEN
        rate := successes / (n * share + 1);
        trust := (1 - rate) / (1 - rate * greatest(1 - coalesce(spread / observed, 1), 0) + (successes + 1) * doubt ^ 2);
    END IF;
END $$;
COMMENT ON FUNCTION posterity._correction IS 'Internal: the share of trials in effect observed, and the weight they merit.';
