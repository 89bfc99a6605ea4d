-- A metric's $posterior function. It is one SELECT, so Postgres inlines it: a condition on a key reaches the cells, and
-- a column that the caller does not ask for is never worked out.

-- name: create
CREATE OR REPLACE FUNCTION {function} (since timestamp = NULL, until timestamp = NULL, by text[] = NULL)
RETURNS SETOF {view} LANGUAGE {language} STABLE PARALLEL SAFE AS {body};
COMMENT ON FUNCTION {function} IS {comment};

-- name: refusal
BEGIN RAISE feature_not_supported USING MESSAGE = {message}; END

-- name: body
WITH basis AS MATERIALIZED (
    SELECT basis, prior, coalesce(nullif(basis -> 'pending_prior', 'null'), prior) AS pending_prior,
           greatest(newest_event, bound.until) AS now, newest_event,
           to_timestamp((basis ->> 'open_us')::bigint / 1e6) AS first_open,
           coalesce({bucket_before_until}, to_timestamp((basis ->> 'current_us')::bigint / 1e6)) AS current_bucket
    FROM {priors}, (SELECT nullif($2, 'infinity') AT TIME ZONE {zone} AS until) AS bound
    WHERE metric = {metric}
)
SELECT {columns}
FROM (
    SELECT {sums}
    FROM (
        SELECT {merged}
        FROM {history} AS cell ({cell_columns})
        WHERE bucket >= coalesce($1, '-infinity') AT TIME ZONE {zone}
          AND bucket < coalesce($2, 'infinity') AT TIME ZONE {zone}
          AND posterity._are_keys($3, {key_names})
        GROUP BY {positions}
    ) AS merged
    CROSS JOIN LATERAL (SELECT {weight} AS weight) AS decay
    {waiting}
    GROUP BY {groups}
    HAVING count(*) > 0
) AS summed
LEFT JOIN (
    SELECT found -> 'values' AS keys, found -> 'prior' AS prior
    FROM basis, jsonb_array_elements(basis -> 'groups') AS found
    WHERE $3 IS NULL OR $3 @> {prior_by}
) AS own ON {in_group}
CROSS JOIN LATERAL (
    SELECT coalesce(own.prior, (SELECT prior FROM basis)) AS settled,
           coalesce(own.prior, (SELECT pending_prior FROM basis)) AS young
) AS priors
CROSS JOIN LATERAL ({seen}) AS seen
CROSS JOIN LATERAL {correction} AS correction (share, trust)
CROSS JOIN LATERAL ({corrected}) AS corrected
CROSS JOIN LATERAL ({marginal}) AS marginal (mean, sd, low, high)
CROSS JOIN LATERAL ({exact}) AS exact

-- name: open_bucket
-- Without forgetting, settled buckets are all alike.
CASE WHEN bucket >= (SELECT first_open FROM basis) THEN bucket END

-- name: weight
(0.5::float8 ^ least(greatest(date_part('epoch', (SELECT current_bucket FROM basis) - bucket), 0) / {half_life_s}, 200))::numeric

-- name: waiting
LEFT JOIN (
    SELECT to_timestamp((shape ->> 'bucket')::bigint / 1e6) AS start,
           (shape -> 'youngest')::float8 + date_part('epoch', now - newest_event) AS youngest,
           posterity._floats(shape -> 'scores') AS scores, posterity._floats(shape -> 'weights') AS weights
    FROM basis, jsonb_array_elements(basis -> 'shapes') AS shape
    OFFSET 0
) AS shape ON shape.start = bucket
LEFT JOIN LATERAL (
    SELECT * FROM posterity._waiting(
        trials_started,
        date_part('epoch', (SELECT now FROM basis) - bucket) - (start_ticks / trials_started + 0.5) * {tick_s} + 0.5,
        sqrt((trials_started * start_squares - start_ticks * start_ticks)::float8) / trials_started * {tick_s},
        youngest, scores, weights,
        (SELECT posterity._floats(basis #> '{{delay, ages_s}}') FROM basis),
        (SELECT posterity._floats(basis #> '{{delay, shares}}') FROM basis),
        (SELECT posterity._floats(basis #> '{{delay, doubts}}') FROM basis)
    )
    WHERE bucket >= (SELECT first_open FROM basis)
    OFFSET 0
) AS waiting ON true

-- name: waiting_sums
coalesce(round(sum(waiting.pending)), 0)::bigint AS pending, sum(missing * weight) AS missing,
sum(spread * weight) AS spread, sum(doubt * weight) AS doubt

-- name: correction
posterity._correction(pending, trials_started, missing, spread, doubt, seen.outcomes, seen.successes, seen.n)
