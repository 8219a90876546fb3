"""`gtp draft`. Standard output gets a comment that has passed preflight, or nothing."""

import sys
import uuid

from bot.cli.common import words
from bot.cli.record_commands import compose_or_fail, hazards_of, record_group, require_accepted
from bot.views import checks
from bot.views.terminal import show
from gtp_reader.protocol.drafting import Draft


def _print(issue: str, wanted: Draft, summary: str | None) -> None:
    composed = compose_or_fail(issue, wanted, summary, str(uuid.uuid4()))
    account = require_accepted(composed)
    account += checks.hazards(words(), "post.would_refuse", hazards_of(composed))
    account += checks.gaps(words(), composed.survey.gaps)
    show(account, sys.stderr)
    print(file=sys.stderr)
    sys.stdout.write(composed.body)


draft = record_group("draft", _print)
