"""`gtp status`"""

import asyncio
import sys
from collections.abc import Sequence

import click

from bot.cli.common import OK, UNREADABLE, emit, github, why_not_an_issue, words
from bot.cli.options import help_for, json_option
from bot.views import card, json_output
from bot.views.document import paragraph, plain
from gtp_reader.github.client import Client
from gtp_reader.github.source import Source
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.targets import parse_target
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.read import read_report
from jobs.model.card import WHOLE, make_card

_AT_ONCE = 6


def run(issues: Sequence[str], *, as_json: bool) -> int:
    return asyncio.run(_report_all(github(), issues, as_json))


async def _report_all(client: Client, issues: Sequence[str], as_json: bool) -> int:
    source, turns = Source(client), asyncio.Semaphore(_AT_ONCE)

    async def read(text: str) -> Report | None:
        if not isinstance(ref := parse_target(text), IssueRef):
            return None
        async with turns:
            return await read_report(source, ref, client.clock)

    status = OK
    async with client:
        reads = [asyncio.create_task(read(text)) for text in issues]
        for index, (text, pending) in enumerate(zip(issues, reads, strict=True)):
            if report := await pending:
                document = [] if as_json else card.status(words(), make_card(report, WHOLE))
                result = json_output.status(words(), report)
            else:
                why = why_not_an_issue(text) or ()
                document, result = [paragraph(why)], json_output.bad_issue(words(), text, plain(why))
            emit(document, result, as_json=as_json, is_first=index == 0)
            status = UNREADABLE if result["state"] is None else status
    return status


@click.command(help=help_for("cli.status"))
@click.argument("issues", metavar="ISSUE...", nargs=-1, required=True)
@json_option
def status(issues: tuple[str, ...], as_json: bool) -> None:
    sys.exit(run(issues, as_json=as_json))
