-- name: create
CREATE TABLE {table} (
    id uuid, newest_us bigint NOT NULL, version bigint NOT NULL, {columns}, totals text, item smallint,
    PRIMARY KEY (id, item)
) WITH (autovacuum_vacuum_scale_factor = 0.1);
CREATE INDEX ON {table} (low);
CREATE INDEX ON {table} (mean);

-- name: index_field
CREATE INDEX ON {table} ({column} text_pattern_ops);

-- name: clear
DELETE FROM {table};

-- name: take
DELETE FROM {table} WHERE id = ANY ($1::uuid[]) RETURNING {columns};

-- name: take_stale
DELETE FROM {table} WHERE id BETWEEN $1::uuid AND $2::uuid AND version < $3 AND newest_us >= $4 RETURNING {columns};

-- name: totals
SELECT {columns} FROM {table};

-- name: slice_end
SELECT id FROM {table} WHERE id >= $1::uuid ORDER BY id OFFSET $2 LIMIT 1;

-- name: count_wrong
SELECT count(*)
FROM (SELECT id, totals FROM {table} WHERE item = 0) AS stored
FULL JOIN (SELECT id, {sums} AS totals FROM {cells} GROUP BY id) AS summed USING (id)
WHERE stored.totals IS DISTINCT FROM summed.totals;

-- name: is_bloated
SELECT n_dead_tup > $2::bigint + n_live_tup / 2 FROM pg_stat_user_tables WHERE relid = to_regclass($1);

-- name: vacuum
-- It waits for no lock, and takes none that would hold up a reader or a snapshot.
VACUUM (SKIP_LOCKED, TRUNCATE false, PARALLEL 0) {table};

-- name: bases
SELECT metric, basis, outline, upkeep, due_at <= clock_timestamp() AS is_due FROM posterity.bases WHERE pipeline = $1
ORDER BY due_at;

-- name: any_due
SELECT EXISTS (SELECT FROM posterity.bases WHERE pipeline = $1 AND due_at <= clock_timestamp());

-- name: store_basis
INSERT INTO posterity.bases VALUES ($1, $2, $3, $4, $5::jsonb, to_timestamp($6::bigint / 1e6))
ON CONFLICT (pipeline, metric) DO UPDATE
SET basis = excluded.basis, outline = excluded.outline, upkeep = excluded.upkeep, due_at = excluded.due_at;
