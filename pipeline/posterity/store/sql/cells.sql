-- name: create
-- Adding to a cell changes no indexed column, so with room on the page it touches no index.
CREATE TABLE {table} (bucket timestamptz, id uuid, {columns}, PRIMARY KEY (id, bucket)) WITH (fillfactor = 70);
CREATE INDEX ON {table} USING brin (bucket) WITH (autosummarize = on);

-- name: index_slots
CREATE INDEX ON {table} (key_2);

-- name: create_view
-- The condition stands outside the union so that Postgres can still read each side in the order of an index.
CREATE VIEW {view} AS
SELECT * FROM (SELECT *, false AS is_saved FROM {streamed} UNION ALL SELECT *, true FROM {saved}) AS cell
WHERE is_saved OR NOT bucket <@ (SELECT saved FROM posterity.pipelines WHERE name = {pipeline});

-- name: select
SELECT * FROM {table} WHERE {where};

-- name: between
bucket >= to_timestamp($1) AND bucket < to_timestamp($2)

-- name: of_keys
id = ANY ($1::uuid[]) AND bucket >= to_timestamp($2)

-- name: of_id_range
id BETWEEN $1::uuid AND $2::uuid

-- name: within
bucket <@ $1::tstzmultirange AND bucket >= lower($1::tstzmultirange) AND bucket < upper($1::tstzmultirange)

-- name: recent_slots
-- $1 is the first open bucket and $2 is now.
key_2 >= least($1::bigint, coalesce((
    SELECT DISTINCT key_2 FROM {table} WHERE key_2 < $2::bigint ORDER BY key_2 DESC OFFSET 1000 LIMIT 1
), -9223372036854775807))

-- name: any
SELECT 1 FROM {table} LIMIT 1;

-- name: insert
INSERT INTO {table} AS cell (id, bucket, {columns})
SELECT unnest($1::uuid[]), to_timestamp(unnest($2::float8[])), {arrays};

-- name: add
{insertion}
ON CONFLICT (id, bucket) DO UPDATE SET {additions};

-- name: drop_empty
DELETE FROM {table} AS cell
USING unnest($1::uuid[], $2::float8[]) AS lowered (id, seconds)
WHERE cell.id = lowered.id AND cell.bucket = to_timestamp(lowered.seconds) AND {all_zero};

-- name: delete
DELETE FROM {table} WHERE {where};

-- name: first_bucket
SELECT date_part('epoch', min(bucket))::bigint * 1000000 FROM {table} WHERE {where};

-- name: by_bucket
SELECT bucket, {sums} FROM {table} GROUP BY bucket;

-- name: count
SELECT count(*) FROM {table};
