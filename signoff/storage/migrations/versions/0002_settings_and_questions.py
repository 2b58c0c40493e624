"""Where a thread's settings come from, each question's identity, signoff.toml and logouts."""

from alembic.operations import Operations
from sqlalchemy import Column, DateTime, Integer, Text

revision = "0002"
down_revision = "0001"

_SOURCE = {
    "sqlite": "json_extract(CAST(metadata AS TEXT), '$.source')",
    "postgresql": "metadata ->> 'source'",
}


def upgrade(op: Operations) -> None:
    op.add_column("signoff_threads", Column("context_from", Text))
    op.add_column(
        "signoff_threads", Column("contexts_given", Integer, nullable=False, server_default="0")
    )
    op.add_column("signoff_threads", Column("first_shown", Text))
    op.add_column("signoff_threads", Column("as_of", Text))
    # A submitted thread has its own settings, unless another program has begun a later turn.
    op.execute(f"""
        UPDATE signoff_threads SET context_from = 'submit', as_of = coalesce(
            (SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = signoff_threads.id), head
        )
        WHERE EXISTS (
            SELECT 1 FROM signoff_events WHERE thread_id = signoff_threads.id AND kind = 'submitted'
        ) AND status NOT IN ('done', 'cancelled') AND 2 > (
            SELECT count(*) FROM checkpoints WHERE thread_id = signoff_threads.id
                AND checkpoint_ns = '' AND {_SOURCE[op.get_bind().dialect.name]} = 'input'
        )
    """)
    # Their items are made anew, under the same ids.
    op.execute("UPDATE signoff_threads SET mark = NULL WHERE status NOT IN ('done', 'cancelled')")

    # One with no graph that could not be read was taken for finished.
    op.execute("UPDATE signoff_threads SET mark = NULL WHERE graph = '' AND shape = 'null'")

    op.add_column("signoff_decisions", Column("allowed", Text, nullable=False, server_default="[]"))
    for name in ("changed", "sent_with", "tool_error", "called_with"):
        op.add_column("signoff_decisions", Column(name, Text))
    op.alter_column("signoff_decisions", "node", new_column_name="question")
    op.execute("UPDATE signoff_decisions SET question = '/' || question")
    # A draft keeps its node's name, by which it is found until it is saved again.
    op.alter_column("signoff_drafts", "node", new_column_name="question")

    for table, name in [("signoff_jobs", "unfinished"), ("signoff_pulses", "stuck")]:
        op.add_column(table, Column(name, Integer, nullable=False, server_default="0"))
    op.add_column("signoff_jobs", Column("cause", Text))
    # A job that was only postponed has a later `due_at`.
    op.execute("UPDATE signoff_jobs SET unfinished = attempts WHERE due_at <= since")

    op.create_table(
        "signoff_configs",
        Column("version", Integer, primary_key=True),
        Column("content", Text, nullable=False),
        Column("by", Text, nullable=False),
        Column("at", DateTime, nullable=False),
    )
    op.create_table(
        "signoff_logouts",
        Column("login", Text, primary_key=True),
        Column("at", DateTime, primary_key=True),
    )
