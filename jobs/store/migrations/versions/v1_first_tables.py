"""The first tables. The throwaway ones are made outside migrations."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "channel",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("preferences", sa.String(), nullable=False),
        sa.Column("schedule_set_at", sa.DateTime(timezone=True)),
        sa.Column("last_digest_at", sa.DateTime(timezone=True)),
        sa.Column("paused_by", sa.String()),
        sa.Column("unreadable_told", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "digest_run",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("local_date", sa.Date(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "local_date"),
    )
    op.create_table(
        "look",
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("moved_at", sa.DateTime(timezone=True)),
        sa.Column("for_scan", sa.Boolean(), nullable=False),
        sa.Column("probe", sa.String()),
        sa.Column("probing_since", sa.DateTime(timezone=True)),
        sa.Column("full_read_at", sa.DateTime(timezone=True)),
        sa.Column("failure", sa.String()),
        sa.Column("failure_subject", sa.String()),
        sa.Column("failing_since", sa.DateTime(timezone=True)),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("repo_id", "number"),
    )
    op.create_index("ix_look_due", "look", ["priority", "due_at"])
    op.create_index("ix_look_failing_since", "look", ["failing_since"])
    op.create_table(
        "outbox",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("payload", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("not_before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("repo_id", sa.BigInteger()),
        sa.Column("number", sa.BigInteger()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("in_doubt_since", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("position"),
        sa.UniqueConstraint("key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_order", "outbox", ["channel", "position"])
    op.create_table(
        "repository",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("feed_cursor", sa.String(), nullable=False),
        sa.Column("failure", sa.String()),
        sa.Column("failing_since", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "seen",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "following",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("rules_version", sa.Integer(), nullable=False),
        sa.Column("record_ids", sa.String(), nullable=False),
        sa.Column("unconfirmed_key", sa.String()),
        sa.Column("unconfirmed_since", sa.DateTime(timezone=True)),
        sa.Column("cleared_key", sa.String()),
        sa.Column("cleared_at", sa.DateTime(timezone=True)),
        sa.Column("changed_at", sa.DateTime(timezone=True)),
        sa.Column("awaits_rules_summary", sa.Boolean(), nullable=False),
        sa.Column("thread_ts", sa.String()),
        sa.Column("root_signature", sa.String()),
        sa.Column("owner", sa.String()),
        sa.Column("remind_at", sa.DateTime(timezone=True)),
        sa.Column("review_told", sa.Boolean(), nullable=False),
        sa.Column("quiet_told_for", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(
            ["channel"],
            ["channel.id"],
        ),
        sa.PrimaryKeyConstraint("channel", "repo_id", "number"),
    )
    op.create_index("ix_following_state", "following", ["state"])
    op.create_index("ix_following_task", "following", ["repo_id", "number"])
    op.create_table(
        "watch",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("muted", sa.Boolean(), nullable=False),
        sa.Column("setting", sa.String()),
        sa.Column("had_first_look", sa.Boolean(), nullable=False),
        sa.Column("scan", sa.String()),
        sa.Column("told_hidden", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel"],
            ["channel.id"],
        ),
        sa.ForeignKeyConstraint(
            ["repo_id"],
            ["repository.id"],
        ),
        sa.PrimaryKeyConstraint("channel", "repo_id", "number"),
    )
    op.create_index("ix_watch_repo_id", "watch", ["repo_id"])
