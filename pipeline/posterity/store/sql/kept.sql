-- name: insert
INSERT INTO posterity.kept
SELECT $1, unnest($2::uuid[]), unnest($3::text[]), unnest($4::text[]), unnest($5::bigint[]), unnest($6::bigint[]),
       unnest($7::text[]), decode(unnest($8::text[]), 'base64'), now()
ON CONFLICT DO NOTHING;

-- name: list
SELECT kind, origin, "offset", item, reason, content, kept_at FROM posterity.kept
WHERE pipeline = $1 AND ($2::text IS NULL OR kind = $2) AND ($3::text IS NULL OR strpos(reason, $3) > 0)
ORDER BY kept_at DESC, origin, "offset" DESC, item, reason
LIMIT $4;

-- name: count
SELECT kind, reason, count(*) FROM posterity.kept
WHERE pipeline = $1 AND ($2::text IS NULL OR kind = $2) AND ($3::text IS NULL OR strpos(reason, $3) > 0)
GROUP BY kind, reason ORDER BY count(*) DESC, kind, reason;
