"""What a decision led to, and where it failed."""

from alembic.operations import Operations
from sqlalchemy import Column, Text

revision = "0004"
down_revision = "0003"


def upgrade(op: Operations) -> None:
    for name in ("led_to", "failed_at"):
        op.add_column("signoff_decisions", Column(name, Text))
