"""Add versions' categories and kept documents, and how each corpus was read."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, String, false

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("versions", Column("categories", JSON, nullable=False, server_default="{}"))
    op.add_column("versions", Column("documents_key", String(128)))
    op.add_column("jobs", Column("keep_documents", Boolean, nullable=False, server_default=false()))
    op.add_column("corpora", Column("read", JSON))
