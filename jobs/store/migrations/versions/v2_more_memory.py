"""The journal, filters, owners, links and relays, and new columns on repositories, channels and tasks."""

import json
from datetime import UTC
from typing import Any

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
    _gather_marks()
    _begin_journal()
    _add_filters_and_people()
    _add_relays()


def _add_relays() -> None:
    op.add_column("outbox", sa.Column("refusals", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("outbox", sa.Column("refused_with", sa.String()))
    op.create_index("ix_outbox_task", "outbox", ["channel", "repo_id", "number", "position"])
    op.create_table(
        "relay",
        sa.Column("channel", sa.String(), sa.ForeignKey("channel.id"), primary_key=True),
        sa.Column("rules", sa.String(), nullable=False),
        sa.Column("is_removed", sa.Boolean(), nullable=False),
        sa.Column("fault", sa.String()),
        sa.Column("failing_since", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "incident",
        sa.Column("channel", sa.String(), sa.ForeignKey("channel.id"), primary_key=True),
        sa.Column("repo_id", sa.BigInteger(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sa.Column("opened_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("told_at", sa.DateTime(timezone=True), nullable=False),
    )


def _add_filters_and_people() -> None:
    op.add_column("watch", sa.Column("filters", sa.String(), nullable=False, server_default='[""]'))
    op.add_column("watch", sa.Column("owner_filters", sa.String(), nullable=False, server_default="[]"))
    op.add_column("following", sa.Column("matches", sa.Boolean(), nullable=False, server_default=sa.true()))
    op.add_column("following", sa.Column("halt_messages", sa.String(), nullable=False, server_default="{}"))
    # The root of a halted task's thread offers a Stop, which must go when the halt ends.
    op.execute(
        """UPDATE following SET halt_messages = '{"' || key || '": ["' || thread_ts || '"]}'"""
        " WHERE state = 'halt' AND thread_ts IS NOT NULL"
    )
    op.create_table(
        "owner_watch",
        sa.Column("channel", sa.String(), sa.ForeignKey("channel.id"), primary_key=True),
        sa.Column("owner", sa.String(), primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("filters", sa.String(), nullable=False),
        sa.Column("setting", sa.String()),
        sa.Column("muted", sa.String(), nullable=False),
        sa.Column("is_listed", sa.Boolean(), nullable=False),
        sa.Column("had_first_look", sa.Boolean(), nullable=False),
        sa.Column("failure", sa.String()),
    )
    op.create_table(
        "link",
        sa.Column("user", sa.String(), primary_key=True),
        sa.Column("login", sa.String(), nullable=False),
    )
    op.create_index("ix_link_login", "link", ["login"])


def _gather_marks() -> None:
    """A column for each kind of alert becomes one entry in `marks`."""
    op.add_column("following", sa.Column("marks", sa.String(), nullable=False, server_default="{}"))
    following = sa.Table("following", sa.MetaData(), autoload_with=op.get_bind())
    for row in op.get_bind().execute(following.select()).all():
        moments = {
            "reminder": row.remind_at,
            "gone_quiet": row.quiet_told_for,
            "review": row.review_told and row.since,
            "rules_changed": row.awaits_rules_summary and row.since,
        }
        # SQLite returns its times, which are in UTC, without a zone.
        marks = {name: at.replace(tzinfo=at.tzinfo or UTC).isoformat() for name, at in moments.items() if at}
        if marks:
            same_row = [column == getattr(row, column.name) for column in following.primary_key]
            op.execute(following.update().where(*same_row).values(marks=json.dumps(marks)))
    for name in ("remind_at", "quiet_told_for", "review_told", "awaits_rules_summary"):
        op.drop_column("following", name)


def _begin_journal() -> None:
    op.create_table(
        "journal",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("repo_id", sa.BigInteger(), nullable=False),
        sa.Column("repo", sa.String(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("title", sa.String()),
        sa.Column("previous_state", sa.String()),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("reason", sa.String()),
        sa.Column("cause", sa.String()),
        sa.Column("specifics", sa.String(), nullable=False),
        sa.Column("user", sa.String()),
        sa.Column("channel", sa.String()),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_journal_at", "journal", ["at"])
    op.create_index("ix_journal_task", "journal", ["repo_id", "number", "id"])
    # What came before is not known, so each task is entered as found in the state that its channels last heard of.
    known = sa.text(
        "SELECT repo_id, number, name, private, state, key, COALESCE(changed_at, since) AS at"
        " FROM following JOIN repository ON id = repo_id ORDER BY at"
    ).columns(at=sa.DateTime(timezone=True), private=sa.Boolean())
    latest = {(row.repo_id, row.number): row._asdict() for row in op.get_bind().execute(known)}
    journal = sa.Table("journal", sa.MetaData(), autoload_with=op.get_bind())
    op.bulk_insert(journal, [_found(row) for row in latest.values()])


def _found(row: dict[str, Any]) -> dict[str, Any]:
    _, reason, cause, _ = row["key"].split(":") if row["key"].count(":") == 3 else [None] * 4
    name = row.pop("name")
    return row | {"kind": "found", "repo": name, "reason": reason, "cause": cause, "specifics": "{}"}
