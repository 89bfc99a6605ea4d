-- The conjugate table, for the $posterior functions, in three kinds of piece.
--
-- `seen_*` turns the exact sums into floats, with a row for each component. `outcomes` and `successes` say how
-- uncertain a correction for delay is.
-- `update_*` gives the parameters, `prior_share`, and the marginal's own parameters a, b and c, after observing `share`
-- of the trials with the weight `trust`.
-- `marginal_*` gives mean, sd, low and high, null where they do not exist.

-- name: seen_trials
SELECT n::float8, successes::float8, (n - successes)::float8 AS failures, 0 AS outcomes

-- name: seen_arrivals
SELECT n::float8, {events}::float8 AS events, {exposure}::float8 AS exposure,
       {events}::float8 + 1 AS outcomes, NULL::float8 AS successes

-- name: seen_counts
SELECT n::float8, place, label, count::float8, (n - count)::float8 AS others, 0 AS outcomes, NULL::float8 AS successes
FROM unnest({labels}, {counts}) WITH ORDINALITY AS category (label, count, place)

-- name: seen_moments
SELECT *, coalesce((n * average) ^ 2 / nullif(scatter, 0), 0) AS outcomes, NULL::float8 AS successes
FROM (SELECT n::float8, {average} AS average, {scatter} AS scatter) AS moments

-- name: seen_vectors
SELECT n::float8, place, label, {averages} AS averages, {scatters} AS scatters, 0 AS outcomes, NULL::float8 AS successes
FROM unnest({labels}) WITH ORDINALITY AS field (label, place)

-- name: average
{total}::float8 / n::float8

-- name: scatter
(n * {name} - {first} * {second})::float8 / n::float8

-- name: update_beta
SELECT alpha, beta, alpha AS a, beta AS b,
       CASE WHEN alpha <= beta THEN alpha_0 / nullif(alpha, 0) ELSE beta_0 / nullif(beta, 0) END AS prior_share
FROM (SELECT ({prior} -> 'alpha')::float8 AS alpha_0, ({prior} -> 'beta')::float8 AS beta_0) AS prior,
LATERAL (
    SELECT alpha_0 + {trust} * seen.successes AS alpha,
           beta_0 + {trust} * greatest(seen.failures - seen.n * (1 - {share}), 0) AS beta
) AS posterior

-- name: update_dirichlet
SELECT a AS alpha, a, b, CASE WHEN a <= b THEN own / a ELSE rest / b END AS prior_share
FROM (
    SELECT sum(alpha) FILTER (WHERE at = seen.place) AS own, sum(alpha) FILTER (WHERE at <> seen.place) AS rest
    FROM unnest(posterity._floats({prior} -> 'alpha')) WITH ORDINALITY AS category (alpha, at)
) AS prior,
LATERAL (SELECT own + seen.count AS a, rest + seen.others AS b) AS posterior

-- name: update_gamma
SELECT shape, rate, shape AS a, rate AS b, ({prior} -> 'shape')::float8 / nullif(shape, 0) AS prior_share
FROM (
    SELECT ({prior} -> 'shape')::float8 + {trust} * seen.events * CASE WHEN {waits} THEN {share} ELSE 1 END AS shape,
           ({prior} -> 'rate')::float8 + {trust} * seen.exposure * CASE WHEN {waits} THEN 1 ELSE {share} END AS rate
) AS posterior

-- name: update_normal
SELECT mu, "precision", mu AS a, 1 / sqrt(nullif("precision", 0)) AS b, weight_0 / nullif("precision", 0) AS prior_share
FROM (SELECT ({prior} -> 'mu')::float8 AS mu_0, ({prior} -> 'precision')::float8 AS weight_0) AS prior,
LATERAL (
    SELECT seen.n * {share} * {trust} / {sigma} ^ 2 AS weight, coalesce(seen.average / nullif({share}, 0), 0) AS average
) AS observed,
LATERAL (
    SELECT weight_0 + weight AS "precision", average + weight_0 * (mu_0 - average) / nullif(weight_0 + weight, 0) AS mu
) AS posterior

-- name: update_normal_inverse_gamma
SELECT mu, kappa, shape, scale, 2 * shape AS a, mu AS b, sqrt(scale / nullif(greatest(shape * kappa, 0), 0)) AS c,
       kappa_0 / nullif(kappa, 0) AS prior_share
