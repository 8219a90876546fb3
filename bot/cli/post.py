"""`gtp post`. Standard output gets the comment's URL, or nothing."""

import asyncio
import sys

from bot.cli.common import REFUSED, fail, words
from bot.cli.record_commands import compose_or_fail, hazards_of, record_group, record_of, require_accepted
from bot.cli.writing import caller, why_not_written
from bot.views import card, checks
from bot.views.document import paragraph
from bot.views.terminal import show
from bot.writer.client import Fault, WriteError, Writer
from bot.writer.records import post_comment
from gtp_reader.protocol.drafting import Composed, Draft
from gtp_reader.protocol.facts import OUTAGES
from gtp_reader.protocol.records import Start, Stop
from gtp_reader.settings import ReaderSettings


def _post(issue: str, wanted: Draft, summary: str | None, *, anyway: bool) -> None:
    settings = caller()
    composed = compose_or_fail(issue, wanted, summary, None, settings)
    if composed.twin_url:
        show([paragraph(words()("post.already"))], sys.stderr)
        print(composed.twin_url)
        return
    require_accepted(composed)
    hazards = hazards_of(composed)
    gaps = checks.gaps(words(), composed.survey.gaps)
    if hazards and not anyway:
        fail([*checks.hazards(words(), "post.refused", hazards), paragraph(words()("post.anyway"))], REFUSED)
    # An outage passes. A permission that the token lacks does not, and must not block every post.
    if not anyway and any(gap.kind in OUTAGES for gap in composed.survey.gaps):
        fail([paragraph(card.bold(words()("draft.refused"))), *gaps, paragraph(words()("post.try_again"))])
    try:
        url = asyncio.run(_send(composed, settings))
    except WriteError as error:
        heading = None if error.fault is Fault.UNCERTAIN else card.bold(words()("draft.refused"))
        fail([paragraph(heading, why_not_written(error))])
    posted = words()("post.posted", url=composed.task.ref.url, state=composed.result.projections[0].verdict.state)
    overridden = checks.hazards(words(), "post.overridden", hazards)
    show([paragraph(posted), *checks.remarks(words(), composed.result), *overridden, *gaps], sys.stderr)
    print(url)


async def _send(composed: Composed, settings: ReaderSettings) -> str:
    record = record_of(composed)
    async with Writer(settings) as writer:
        if isinstance(record, Stop):  # in the second of a pull request or a merge, it would leave no state
            await writer.let_a_second_pass()
        url = await post_comment(writer, composed.task.ref, composed.body)
        if isinstance(record, Start):  # a pull request opened in its second would halt the task
            await writer.let_a_second_pass()
    return url


post = record_group("post", _post, with_anyway=True)
