-- name: reading
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET LOCAL jit = off;

-- name: writing
-- Read committed, whatever the database's default: a writer must see what the last holder of the lock wrote.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL jit = off;
-- Writers look rows up by id. Statistics know nothing yet of a new table or bucket, and would have them scan it.
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
SET LOCAL lock_timeout = '2s';
SET LOCAL statement_timeout = '10min';
SET LOCAL idle_in_transaction_session_timeout = '15s';

-- name: allow_scans
SET LOCAL enable_seqscan = on;
SET LOCAL enable_bitmapscan = on;

-- name: allow_pause
SELECT set_config('idle_in_transaction_session_timeout', (15000 + $1::bigint)::text, true);

-- name: pages
-- A value must stay under 1 GB.
WITH found AS ({rows})
SELECT string_agg(line, E'\n')
FROM (SELECT {line} AS line, row_number() OVER () >> 14 AS page FROM found WHERE {where}) AS lines
GROUP BY page;
