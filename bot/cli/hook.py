"""`gtp hook`, which git runs before a push."""

import asyncio
import os
import sys
import threading

import click

from bot.checkout.hook import BaseMissing, Blocked, judge_push
from bot.checkout.pushes import git, pushed_branches, repository_at
from bot.cli.common import OK, REFUSED, github, words
from bot.cli.options import help_for
from bot.cli.writing import caller
from bot.views.document import Line, paragraph
from bot.views.lookup import why_unreadable
from bot.views.terminal import show
from bot.views.wording import Listed
from gtp_reader.github.lookup import Finder
from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import Failure

# With the time to start, a push waits under five seconds.
_MOST_SECONDS = 3.5

_Outcomes = dict[str, Blocked | BaseMissing | Failure | None]


def _branches() -> dict[str, str]:
    """The pre-commit framework keeps git's input, and passes on the first ref in variables."""
    if ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH"):
        local = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
        return pushed_branches([f"- {git('rev-parse', '--verify', local) or 0} {ref} -"])
    return pushed_branches(sys.stdin.buffer.read().decode(errors="backslashreplace").split("\n"))


async def _judge(remote: str, repo: str, branches: dict[str, str], outcomes: _Outcomes) -> None:
    settings = caller()
    async with github(settings) as client:
        finder = Finder(client, Source(client), settings.gtp_lookback_days)

        async def judge(branch: str) -> None:
            outcomes[branch] = await judge_push(finder, remote, repo, branch, branches[branch])

        await asyncio.gather(*map(judge, branches))


def _lines(branch: str, outcomes: _Outcomes) -> list[Line]:
    if branch not in outcomes:
        return [words()("push.unchecked", branch=branch, why=words()("push.no_answer"))]
    match outcomes[branch]:
        case Failure() as failure:
            return [words()("push.unchecked", branch=branch, why=why_unreadable(words(), failure))]
        case BaseMissing(base):
            return [words()("push.unchecked", branch=branch, why=words()("push.no_base", base=base))]
        case Blocked(issue, halt):
            why = words()(f"push.{halt.cause}", paths=Listed(halt.paths), issue=str(issue))
            return [words()("push.blocked", branch=branch, url=issue.url), why]
    return []


@click.command(help=help_for("cli.hook"))
@click.argument("remote", envvar="PRE_COMMIT_REMOTE_NAME")
@click.argument("url", envvar="PRE_COMMIT_REMOTE_URL")
def hook(remote: str, url: str) -> None:
    # `url` has been through git's `insteadOf`, which may have hidden GitHub's name.
    repo = repository_at(url) or repository_at(git("config", f"remote.{remote}.url") or "")
    branches = _branches()
    if not (repo and branches):
        return
    found: _Outcomes = {}
    # In a thread, since neither a name look-up nor `gh` can be cancelled, and no fault there may block the push.
    worker = threading.Thread(target=lambda: asyncio.run(_judge(remote, repo, branches, found)), daemon=True)
    worker.start()
    worker.join(_MOST_SECONDS)
    outcomes = dict(found)
    for branch in branches:
        if lines := _lines(branch, outcomes):
            show([paragraph(*lines)], sys.stderr)
    status = REFUSED if any(isinstance(outcome, Blocked) for outcome in outcomes.values()) else OK
    if worker.is_alive():
        os._exit(status)
    sys.exit(status)
