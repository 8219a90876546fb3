"""`gtp draft`. Standard output gets a comment that has passed preflight, or nothing."""

import sys
import uuid
from collections.abc import Sequence
from typing import Any

import click

from bot.cli.common import OK, REFUSED, UNREADABLE, apply_to_github, fail, require_issue, words
from bot.cli.draft_files import MAX_DRAFT_BYTES
from bot.cli.options import from_option, help_for, option, summary_option
from bot.views import card, checks
from bot.views.document import Items, paragraph
from bot.views.terminal import show
from gtp_reader.clock import Clock
from gtp_reader.protocol.drafting import (
    CannotDraftError,
    ContractDraft,
    DoneDraft,
    Draft,
    StartDraft,
    StopDraft,
    compose,
)
from gtp_reader.protocol.facts import Failure
from gtp_reader.protocol.records import is_text
from jobs.model.card import Clipper

_CLIP = Clipper(most_items=30)


def _pairs(option: str, given: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [(key.strip(), value.strip()) for key, _, value in (item.partition("=") for item in given)]
    for (key, value), item in zip(pairs, given, strict=True):
        if not (key and value):
            fail([paragraph(words()("cli.needs_pair", option=option, text=item))])
    return pairs


def _distinct(keys: list[str]) -> None:
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        fail([paragraph(words()("cli.given_twice", condition=twice))])


def contract(
    issue: str,
    goal: str | None,
    scope: Sequence[str],
    checks: Sequence[str],
    artifacts: Sequence[str],
    predecessor: str | None,
    added_scope: Sequence[str],
    dropped: Sequence[str],
    summary: str | None,
) -> int:
    given = {"check": checks, "artifact": artifacts}
    conditions = [(key, (kind, text)) for kind, items in given.items() for key, text in _pairs(f"--{kind}", items)]
    _distinct([key for key, _ in conditions])
    old = None if predecessor is None else require_issue(predecessor)
    return _print(
        issue, ContractDraft(goal and goal.strip(), scope, added_scope, dict(conditions), dropped, old), summary
    )


def start(issue: str, branch: str, summary: str | None) -> int:
    return _print(issue, StartDraft(branch), summary)


def done(issue: str, evidence: Sequence[str], allow_pending: bool, summary: str | None) -> int:
    pairs = _pairs("--evidence", evidence)
    _distinct([key for key, _ in pairs])
    return _print(issue, DoneDraft(dict(pairs), allow_pending), summary)


def stop(issue: str, successor: str | None, summary: str | None) -> int:
    return _print(issue, StopDraft(None if successor is None else require_issue(successor)), summary)


def _print(issue: str, draft: Draft, summary: str | None) -> int:
    if summary is not None and not is_text(summary := summary.strip()):
        fail([paragraph(words()("error.invalid_summary"))])
    ref, record_id, now = require_issue(issue), str(uuid.uuid4()), Clock().now()
    outcome = apply_to_github(lambda facts: compose(facts, ref, draft, record_id, summary, now))
    nothing = card.bold(words()("draft.refused"))
    if isinstance(outcome, Failure):
        note = _CLIP.failure(outcome)
        fail([paragraph(nothing, words().note(note), card.remedy(words(), note))])
    if isinstance(outcome, CannotDraftError):
        reasons = [words().note(_CLIP.note(f"obstacle.{obstacle}", details)) for obstacle, details in outcome.obstacles]
        fail([paragraph(nothing), Items(reasons)], REFUSED)
    body, result = outcome
    name = words().text("draft.name")
    if len(body.encode(errors="replace")) > MAX_DRAFT_BYTES:
        fail([paragraph(nothing, words()("check.too_large", name=name, count=MAX_DRAFT_BYTES))], REFUSED)
    account = checks.preflight(words(), [name], [body], result)
    if not result.is_accepted:
        fail([paragraph(nothing), *account], UNREADABLE if result.refused is None else REFUSED)
    show(account, sys.stderr)
    print(file=sys.stderr)
    sys.stdout.write(body)
    return OK


@click.group(help=help_for("cli.draft"))
def draft() -> None:
    pass


@draft.command("contract", help=help_for("cli.draft_contract"))
@click.argument("issue")
@option("--goal", key="goal", metavar="TEXT")
@option("--scope", key="scope", metavar="PATH", multiple=True)
@option("--check", "checks", key="check", metavar="ID=TEXT", multiple=True)
@option("--artifact", "artifacts", key="artifact", metavar="ID=TEXT", multiple=True)
@from_option
@option("--add-scope", "added_scope", key="add_scope", metavar="PATH", multiple=True)
@option("--drop", "dropped", key="drop", metavar="ID", multiple=True)
@summary_option
def draft_contract(**arguments: Any) -> None:
    sys.exit(contract(**arguments))


@draft.command("start", help=help_for("cli.draft_start"))
@click.argument("issue")
@option("--branch", key="branch", metavar="NAME", required=True)
@summary_option
def draft_start(**arguments: Any) -> None:
    sys.exit(start(**arguments))


@draft.command("done", help=help_for("cli.draft_done"))
@click.argument("issue")
@option("--evidence", "-e", key="evidence", metavar="ID=WHAT", multiple=True)
@option("--allow-pending", key="allow_pending", is_flag=True)
@summary_option
def draft_done(**arguments: Any) -> None:
    sys.exit(done(**arguments))


@draft.command("stop", help=help_for("cli.draft_stop"))
@click.argument("issue")
@option("--successor", key="successor", metavar="NEW")
@summary_option
def draft_stop(**arguments: Any) -> None:
    sys.exit(stop(**arguments))
