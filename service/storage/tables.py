"""The database's tables. A change here needs a migration in `migrations/versions`.

Times are seconds since the epoch, by the database's clock. Users' text is kept in JSON columns,
which hold any string; PostgreSQL's text columns refuse NUL.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    false,
)

metadata = MetaData()

installation = Table("installation", metadata, Column("id", String(32), primary_key=True))

# A row outlives the deletion of its name, so that version numbers are never reused.
models = Table(
    "models",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("last_version", Integer, nullable=False),
    Column("live_version", Integer),
    Column("labels", JSON, nullable=False),
    Column("ignored", JSON, nullable=False, server_default="[]"),
    # From each former name of a category to its present one.
    Column("renamed", JSON, nullable=False, server_default="{}"),
    # Grows with every change to the name; it is all that replicas poll.
    Column("revision", BigInteger, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("name", ForeignKey("models.name"), primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("parent_version", Integer),
    Column("source", String(16), nullable=False),
    Column("job_id", String(32), unique=True),
    Column("n_topics", Integer, nullable=False),
    Column("n_words", Integer, nullable=False),
    Column("topic_keys", JSON, nullable=False),
    # Not the name's, as labels are: training may move a topic to another category, and neither a version
    # that is held back nor one that was rolled back may change where the live one routes.
    Column("categories", JSON, nullable=False, server_default="{}"),
    # For each topic whose category a user has set, the name's revision then.
    Column("category_revisions", JSON, nullable=False, server_default="{}"),
    Column("held_back", JSON, nullable=False, server_default="[]"),
    Column("documents_key", String(128)),
    Column("blob_key", String(128), nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("name", ForeignKey("models.name"), nullable=False),
    Column("fingerprint", String(64), nullable=False),
    Column("category", JSON, nullable=False),
    Column("n_characters", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("text", JSON, nullable=False),
    UniqueConstraint("name", "fingerprint"),
)

corpora = Table(
    "corpora",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("filename", JSON, nullable=False),
    Column("n_documents", BigInteger, nullable=False),
    Column("blob_key", String(128), nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("read", JSON),
    Column("temporary", Boolean, nullable=False, server_default=false()),
)

loose_files = Table(
    "loose_files",
    metadata,
    Column("blob_key", String(128), primary_key=True),
    Column("job_id", String(32)),
    Column("subject", String(128)),
    Column("noted_at", Double, nullable=False),
)

jobs = Table(
    "jobs",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("status", String(16), nullable=False, index=True),
    # What was asked. The blob holds the documents, inline or of a stored corpus.
    Column("model", String(64), nullable=False),
    Column("options", JSON, nullable=False),
    Column("promote", String(16), nullable=False),
    Column("corpus_id", String(32)),
    Column("blob_key", String(128), nullable=False),
    Column("sha256", String(64), nullable=False),
    Column("size_bytes", BigInteger, nullable=False),
    Column("idempotency_hash", String(64), unique=True),
    Column("request_hash", String(64)),
    # The lease. `attempts` fences every write; only attempts that were lost count towards the cap.
    Column("attempts", Integer, nullable=False),
    Column("lost_attempts", Integer, nullable=False),
    Column("lease_expires_at", Double),
    Column("parent_version", Integer),
    # What came of it.
    Column("progress", JSON, nullable=False),
    Column("warnings", JSON, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Column("version", Integer),
    Column("promoted", Boolean, nullable=False),
    Column("held_back", JSON, nullable=False, server_default="[]"),
    Column("quality", JSON(none_as_null=True)),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
)

job_history = Table(
    "job_history",
    metadata,
    Column("job_id", ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("entry", JSON, nullable=False),
)

UNFINISHED = ("queued", "running")
job_is_unfinished = jobs.c.status.in_(UNFINISHED)
