"""Which of several tool calls a decision kept from running, and which nameless browser made it."""

import json

from alembic.operations import Operations
from sqlalchemy import Column, Text, text

revision = "0005"
down_revision = "0004"

_BY_CALL = text("""
    SELECT id, value, card FROM signoff_decisions
    WHERE NOT erased AND action != 'reply' AND value LIKE '{"calls":%'
""")
_SET = text("UPDATE signoff_decisions SET declined_calls = :numbers WHERE id = :id")


def upgrade(op: Operations) -> None:
    for name, default in (("declined_calls", "[]"), ("browser", "")):
        op.add_column(
            "signoff_decisions", Column(name, Text, nullable=False, server_default=default)
        )
    op.drop_index("signoff_decisions_by_person", "signoff_decisions")
    op.create_index("signoff_decisions_by_person", "signoff_decisions", ["by", "browser", "at"])
    connection = op.get_bind()
    for row in connection.execute(_BY_CALL).all():
        if len(json.loads(row.card).get("calls", [])) > 1:
            answers = enumerate(json.loads(row.value)["calls"], 1)
            numbers = [n for n, answer in answers if answer["action"] in ("cancel", "reply")]
            connection.execute(_SET, {"id": row.id, "numbers": json.dumps(numbers)})
