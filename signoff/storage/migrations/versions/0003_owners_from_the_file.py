"""Tells an owner that signoff.toml named from one that was submitted."""

from alembic.operations import Operations
from sqlalchemy import Boolean, Column, false

revision = "0003"
down_revision = "0002"


def upgrade(op: Operations) -> None:
    column = Column("owner_from_file", Boolean, nullable=False, server_default=false())
    op.add_column("signoff_threads", column)
