"""`gtp restart`"""

import asyncio
import sys
from datetime import datetime

import click

from bot.cli.common import REFUSED, apply_to_github, fail, require_issue, words
from bot.cli.options import help_for, option
from bot.cli.writing import caller, why_not_written
from bot.views import card, checks
from bot.views import restart as restart_view
from bot.views.document import Items, Line, paragraph
from bot.views.terminal import show
from bot.writer.client import Fault, Permission, WriteError, Writer
from bot.writer.restart import Restart
from gtp_reader.clock import Clock
from gtp_reader.protocol.advisories import Advisory
from gtp_reader.protocol.drafting import CannotDraftError
from gtp_reader.protocol.facts import Facts, Failure, NoStateError
from gtp_reader.protocol.hazards import Survey, folders_as_files
from gtp_reader.protocol.records import is_path
from gtp_reader.protocol.rehearsal import rehearse
from gtp_reader.protocol.restart import CannotRestartError, Plan, Refusal, Wishes, plan_restart
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.settings import ReaderSettings
from jobs.model.card import Note


def _prepare(
    facts: Facts, ref: IssueRef, wishes: Wishes, now: datetime
) -> tuple[Plan, list[Advisory]] | list[Note] | Failure:
    """A plan that has been tried; or why there is none; or what could not be read."""
    try:
        if bad := tuple(path for path in wishes.added_scope if not is_path(path)):
            raise CannotRestartError(Refusal.BAD_SCOPE, paths=bad)
        plan = plan_restart(facts, ref, wishes)
        if hazards := list(folders_as_files(facts, plan.old, wishes.added_scope, Survey())):
            return list(map(checks.hazard_note, hazards))
        return plan, rehearse(facts, plan, now)
    except CannotRestartError as error:
        return [checks.CLIP.note(f"restart.refusal.{error.refusal}", error.details)]
    except CannotDraftError as error:
        return checks.obstacle_notes(error)
    except NoStateError as error:
        return error.failure


def run(issue: str, wishes: Wishes, *, dry_run: bool) -> None:
    ref = require_issue(issue)
    settings = caller()
    now = Clock().now()
    outcome = apply_to_github(lambda facts: _prepare(facts, ref, wishes, now), settings)
    if isinstance(outcome, Failure):
        fail([paragraph(_nothing_written(), *checks.unreadable(words(), outcome))])
    if isinstance(outcome, list):
        fail([paragraph(_nothing_written()), Items([words().note(note) for note in outcome])], REFUSED)
    plan, given_up = outcome
    if given_up:
        show(card.warnings(words(), tuple(map(checks.CLIP.advisory, given_up))), sys.stderr)
    if plan.successor and not restart_view.steps(words(), plan):
        show([paragraph(words()("restart.already"))], sys.stderr)
        print(plan.successor.ref.url)
    elif dry_run:
        show(restart_view.preview(words(), plan))
    else:
        new = _carry_out(plan, settings)
        key = "restart.go_on" if plan.files else "restart.go_on_without_pull"
        show([paragraph(words()(key, branch=plan.branch))], sys.stderr)
        print(new.url)


def _nothing_written() -> Line:
    return card.bold(words()("restart.nothing_written"))


def _carry_out(plan: Plan, settings: ReaderSettings) -> IssueRef:
    finished: list[str] = []

    def tell(step: str, made: str) -> None:
        finished.append(step)
        show([paragraph(words()(f"restart.did.{step}", made=made))], sys.stderr)

    async def write() -> IssueRef:
        repo = plan.old.repo
        if repo.is_read_only:
            raise WriteError(Fault.NO_PERMISSION, repo.name, Permission.CONTENTS)
        async with Writer(settings) as writer:
            return await Restart(writer, plan, words(), tell).run()

    try:
        return asyncio.run(write())
    except WriteError as error:
        has_begun = finished or plan.successor or error.fault is Fault.UNCERTAIN
        heading = card.bold(words()("restart.unfinished")) if has_begun else _nothing_written()
        fail([paragraph(heading, why_not_written(error))])


@click.command(help=help_for("cli.restart"))
@click.argument("issue")
@option("--add-scope", "added_scope", key="add_scope", metavar="PATH", multiple=True)
@option("--drop", "dropped", key="drop", metavar="ID", multiple=True)
@option("--branch", key="new_branch", metavar="NAME")
@option("--dry-run", key="dry_run", is_flag=True)
def restart(
    issue: str, added_scope: tuple[str, ...], dropped: tuple[str, ...], branch: str | None, dry_run: bool
) -> None:
    run(issue, Wishes(added_scope, dropped, branch), dry_run=dry_run)
