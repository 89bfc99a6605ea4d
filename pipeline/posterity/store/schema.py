"""The tables that all pipelines share, as the migrations must leave them. docs/formats.md says what each holds."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB, TSTZMULTIRANGE

metadata = sa.MetaData(schema="posterity")
_TIME = sa.DateTime(timezone=True)


def _pipeline() -> sa.Column[str]:
    return sa.Column("pipeline", sa.ForeignKey("pipelines.name", ondelete="CASCADE"), primary_key=True)


sa.Table(
    "pipelines",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("config", sa.Text, nullable=False),
    sa.Column("snapshot", sa.BigInteger, nullable=False),
    sa.Column("token", sa.Uuid, nullable=False),
    sa.Column("taken_at", _TIME),
    sa.Column("saved", TSTZMULTIRANGE, nullable=False),
)
sa.Table(
    "cursors",
    metadata,
    _pipeline(),
    sa.Column("partition", sa.Integer, primary_key=True),
    sa.Column("cursor", JSONB, nullable=False),
    sa.Column("moved_at", _TIME, nullable=False),
)
sa.Table(
    "shares",
    metadata,
    _pipeline(),
    sa.Column("partition", sa.Integer, primary_key=True),
    sa.Column("entry", sa.Integer, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
sa.Table(
    "changes",
    metadata,
    _pipeline(),
    sa.Column("snapshot", sa.BigInteger, primary_key=True),
    sa.Column("follows", sa.Uuid, nullable=False),
    sa.Column("taken_at", _TIME, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
sa.Table(
    "saves",
    metadata,
    _pipeline(),
    sa.Column("snapshot", sa.BigInteger, primary_key=True),
    sa.Column("buckets", TSTZMULTIRANGE, nullable=False),
    sa.Column("tallies", JSONB, nullable=False),
    sa.Column("is_repair", sa.Boolean, nullable=False),
    sa.Column("saved_at", _TIME, nullable=False),
)
sa.Table(
    "bases",
    metadata,
    _pipeline(),
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("basis", sa.Text, nullable=False),
    sa.Column("outline", sa.LargeBinary, nullable=False),
    sa.Column("upkeep", JSONB, nullable=False),
    sa.Column("due_at", _TIME),
)
sa.Table(
    "kept",
    metadata,
    _pipeline(),
    sa.Column("id", sa.Uuid, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("origin", sa.Text),
    sa.Column("offset", sa.BigInteger),
    sa.Column("item", sa.BigInteger),
    sa.Column("reason", sa.Text),
    sa.Column("content", sa.LargeBinary),
    sa.Column("kept_at", _TIME, nullable=False),
)
