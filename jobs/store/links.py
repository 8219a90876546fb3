"""Who is who on GitHub."""

from collections.abc import Collection

from sqlalchemy import delete
from sqlmodel import Session, col, select

from jobs.store.tables import Link


def login_of(session: Session, user: str) -> str | None:
    link = session.get(Link, user)
    return link.login if link else None


def users_of(session: Session, logins: Collection[str]) -> list[str]:
    if not logins:
        return []
    return list(session.exec(select(Link.user).where(col(Link.login).in_(logins)).order_by(col(Link.user))))


def link(session: Session, user: str, login: str) -> None:
    session.merge(Link(user=user, login=login))


def unlink(session: Session, user: str) -> bool:
    """Return whether there was a link."""
    return bool(session.exec(delete(Link).where(col(Link.user) == user)).rowcount)
