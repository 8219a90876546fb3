"""`gtp doctor`: check an installation, and say how to mend each fault. It changes nothing."""

import os
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session

from bot.credentials import github_setting, try_app_token, try_github
from bot.services import slack_session
from bot.settings import Settings
from bot.slack.api import SCOPES, TOKEN_REFUSED, SlackApi, has_the_bot, is_external
from gtp_reader.clock import Clock
from gtp_reader.github.app_auth import AppAuth
from gtp_reader.github.client import Client
from gtp_reader.github.connect import connect
from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.github.source import Source, repository_url
from gtp_reader.protocol.facts import BranchRead, CommitChecksRead, Failure, FailureKind, RepoRead, Repository
from jobs.messenger import DeliveryError, Trouble
from jobs.store import schema, watches
from jobs.store.database import file_of, make_engine, reason_for
from jobs.store.schema import UnusableDatabaseError

PERMISSIONS = ("metadata", "issues", "pull_requests", "contents", "checks")
_ESSENTIAL_SCOPES = ("commands", "chat:write")

# For each channel, the names of the repositories that it watches.
Watched = dict[str, set[str]]


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "fault"]
    key: str
    values: dict[str, Any] = field(default_factory=dict)


def _finding(level: Literal["ok", "warning", "fault"], key: str, **values: object) -> Finding:
    return Finding(level, f"doctor.{key}", values)


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    yield _finding("ok", "settings")
    watched: Watched = {}
    for entry in settings.gtp_watch:
        watched.setdefault(entry.channel, set()).add(entry.target.repo)
    yield _database(settings, watched)
    private: set[str] = set()
    async with connect(settings) as github:
        async for finding in _github(github, settings, {name for names in watched.values() for name in names}, private):
            yield finding
    async with slack_session(settings) as session:
        slack = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, session, Clock())
        async for finding in _slack(slack, settings, watched, private):
            yield finding


def _database(settings: Settings, watched: Watched) -> Finding:
    """Adds the stored watches to `watched`."""
    url, path = settings.database_url, file_of(settings.database_url)
    try:
        if path and not path.resolve().parent.is_dir():
            raise UnusableDatabaseError("no_folder", path)
        if path and not all(os.access(place, os.W_OK) for place in (path.resolve().parent, path) if place.exists()):
            raise UnusableDatabaseError("read_only", path)
        if path and not path.exists():
            return _finding("ok", "database_new")
        if path:
            schema.examine_file(path)
        with Session(
            create_engine(url, poolclass=NullPool) if path else make_engine(url, poolclass=NullPool)
        ) as session:
            versions = schema.stored_versions(session.connection())
            if versions != schema.schema_versions()[-1:]:
                return _finding("ok", "database_older" if versions else "database_new")
            for channel in watches.watching_channels(session):
                watched.setdefault(channel, set()).update(repo.name for _, repo in watches.of_channel(session, channel))
    except UnusableDatabaseError as error:
        return Finding("fault", f"database.{error.fault}", {"detail": error.detail})
    except DBAPIError as error:
        return Finding("fault", "database.unreachable", {"detail": reason_for(error)})
    return _finding("ok", "database")


