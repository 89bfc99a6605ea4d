-- name: is_migrated
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'posterity' AND tablename = 'alembic_version');

-- name: revision
SELECT version_num FROM posterity.alembic_version;

-- name: lock
-- The number is "posterit" in ASCII.
SET LOCAL lock_timeout = '5min';
SELECT pg_advisory_xact_lock(8101821134059891060);

-- name: server
SELECT current_setting('server_version_num')::integer, current_setting('server_encoding');

-- name: schema_exists
SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1);

-- name: create_schema
CREATE SCHEMA {schema};

-- name: registered
SELECT fingerprint, config FROM posterity.pipelines WHERE name = $1;

-- name: register
WITH pipeline AS (
    INSERT INTO posterity.pipelines VALUES ($1, $2, $3, 0, gen_random_uuid(), NULL, '{{}}') RETURNING name
)
INSERT INTO posterity.cursors SELECT name, generate_series(0, $4::integer - 1), '{{}}', now() FROM pipeline;

-- name: reconfigure
UPDATE posterity.pipelines SET config = $2 WHERE name = $1;

-- name: columns
SELECT attname::text FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum;

-- name: own_objects
-- Those with the given names, in an order in which they can be dropped.
SELECT kind, string_agg(name, ', ') FROM (
    SELECT 'FUNCTION' AS kind, oid::regprocedure::text AS name, pronamespace AS schema, proname AS label FROM pg_proc
    UNION ALL
    SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END, oid::regclass::text, relnamespace, relname
    FROM pg_class WHERE relkind IN ('v', 'r')
) AS object
WHERE schema = (SELECT oid FROM pg_namespace WHERE nspname = $1) AND label::text = ANY ($2::text[])
GROUP BY kind ORDER BY array_position('{{FUNCTION,VIEW,TABLE}}', kind);

-- name: drop
DROP {kind} {names};

-- name: unregister
DELETE FROM posterity.pipelines WHERE name = $1;

-- name: schema_in_use
SELECT EXISTS (
    SELECT FROM pg_depend JOIN pg_namespace ON refclassid = 'pg_namespace'::regclass AND refobjid = pg_namespace.oid
    WHERE nspname = $1 AND deptype = 'n'
);
