"""Tokens, idempotency keys and webhooks' events, and a mark each for graphs and for jobs."""

from alembic.operations import Operations
from sqlalchemy import Boolean, Column, DateTime, Integer, Text, false

revision = "0008"
down_revision = "0007"

_TRIGGERS = """
    DROP TRIGGER signoff_issue_ticket ON signoff_jobs;
    CREATE TRIGGER signoff_job_added AFTER INSERT ON signoff_jobs FOR EACH ROW
        WHEN (NOT NEW.held AND NOT NEW.has_worker) EXECUTE FUNCTION signoff_issue_ticket();
    CREATE TRIGGER signoff_job_released AFTER UPDATE OF held ON signoff_jobs FOR EACH ROW
        WHEN (NOT NEW.held) EXECUTE FUNCTION signoff_issue_ticket();
"""


def upgrade(op: Operations) -> None:
    is_projects = Column("is_projects", Boolean, nullable=False, server_default=false())
    op.add_column("signoff_graphs", is_projects)
    has_worker = Column("has_worker", Boolean, nullable=False, server_default=false())
    op.add_column("signoff_jobs", has_worker)
    if op.get_bind().dialect.name == "postgresql":
        op.execute(_TRIGGERS)
    op.create_table(
        "signoff_tokens",
        Column("id", Text, primary_key=True),
        *_texts("hash", "name", "role", "graphs", "queues", "created_by"),
        Column("created_at", DateTime, nullable=False),
        Column("expires_at", DateTime),
        Column("revoked_at", DateTime),
    )
    op.create_table(
        "signoff_requests",
        Column("by", Text, primary_key=True),
        Column("key", Text, primary_key=True),
        *_texts("digest", "thread_id"),
        Column("decision_id", Text),
        Column("at", DateTime, nullable=False),
        Column("status", Integer),
        Column("response", Text),
    )
    op.create_index("signoff_requests_by_time", "signoff_requests", ["at"])
    op.create_index("signoff_requests_by_thread", "signoff_requests", ["thread_id"])
    op.create_table(
        "signoff_outbox",
        Column("number", Integer, primary_key=True),
        *_texts("id", "type", "thread_id", "graph", "data"),
        Column("asked_id", Text),
        Column("queue", Text),
        Column("at", DateTime, nullable=False),
        Column("content", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("signoff_outbox_by_id", "signoff_outbox", ["id"])
    op.create_index("signoff_outbox_by_thread", "signoff_outbox", ["thread_id", "number"])
    op.create_table(
        "signoff_deliveries",
        Column("id", Integer, primary_key=True),
        *_texts("url", "thread_id"),
        Column("event", Integer, nullable=False),
        Column("due_at", DateTime),
        Column("attempts", Integer, nullable=False),
        Column("failing_since", DateTime),
        Column("error", Text),
        sqlite_autoincrement=True,
    )
    op.create_index("signoff_deliveries_due", "signoff_deliveries", ["url", "due_at"])
    op.create_index("signoff_deliveries_by_thread", "signoff_deliveries", ["thread_id", "event"])


def _texts(*names: str) -> list[Column[str]]:
    return [Column(name, Text, nullable=False) for name in names]
