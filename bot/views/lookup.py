"""Why a pull request's task was not found."""

from bot.views.card import remedy
from bot.views.document import Line, join
from bot.views.wording import Words
from gtp_reader.protocol.facts import Failure, FailureKind
from jobs.model.card import BOUNDED


def why_unreadable(words: Words, failure: Failure) -> Line:
    if failure.kind is FailureKind.TOO_MANY_COMMENTS and failure.subject == "repository":
        return words("lookup.too_many")
    note = BOUNDED.failure(failure)
    return join([words.note(note), remedy(words, note)])
