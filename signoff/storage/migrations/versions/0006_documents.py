"""The PDFs and images that threads were started with."""

from alembic.operations import Operations
from sqlalchemy import Boolean, Column, Integer, LargeBinary, Text

revision = "0006"
down_revision = "0005"


def upgrade(op: Operations) -> None:
    op.create_table(
        "signoff_files",
        Column("sha256", Text, primary_key=True),
        Column("pages", Text, nullable=False),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "signoff_documents",
        Column("thread_id", Text, primary_key=True),
        Column("name", Text, nullable=False),
        Column("media_type", Text, nullable=False),
        Column("size", Integer, nullable=False),
        Column("sha256", Text, nullable=False),
        Column("is_kept", Boolean, nullable=False),
    )
    op.create_index("signoff_documents_by_content", "signoff_documents", ["sha256"])
