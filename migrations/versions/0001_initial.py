"""The shared tables, and the SQL mathematics."""

from importlib.resources import files

from alembic import op

revision = "0001"
down_revision = None

_PIPELINE = "pipeline text NOT NULL REFERENCES posterity.pipelines ON DELETE CASCADE"
_TABLES = f"""
CREATE TABLE posterity.pipelines (
    name text PRIMARY KEY,
    fingerprint text NOT NULL,
    config text NOT NULL,
    snapshot bigint NOT NULL,
    token uuid NOT NULL,
    taken_at timestamptz,
    saved tstzmultirange NOT NULL
);
CREATE TABLE posterity.cursors (
    {_PIPELINE},
    partition integer,
    cursor jsonb NOT NULL,
    moved_at timestamptz NOT NULL,
    PRIMARY KEY (pipeline, partition)
);
CREATE TABLE posterity.shares (
    {_PIPELINE},
    partition integer,
    entry integer,
    content bytea NOT NULL,
    PRIMARY KEY (pipeline, partition, entry)
);
CREATE TABLE posterity.changes (
    {_PIPELINE},
    snapshot bigint,
    follows uuid NOT NULL,
    taken_at timestamptz NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (pipeline, snapshot)
);
CREATE TABLE posterity.saves (
    {_PIPELINE},
    snapshot bigint,
    buckets tstzmultirange NOT NULL,
    tallies jsonb NOT NULL,
    is_repair boolean NOT NULL,
    saved_at timestamptz NOT NULL,
    PRIMARY KEY (pipeline, snapshot)
);
CREATE TABLE posterity.bases (
    {_PIPELINE},
    metric text,
    basis text NOT NULL,
    outline bytea NOT NULL,
    upkeep jsonb NOT NULL,
    due_at timestamptz,
    PRIMARY KEY (pipeline, metric)
);
CREATE TABLE posterity.kept (
    {_PIPELINE},
    id uuid,
    kind text NOT NULL,
    origin text,
    "offset" bigint,
    item bigint,
    reason text,
    content bytea,
    kept_at timestamptz NOT NULL,
    PRIMARY KEY (pipeline, id)
);

-- These are written at every snapshot, and compressing them would cost more than it saves.
ALTER TABLE posterity.bases ALTER basis SET STORAGE EXTERNAL, ALTER outline SET STORAGE EXTERNAL;
ALTER TABLE posterity.shares ALTER content SET STORAGE EXTERNAL;
ALTER TABLE posterity.changes ALTER content SET STORAGE EXTERNAL;
"""


def upgrade() -> None:
    connection = op.get_bind()
    connection.exec_driver_sql(_TABLES)
    store = files("posterity.store")
    functions = sorted((store / "functions").iterdir(), key=lambda file: file.name)
    for file in (*functions, store / "sql" / "roll_up_support.sql"):
        if file.name.endswith(".sql"):
            connection.exec_driver_sql(file.read_text(encoding="utf-8"))
