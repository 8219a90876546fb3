"""Columns for archived and refused repositories, GitHub's reasons, and the limits on noise."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("channel", sa.Column("pinged_at", sa.String(), nullable=False, server_default=""))
    op.add_column("repository", sa.Column("archived", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("repository", sa.Column("is_refused", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("repository", sa.Column("failure_reason", sa.String()))
    op.add_column("look", sa.Column("failure_reason", sa.String()))
    op.add_column("following", sa.Column("faulty_record", sa.BigInteger()))
    op.add_column("following", sa.Column("shown_at", sa.String(), nullable=False, server_default=""))
    op.add_column("channel", sa.Column("retry_at", sa.DateTime(timezone=True)))
    op.create_index("ix_outbox_due", "outbox", ["channel", "not_before"])
    op.add_column("watch", sa.Column("known_as", sa.String()))
    # The name that is stored for a hidden repository may be one that the channel never saw.
    op.execute("UPDATE watch SET known_as = (SELECT name FROM repository WHERE id = repo_id) WHERE NOT told_hidden")
