"""Notices, and how far each target has been told."""

from alembic.operations import Operations
from sqlalchemy import Column, DateTime, Index, Integer, Text, text

revision = "0002"
down_revision = "0001"


def upgrade(op: Operations) -> None:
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
