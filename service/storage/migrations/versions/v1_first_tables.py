"""Create the first tables."""

from uuid import uuid4

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, String

revision = "1"
down_revision = None


def upgrade() -> None:
    installation = op.create_table("installation", Column("id", String(32), primary_key=True))
    op.create_table(
        "models",
        Column("name", String(64), primary_key=True),
        Column("last_version", Integer, nullable=False),
        Column("live_version", Integer),
        Column("labels", JSON, nullable=False),
        Column("revision", BigInteger, nullable=False),
    )

    op.create_table(
        "versions",
        Column("name", String(64), ForeignKey("models.name"), primary_key=True),
        Column("version", Integer, primary_key=True, autoincrement=False),
        Column("parent_version", Integer),
        Column("source", String(16), nullable=False),
        Column("job_id", String(32), unique=True),
        Column("n_topics", Integer, nullable=False),
        Column("n_words", Integer, nullable=False),
        Column("topic_keys", JSON, nullable=False),
        Column("blob_key", String(128), nullable=False),
        Column("sha256", String(64), nullable=False),
        Column("size_bytes", BigInteger, nullable=False),
        Column("created_at", Double, nullable=False),
    )

    op.create_table(
        "corpora",
        Column("id", String(32), primary_key=True),
        Column("filename", JSON, nullable=False),
        Column("n_documents", BigInteger, nullable=False),
        Column("blob_key", String(128), nullable=False),
        Column("sha256", String(64), nullable=False),
        Column("size_bytes", BigInteger, nullable=False),
        Column("created_at", Double, nullable=False),
    )

    op.create_table(
        "jobs",
        Column("position", Integer, primary_key=True),
        Column("id", String(32), nullable=False, unique=True),
        Column("status", String(16), nullable=False, index=True),
        Column("model", String(64), nullable=False),
        Column("options", JSON, nullable=False),
        Column("promote", String(16), nullable=False),
        Column("corpus_id", String(32)),
        Column("blob_key", String(128), nullable=False),
        Column("sha256", String(64), nullable=False),
        Column("size_bytes", BigInteger, nullable=False),
        Column("idempotency_hash", String(64), unique=True),
        Column("request_hash", String(64)),
        Column("attempts", Integer, nullable=False),
        Column("lost_attempts", Integer, nullable=False),
        Column("lease_expires_at", Double),
        Column("parent_version", Integer),
        Column("progress", JSON, nullable=False),
        Column("warnings", JSON, nullable=False),
        Column("error", JSON(none_as_null=True)),
        Column("version", Integer),
        Column("promoted", Boolean, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("started_at", Double),
        Column("finished_at", Double),
    )

    op.create_table(
        "job_history",
        Column("job_id", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True, autoincrement=False),
        Column("entry", JSON, nullable=False),
    )
    op.bulk_insert(installation, [{"id": uuid4().hex}])
