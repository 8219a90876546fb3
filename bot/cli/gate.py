"""`gtp gate`"""

import asyncio
import re
import sys
from dataclasses import dataclass

import click

from bot.cli.common import OK, REFUSED, UNREADABLE, emit, fail, github, words
from bot.cli.options import help_for, json_option, option
from bot.cli.writing import caller, why_not_written
from bot.views import card
from bot.views.document import Document, Line, paragraph, plain
from bot.views.lookup import why_unreadable
from bot.views.terminal import show
from bot.writer.client import WriteError, Writer
from bot.writer.status import set_status
from gtp_reader.github.lookup import Finder
from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import Failure, NoStateError, Pull
from gtp_reader.protocol.foresight import Merge, foresee_merge
from gtp_reader.protocol.targets import parse_target
from gtp_reader.protocol.urls import IssueRef, PullRef
from gtp_reader.protocol.vocabulary import Cause, NextAction, State
from gtp_reader.read import settle
from gtp_reader.settings import ReaderSettings
from jobs.model.card import WHOLE, make_card

_EXIT_STATUS = {"success": OK, "pending": REFUSED, "failure": REFUSED, "error": UNREADABLE}


@dataclass
class _Found:
    pull: Pull | None = None
    issue: IssueRef | None = None
    merge: Merge | None = None
    failure: Failure | None = None


async def _read(settings: ReaderSettings, ref: PullRef) -> _Found:
    found = _Found()
    async with github(settings) as client:
        source = Source(client)
        finder = Finder(client, source, settings.gtp_lookback_days)
        try:
            repo, found.pull = await finder.pull(ref)
            found.issue = await finder.task_of_pull(repo, found.pull)
        except NoStateError as error:
            found.failure = error.failure
        if issue := found.issue:
            now = client.clock.now()
            found.merge = await settle(source, lambda facts: foresee_merge(facts, issue, ref.number, now))
            found.pull = found.merge.pull or found.pull
            found.failure = found.merge.after.failure
    return found


def _outcome(found: _Found) -> tuple[str, Line]:
    """The commit status's state, and what is missing."""
    if found.failure:
        return "error", words()("merge.unreadable", why=why_unreadable(words(), found.failure))
    if found.merge is None:
        return "success", words()("merge.no_task")
    after = found.merge.after
    now = found.merge.now.verdict
    if after.state is State.DONE:
        return "success", words()("merge.open")
    if after.pending:
        return "pending", words()("merge.check_running")
    if after.problem and after.problem.cause is Cause.MERGED_WITHOUT_DONE and now.next_action is NextAction.POST_DONE:
        return "pending", words()("merge.no_done")
    if State.STOPPED in (after.state, after.reached):
        return "failure", words()("merge.stopped")
    if problem := now.problem or after.problem:
        return "failure", words()("merge.halt", cause=words()(f"cause_name.{problem.cause}"))
    return "failure", words()("merge.not_its_pull")


async def _report(settings: ReaderSettings, found: _Found, commit: str | None) -> bool:
    """An unreadable task is reported too, so that no older success stays in place."""
    if found.pull is None:
        return False
    state, sentence = _outcome(found)
    ref = found.pull.ref
    try:
        async with Writer(settings) as writer:
            url = (found.issue or ref).url
            await set_status(writer, ref.repo, commit or found.pull.head_sha, state, plain(sentence), url)
    except WriteError as error:
        show([paragraph(why_not_written(error))], sys.stderr)
        return False
    return True


@click.command(help=help_for("cli.gate"))
@click.argument("pull")
@option("--report", key="report_status", is_flag=True)
@option("--commit", key="commit", metavar="SHA")
@json_option
def gate(pull: str, report: bool, commit: str | None, as_json: bool) -> None:
    target = parse_target(pull)
    # `owner/repo#8` is how GitHub names a pull request too.
    if not isinstance(target, PullRef | IssueRef):
        fail([paragraph(words()("merge.not_a_pull", text=pull))])
    if commit is not None and not (report and re.fullmatch("[0-9a-f]{40}", commit)):
        fail([paragraph(words()("merge.bad_commit"))])
    ref = PullRef(target.repo, target.number)
    settings = caller()
    found = asyncio.run(_read(settings, ref))
    is_reported = report and asyncio.run(_report(settings, found, commit))
    state, sentence = _outcome(found)
    document: Document = [paragraph(card.bold(sentence))]
    if found.merge and not found.failure:
        task = make_card(found.merge.now, WHOLE)
        document += [card.heading(words(), task), card.explanation(words(), task), *card.ways_out(words(), task)]
    after = found.merge.after if found.merge else None
    result = {
        "gtp": "1.0",
        "command": "gate",
        "authority": "none",
        "pull_url": ref.url,
        "issue_url": found.issue.url if found.issue else None,
        "head_sha": found.pull.head_sha if found.pull else None,
        "open": state == "success",
        "status": state,
        "state_after_merge": after.state if after else None,
        "halt_reason_after_merge": after.halt_reason if after else None,
        "message": plain(sentence),
        "reported": is_reported,
    }
    if as_json:
        emit(document, result, as_json=True, is_first=True)
    else:
        show(document)
    sys.exit(UNREADABLE if report and not is_reported else _EXIT_STATUS[state])
