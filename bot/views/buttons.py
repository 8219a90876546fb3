"""The buttons under a card, and the value that each carries."""

from enum import StrEnum

from bot.views.document import Button, Buttons
from bot.views.wording import Words
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.protocol.vocabulary import State
from jobs.model.card import Card, Data


class Action(StrEnum):
    REFRESH = "gtp_refresh"
    WATCH = "gtp_watch"
    UNWATCH = "gtp_unwatch"
    SHARE = "gtp_share"
    RECOVER = "gtp_recover"
    TAKE = "gtp_take"
    HISTORY = "gtp_history"
    OPEN_CHECK = "gtp_open_check"
    OPEN_SETTINGS = "gtp_open_settings"


class Subject(Data):
    """Old messages keep their buttons, so this must go on reading what earlier releases wrote."""

    repo: str
    number: int
    repo_id: int | None = None
    # The task's key when the button was drawn.
    key: str = ""

    @property
    def ref(self) -> IssueRef:
        return IssueRef(self.repo, self.number)


def button(words: Words, action: Action, subject: Subject | None = None, *, primary: bool = False) -> Button:
    value = subject.model_dump_json(exclude_defaults=True) if subject else "{}"
    return Button(words.text(f"button.{action.name.lower()}"), action, value, primary)


def for_card(words: Words, card: Card, key: str, *, watched: bool, can_share: bool, is_taken: bool = False) -> Buttons:
    subject = Subject(repo=card.repo, number=card.number, repo_id=card.repo_id)
    buttons = []
    if card.state is State.HALT and not card.archived:
        buttons.append(button(words, Action.RECOVER, subject, primary=True))
        if watched and not is_taken:
            buttons.append(button(words, Action.TAKE, subject.model_copy(update={"key": key})))
    actions = [Action.REFRESH]
    if card.repo_id:
        actions += [Action.HISTORY, Action.UNWATCH if watched else Action.WATCH, *([Action.SHARE] if can_share else [])]
    return Buttons([*buttons, *(button(words, action, subject) for action in actions)])
