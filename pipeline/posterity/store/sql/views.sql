-- name: create
CREATE OR REPLACE VIEW {view} AS SELECT {columns} FROM {source};
COMMENT ON VIEW {view} IS {comment};

-- name: comment_column
COMMENT ON COLUMN {view}.{column} IS {comment};

-- name: pipeline
CREATE VIEW {schema}.pipeline$health AS
WITH tallies AS (
    SELECT key, sum(value::numeric)::bigint AS count
    FROM (
        SELECT cursor -> 'tallies' FROM posterity.cursors WHERE pipeline = {name}
        UNION ALL
        SELECT tallies FROM posterity.saves WHERE pipeline = {name} AND NOT is_repair
    ) AS part (tallies), jsonb_each(tallies)
    GROUP BY key
)
SELECT snapshot, taken_at, clock_timestamp() - taken_at AS snapshot_age, counts.*,
       (SELECT coalesce(sum((cursor -> 'window_events')::numeric), 0)::bigint
        FROM posterity.cursors WHERE pipeline = {name}) AS window_events,
       saved
FROM posterity.pipelines, (
    SELECT coalesce(max(count) FILTER (WHERE key = 'accepted'), 0) AS accepted,
           coalesce(max(count) FILTER (WHERE key = 'duplicate'), 0) AS duplicate,
           coalesce(max(count) FILTER (WHERE key = 'ignored'), 0) AS ignored,
           coalesce(max(count) FILTER (WHERE key = 'rejected'), 0) AS rejected,
           coalesce(max(count) FILTER (WHERE key = 'late'), 0) AS late,
           coalesce(max(count) FILTER (WHERE key = 'unmatched'), 0) AS unmatched,
           coalesce(max(count) FILTER (WHERE key = 'conflicting'), 0) AS conflicting,
           coalesce(sum(count) FILTER (WHERE starts_with(key, 'outside:')), 0)::bigint AS outside,
           coalesce(sum(count) FILTER (WHERE starts_with(key, 'skipped:')), 0)::bigint AS skipped
    FROM tallies
) AS counts
WHERE name = {name};
COMMENT ON VIEW {schema}.pipeline$health IS 'One row: the newest snapshot, the tallies, and the buckets saved by replays.';

CREATE VIEW {schema}.pipeline$records WITH (security_barrier) AS
SELECT kind, reason, origin, "offset", item, content, kept_at FROM posterity.kept WHERE pipeline = {name};
COMMENT ON VIEW {schema}.pipeline$records IS 'Records set aside as rejected, skipped or late, with their reasons.';

CREATE VIEW {schema}.pipeline$priors AS
SELECT metric, basis -> 'prior' AS prior, basis ->> 'source' AS source,
       to_timestamp((basis ->> 'now_us')::bigint / 1e6) AS newest_event, due_at IS NULL AS up_to_date, basis
FROM (SELECT metric, basis::jsonb, due_at FROM posterity.bases WHERE pipeline = {name}) AS stored;
COMMENT ON VIEW {schema}.pipeline$priors IS 'The prior in force for each metric, and whether every key reflects it.';
