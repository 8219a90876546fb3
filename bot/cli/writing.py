"""What the subcommands that write to GitHub, or guard a write, share."""

from bot.cli.common import checked_settings, words
from bot.views.document import Line, join
from bot.writer.client import WriteError
from bot.writer.token import caller_settings
from gtp_reader.settings import ReaderSettings


def caller() -> ReaderSettings:
    """The settings with the caller's own token."""
    return checked_settings(caller_settings)


def why_not_written(error: WriteError) -> Line:
    sentence = words()(f"write.{error.fault}", repo=error.repo, permission=str(error.permission))
    return join([sentence, words()("write.github_says", reason=error.reason)]) if error.reason else sentence
