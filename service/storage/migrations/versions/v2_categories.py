"""Give each version its topics' categories."""

from alembic import op
from sqlalchemy import JSON, Column

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("versions", Column("categories", JSON, nullable=False, server_default="{}"))
