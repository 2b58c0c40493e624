"""Rules: queues, priorities, several approvers, and the log of what rules did."""

import secrets

from alembic.operations import Operations
from sqlalchemy import Boolean, Column, DateTime, Integer, Text, false, text

revision = "0007"
down_revision = "0006"


def upgrade(op: Operations) -> None:
    _items(op)
    for name in ("asked_id", "rule", "grounds", "joined", "known_as", "proposal"):
        op.add_column("signoff_decisions", Column(name, Text))
    for name, default in (("earlier", "[]"), ("queue", "")):
        op.add_column(
            "signoff_decisions", Column(name, Text, nullable=False, server_default=default)
        )
    op.create_table(
        "signoff_thread_queues",
        Column("thread_id", Text, primary_key=True),
        Column("queue", Text, primary_key=True),
        Column("item_id", Text, nullable=False),
    )
    op.create_table(
        "signoff_record_writers",
        Column("record", Text, primary_key=True),
        Column("thread_id", Text, primary_key=True),
    )
    op.add_column("signoff_notices", Column("stage", Text, nullable=False, server_default=""))
    op.create_table(
        "signoff_rule_log",
        Column("id", Integer, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("thread_id", "item_id", "kind")),
        *(Column(name, Text, nullable=False) for name in ("rule", "version", "facts")),
        Column("decision_id", Text),
        Column("at", DateTime, nullable=False),
    )
    op.create_index("signoff_rule_log_by_thread", "signoff_rule_log", ["thread_id"])
    op.create_index("signoff_rule_log_by_rule", "signoff_rule_log", ["rule", "kind", "at"])
    op.create_table(
        "signoff_keys",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),
    )
    add = text("INSERT INTO signoff_keys VALUES ('spot_checks', :key)")
    op.get_bind().execute(add, {"key": secrets.token_hex(32)})


def _items(op: Operations) -> None:
    for column in (
        Column("queue", Text, nullable=False, server_default=""),
        Column("rank", Integer, nullable=False, server_default="50"),
        Column("approvers", Text, nullable=False, server_default=""),
        Column("is_ruled", Boolean, nullable=False, server_default=false()),
        Column("is_automatic", Boolean, nullable=False, server_default=false()),
        Column("due_at", DateTime),
    ):
        op.add_column("signoff_items", column)
    for name, columns in (("time", []), ("graph", ["graph"]), ("queue", ["queue"])):
        if name != "queue":
            op.drop_index(f"signoff_items_by_{name}", "signoff_items")
        op.create_index(
            f"signoff_items_by_{name}", "signoff_items", [*columns, "rank", "since", "id"]
        )
    op.create_index("signoff_items_due", "signoff_items", ["due_at"])