FROM (SELECT ({prior} -> 'mu')::float8 AS mu_0, ({prior} -> 'kappa')::float8 AS kappa_0) AS prior,
LATERAL (SELECT seen.n * {share} * {trust} AS n, coalesce(seen.average / nullif({share}, 0), 0) AS average) AS observed,
LATERAL (
    SELECT average + kappa_0 * (mu_0 - average) / nullif(kappa_0 + n, 0) AS mu, kappa_0 + n AS kappa,
           ({prior} -> 'shape')::float8 + n / 2 AS shape,
           ({prior} -> 'scale')::float8
               + (seen.scatter * {trust} + coalesce(kappa_0 * n / nullif(kappa_0 + n, 0), 0) * (average - mu_0) ^ 2) / 2 AS scale
) AS posterior

-- name: update_wishart
-- A known mean is a prior mean of infinite weight: `pull` is then n.
SELECT mu, kappa, df, scales, scales[seen.place] AS scale, {marginal}
FROM (
    SELECT coalesce(posterity._floats({prior} -> 'mu'), {mean}) AS mu_0, ({prior} -> 'kappa')::float8 AS kappa_0,
           posterity._floats({prior} -> 'scale') AS scale_0, ({prior} -> 'df')::float8 AS df_0, seen.n * {share} AS n
) AS prior,
LATERAL (
    SELECT kappa_0 + n AS kappa, df_0 + n AS df, coalesce(kappa_0 * n / nullif(kappa_0 + n, 0), n) AS pull, ARRAY(
        SELECT coalesce(average / nullif({share}, 0), 0) - centre FROM unnest(seen.averages, mu_0) AS field (average, centre)
    ) AS offsets
) AS counts,
LATERAL (
    SELECT mu_0[seen.place] + offsets[seen.place] * n / nullif(kappa, 0) AS mu, ARRAY(
        SELECT scale_0[seen.place][at] + seen.scatters[seen.place][at] + pull * offsets[seen.place] * offsets[at]
        FROM generate_series(1, {size}) AS at
    ) AS scales, nullif(greatest(df - {size} + 1, 0), 0) AS freedom
) AS posterior

-- name: wishart_mean
freedom AS a, mu AS b, sqrt(scales[seen.place] / nullif(kappa * freedom, 0)) AS c, kappa_0 / nullif(kappa, 0) AS prior_share

-- name: wishart_variance
freedom / 2 AS a, scales[seen.place] / 2 AS b, greatest(df_0, 0) / nullif(greatest(df_0, 0) + n, 0) AS prior_share

-- name: marginal_beta
SELECT a / (a + b), sqrt(a / (a + b) * b / (a + b) / (a + b + 1)),
       posterity.beta_quantile(a, b, 0.025), posterity.beta_quantile(a, b, 0.975)
FROM (SELECT nullif(a, 0) AS a, nullif(b, 0) AS b) AS proper

-- name: marginal_gamma
SELECT a / b, sqrt(a) / b, posterity.gamma_quantile(a, b, 0.025), posterity.gamma_quantile(a, b, 0.975)
FROM (SELECT nullif(a, 0) AS a, nullif(b, 0) AS b) AS proper

-- name: marginal_inverse_gamma
SELECT mean, mean / sqrt(nullif(greatest(a - 2, 0), 0)),
       1 / posterity.gamma_quantile(a, b, 0.975), 1 / posterity.gamma_quantile(a, b, 0.025)
FROM (SELECT nullif(b, 0) AS b, nullif(b, 0) / nullif(greatest(a - 1, 0), 0) AS mean) AS proper

-- name: marginal_normal
SELECT a, b, posterity.normal_quantile(a, b, 0.025), posterity.normal_quantile(a, b, 0.975)

-- name: marginal_student_t
SELECT b, c * sqrt(a / nullif(greatest(a - 2, 0), 0)),
       posterity.student_t_quantile(a, b, c, 0.025), posterity.student_t_quantile(a, b, c, 0.975)
FROM (SELECT nullif(greatest(a, 0), 0) AS a, nullif(c, 0) AS c) AS proper
