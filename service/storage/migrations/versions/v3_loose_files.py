"""Add loose files, temporary corpora and corrections, and make `keep_documents` one of a job's options."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    String,
    UniqueConstraint,
    column,
    false,
    table,
)

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "loose_files",
        Column("blob_key", String(128), primary_key=True),
        Column("job_id", String(32)),
        Column("subject", String(128)),
        Column("noted_at", Double, nullable=False),
    )
    op.add_column("corpora", Column("temporary", Boolean, nullable=False, server_default=false()))
    op.add_column("models", Column("ignored", JSON, nullable=False, server_default="[]"))
    op.add_column("models", Column("renamed", JSON, nullable=False, server_default="{}"))
    op.create_table(
        "corrections",
        Column("position", Integer, primary_key=True),
        Column("id", String(32), nullable=False, unique=True),
        Column("name", String(64), ForeignKey("models.name"), nullable=False),
        Column("fingerprint", String(64), nullable=False),
        Column("category", JSON, nullable=False),
        Column("n_characters", Integer, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("text", JSON, nullable=False),
        UniqueConstraint("name", "fingerprint"),
    )
    op.add_column("versions", Column("category_revisions", JSON, nullable=False, server_default="{}"))
    for name in ("versions", "jobs"):
        op.add_column(name, Column("held_back", JSON, nullable=False, server_default="[]"))
    op.add_column("jobs", Column("quality", JSON))
    _move_keep_documents()


def _move_keep_documents() -> None:
    """A job that is still to run keeps its documents, or not, as it did when it was accepted."""
    jobs = table(
        "jobs", column("id"), column("status"), column("options", JSON), column("keep_documents", Boolean)
    )
    connection = op.get_bind()
    for job in connection.execute(jobs.select().where(jobs.c.status.in_(("queued", "running")))).all():
        options = job.options | {"keep_documents": job.keep_documents}
        connection.execute(jobs.update().where(jobs.c.id == job.id).values(options=options))
    op.drop_column("jobs", "keep_documents")