async def _github(github: Client, settings: Settings, names: set[str], private: set[str]) -> AsyncIterator[Finding]:
    """Adds the repositories that turn out to be private to `private`."""
    try:
        await try_github(github)
        installations = await github.auth.installations() if isinstance(github.auth, AppAuth) else None
    except GitHubError as error:
        refused = error.kind is FailureKind.UNAUTHORIZED
        yield (
            Finding("fault", f"setting.{github_setting(github)}")
            if refused
            else _finding("fault", "github_down", cause=error.reason or error.kind)
        )
        return
    yield _finding("ok", "github") if installations != [] else _finding("fault", "app_not_installed")
    for installation in installations or ():
        if installation.suspended_at:
            yield _finding("fault", "app_suspended", where=installation.owner)
            continue
        for permission in PERMISSIONS:
            if permission not in installation.permissions:
                yield _finding("fault", "permission", where=installation.owner, permission=permission)
    listed = {name for name in settings.gtp_private_repos if not name.endswith("/*")}
    for name in sorted(names | (listed - {name.lower() for name in names})):
        repo = await Source(github).fetch(RepoRead(name))
        if not isinstance(repo, Repository):
            assert isinstance(repo, Failure)
            yield _finding("fault", "repo_unreadable", repo=name, cause=repo.reason or repo.kind)
            continue
        private |= {name} if repo.private else set()
        faults = [_finding("fault", "permission", where=name, permission=item) for item in await _lacking(github, repo)]
        if not settings.guard.allows(repo.name, private=repo.private):
            faults.append(_finding("fault", "repo_not_listed", repo=repo.name))
        for finding in faults or [_finding("ok", "repo", repo=name)]:
            yield finding


async def _lacking(github: Client, repo: Repository) -> list[str]:
    """The permissions whose reads GitHub refuses."""
    lacking, source = [], Source(github)
    for permission, path in (("issues", "/issues?per_page=1"), ("pull_requests", "/pulls?per_page=1")):
        try:
            await github.get(repository_url(github, repo.name) + path, repo.name, Priority.COMMAND)
        except GitHubError as error:
            lacking += [permission] if error.kind is FailureKind.FORBIDDEN else []
    head = await source.fetch(BranchRead(repo.name, repo.default_branch))
    checks = await source.fetch(CommitChecksRead(repo.name, head if isinstance(head, str) else "HEAD"))
    refused = {"contents": head, "checks": checks}
    return lacking + [
        name for name, got in refused.items() if isinstance(got, Failure) and got.kind is FailureKind.FORBIDDEN
    ]


async def _slack(slack: SlackApi, settings: Settings, watched: Watched, private: set[str]) -> AsyncIterator[Finding]:
    try:
        identity = await slack.identify()
    except DeliveryError as error:
        yield _slack_fault(error, "slack_bot_token_refused")
        return
    yield _finding("ok", "slack", bot=identity.name, team=identity.team)
    lacking = [scope for scope in SCOPES if identity.scopes is not None and scope not in identity.scopes]
    for scope in lacking:
        yield _finding(
            "fault" if scope in _ESSENTIAL_SCOPES else "warning", "scope", scope=scope, use=scope.replace(":", "_")
        )
    if identity.scopes is not None and not lacking:
        yield _finding("ok", "scopes")
    try:
        await try_app_token(slack, settings)
        yield _finding("ok", "socket_mode" if settings.slack_app_token else "http_mode")
    except DeliveryError as error:
        yield _slack_fault(error, "slack_app_token_refused")
    for channel, names in sorted(watched.items()):
        hides = bool(names & private) and not settings.gtp_private_in_shared_channels
        yield await _channel(slack, channel, identity.name, hides_if_shared=hides)


def _slack_fault(error: DeliveryError, setting: str) -> Finding:
    is_refusal = error.trouble in TOKEN_REFUSED
    return Finding("fault", f"setting.{setting}") if is_refusal else _finding("fault", "slack_down", cause=error.code)


async def _channel(slack: SlackApi, channel: str, bot: str, *, hides_if_shared: bool) -> Finding:
    try:
        info = await slack.channel(channel)
    except DeliveryError as error:
        if error.trouble is Trouble.CHANNEL_UNUSABLE:
            return _finding("fault", "channel_uninvited", channel=channel, bot=bot)
        return _finding("warning", "channel_unknown", channel=channel, cause=error.code)
    name = f"#{info['name']} ({channel})" if info.get("name") else channel
    if info.get("is_archived"):
        return _finding("fault", "channel_archived", channel=name)
    if not has_the_bot(info):
        return _finding("fault", "channel_uninvited", channel=name, bot=bot)
    if hides_if_shared and is_external(info):
        return _finding("warning", "channel_shared", channel=name)
    return _finding("ok", "channel", channel=name)
