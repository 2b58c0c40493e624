"""The first tables."""

from alembic.operations import Operations
from sqlalchemy import Boolean, Column, DateTime, Index, Integer, LargeBinary, Text, text

revision = "0001"
down_revision = None

# storage/postgres/tickets.py says what for. A job that is due at once is not scheduled, so that it
# does not wait for a database whose clock is behind.
_ISSUE_TICKETS = """
    CREATE FUNCTION signoff_issue_ticket() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        PERFORM procrastinate_defer_jobs_v1(ARRAY[ROW(
            'signoff:' || CASE NEW.kind WHEN 'start' THEN 'start:' ELSE 'act:' END
                || left(encode(sha256(convert_to(graph, 'UTF8')), 'hex'), 16),
            'signoff.carry_out', -NEW.rank, NULL, NULL, jsonb_build_object('job', NEW.id),
            CASE WHEN NEW.due_at AT TIME ZONE 'UTC' > now() + interval '0.5 s'
                THEN NEW.due_at AT TIME ZONE 'UTC' END
        )::procrastinate_job_to_defer_v1])
        FROM signoff_threads WHERE id = NEW.thread_id;
        RETURN NULL;
    END $$;
    CREATE TRIGGER signoff_issue_ticket AFTER INSERT OR UPDATE OF held ON signoff_jobs
        FOR EACH ROW WHEN (NOT NEW.held) EXECUTE FUNCTION signoff_issue_ticket();
"""


def upgrade(op: Operations) -> None:
    op.create_table(
        "signoff_threads",
        Column("id", Text, primary_key=True),
        Column("graph", Text, nullable=False),
        Column("owner", Text),
        Column("context", Text, nullable=False),
        Column("configurable", Text, nullable=False),
        Column("error", Text),
        Column("ended", Boolean, nullable=False),
        Column("created_at", DateTime, nullable=False),
        Column("mark", Text),
        Column("head", Text),
        Column("shape", Text),
        Column("status", Text, nullable=False),
        Column("subject", Text, nullable=False),
        Column("search", Text, nullable=False),
        Column("last_decision", Text),
        Column("updated_at", DateTime, nullable=False),
        Index("signoff_threads_by_time", "updated_at", "id"),
        Index("signoff_threads_by_status", "status", "updated_at", "id"),
        Index("signoff_threads_by_graph", "graph", "updated_at", "id"),
    )
    op.create_table(
        "signoff_items",
        Column("id", Text, primary_key=True),
        Column("thread_id", Text, nullable=False),
        Column("graph", Text, nullable=False),
        Column("since", DateTime, nullable=False),
        Column("search", Text, nullable=False),
        Column("card", Text, nullable=False),
        Column("told", Integer, nullable=False, server_default="0"),
        Index("signoff_items_by_time", "since", "id"),
        Index("signoff_items_by_graph", "graph", "since", "id"),
        Index("signoff_items_by_thread", "thread_id"),
    )
    op.create_table(
        "signoff_decisions",
        Column("id", Text, primary_key=True),
        Column("item_id", Text, nullable=False),
        Column("claim", Text),
        Column("thread_id", Text, nullable=False),
        Column("action", Text, nullable=False),
        Column("value", Text, nullable=False),
        Column("note", Text),
        Column("by", Text, nullable=False),
        Column("verified", Boolean, nullable=False),
        Column("at", DateTime, nullable=False),
        Column("graph", Text, nullable=False),
        Column("node", Text, nullable=False),
        Column("asked_at", DateTime, nullable=False),
        Column("due_at", DateTime, nullable=False),
        Column("verdict", Text, nullable=False),
        Column("corrected", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("outcome", Text),
        Column("resume", Text, nullable=False),
        Column("ran", Text),
        Column("erased", Boolean, nullable=False),
        Column("card", Text, nullable=False),
        Index("signoff_decisions_once", "claim", unique=True),
        Index("signoff_decisions_by_item", "item_id"),
        Index("signoff_decisions_by_thread", "thread_id", "at"),
        Index("signoff_decisions_by_person", "by", "at"),
    )
    op.create_table(
        "signoff_jobs",
        Column("id", Integer, primary_key=True),
        Column("thread_id", Text, nullable=False),
        Column("token", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("by", Text),
        Column("decision_id", Text),
        Column("rank", Integer, nullable=False),
        Column("due_at", DateTime, nullable=False),
        Column("since", DateTime, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("failed_before", Boolean, nullable=False),
        Column("held", Boolean, nullable=False),
        Column("input", LargeBinary),
        Index("signoff_jobs_in_order", "held", "rank", "due_at"),
        Index("signoff_jobs_by_thread", "thread_id"),
    )
    op.create_table(
        "signoff_events",
        Column("id", Integer, primary_key=True),
        Column("thread_id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("by", Text),
        Column("verified", Boolean, nullable=False),
        Column("at", DateTime, nullable=False),
        Column("text", Text, nullable=False),
        Column("decision_id", Text),
        Index("signoff_events_by_thread", "thread_id", "id"),
    )
    op.create_table(
        "signoff_skips",
        Column("person", Text, primary_key=True),
        Column("item_id", Text, primary_key=True),
        Column("at", DateTime, nullable=False),
    )
    op.create_table(
        "signoff_reservations",
        Column("person", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("item_id", Text, nullable=False),
        Column("until", DateTime, nullable=False),
        Index("signoff_reservations_once", "item_id", unique=True),
    )
    op.create_table(
        "signoff_drafts",
        Column("person", Text, primary_key=True),
        Column("thread_id", Text, primary_key=True),
        Column("node", Text, primary_key=True),
        Column("item_id", Text, nullable=False),
        Column("typed", Text, nullable=False),
    )
    op.create_table(
        "signoff_pulses",
        Column("process", Text, primary_key=True),
        Column("workers", Integer, nullable=False),
        Column("at", DateTime, nullable=False),
    )
    op.create_table(
        "signoff_graphs",
        Column("name", Text, primary_key=True),
        Column("outline", Text),
        Column("last_check", Text),
    )
    op.create_table(
        "signoff_mirror",
        Column("thread_id", Text, primary_key=True),
        Column("version", Text, nullable=False),
        Column("mark", Text, nullable=False),
        Column("is_open", Boolean, nullable=False),
        Column("state", Text, nullable=False),
    )
    op.create_table(
        "signoff_notices",
        Column("id", Integer, primary_key=True),
        Column("thread_id", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("about", Text, nullable=False),
        Index("signoff_notices_once", "thread_id", "kind", "about", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "signoff_targets",
        Column("id", Text, primary_key=True),
        Column("through", Integer, nullable=False),
        Column("sent_at", DateTime),
        Column("streak", Integer, nullable=False),
    )
    untold = text("told < 2")
    op.create_index(
        "signoff_items_untold",
        "signoff_items",
        ["told", "since"],
        sqlite_where=untold,
        postgresql_where=untold,
    )
    if op.get_bind().dialect.name == "postgresql":
        op.get_bind().exec_driver_sql(_ISSUE_TICKETS)
