-- name: lock
SELECT fingerprint, config, snapshot, token, NOT isempty(saved) AS has_saved,
       (date_part('epoch', clock_timestamp()) * 1e6)::bigint AS now_us
FROM posterity.pipelines WHERE name = $1 FOR UPDATE;

-- name: label_holder
SELECT set_config('application_name', $1, true);

-- name: forget_activity
SELECT pg_stat_clear_snapshot();

-- name: end_frozen_holder
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = $1 AND datname = current_database() AND usename = current_user
  AND state = 'active' AND wait_event_type = 'Client' AND state_change < clock_timestamp() - make_interval(secs => $2);

-- name: state
SELECT fingerprint, snapshot, token, taken_at, date_part('epoch', clock_timestamp() - taken_at) AS age_seconds,
       ARRAY(SELECT tallies FROM posterity.saves WHERE pipeline = name AND NOT is_repair) AS saved_tallies
FROM posterity.pipelines WHERE name = $1;

-- name: cursors
SELECT partition, cursor, CASE WHEN cursor <> '{{}}' THEN moved_at END AS moved_at
FROM posterity.cursors WHERE pipeline = $1 ORDER BY partition;

-- name: move_cursor
UPDATE posterity.cursors SET cursor = $3::jsonb, moved_at = clock_timestamp() WHERE pipeline = $1 AND partition = $2;

-- name: saved
SELECT date_part('epoch', lower(span))::bigint * 1000000, date_part('epoch', upper(span))::bigint * 1000000
FROM posterity.pipelines, unnest(saved) AS span WHERE name = $1;

-- name: next_snapshot
UPDATE posterity.pipelines SET snapshot = snapshot + 1, token = gen_random_uuid(), taken_at = clock_timestamp()
WHERE name = $1;

-- name: log_change
WITH forgotten AS (
    DELETE FROM posterity.changes WHERE pipeline = $1 AND snapshot < coalesce((
        SELECT min(snapshot) FROM posterity.changes WHERE pipeline = $1 AND taken_at > now() - interval '5min'
    ), $2)
)
INSERT INTO posterity.changes VALUES ($1, $2, $3, now(), $4);

-- name: count_changes
SELECT count(*), count(*) FILTER (WHERE snapshot = $2 + 1 AND follows = $3)
FROM posterity.changes WHERE pipeline = $1 AND snapshot > $2;

-- name: changes
SELECT content FROM posterity.changes WHERE pipeline = $1 AND snapshot > $2;

-- name: share_sizes
SELECT coalesce(max(entry) + 1, 0), coalesce(sum(length(content)) FILTER (WHERE entry = 0), 0),
       coalesce(sum(length(content)) FILTER (WHERE entry > 0), 0)
FROM posterity.shares WHERE pipeline = $1 AND partition = $2;

-- name: share
SELECT content FROM posterity.shares WHERE pipeline = $1 AND partition = $2;

-- name: append_share
INSERT INTO posterity.shares VALUES ($1, $2, $3, $4);

-- name: clear_share
DELETE FROM posterity.shares WHERE pipeline = $1 AND partition = $2;

-- name: spans
SELECT coalesce(range_agg(tstzrange(to_timestamp(since), to_timestamp(until))), '{{}}')::text
FROM unnest($1::float8[], $2::float8[]) AS span (since, until);

-- name: supersede_saves
-- Says whether an earlier save is left partly in force.
WITH replaced AS (
    DELETE FROM posterity.saves WHERE pipeline = $1 AND buckets <@ $2::tstzmultirange
)
SELECT EXISTS (
    SELECT FROM posterity.saves
    WHERE pipeline = $1 AND buckets && $2::tstzmultirange AND NOT buckets <@ $2::tstzmultirange
);

-- name: record_save
WITH pipeline AS (
    UPDATE posterity.pipelines SET saved = saved + $2::tstzmultirange WHERE name = $1 RETURNING snapshot
)
INSERT INTO posterity.saves SELECT $1, snapshot + 1, $2::tstzmultirange, $3::jsonb, $4, now() FROM pipeline;
