"""What the outbox holds. It is rendered only when it is sent, in the channel's language of that moment.

These are stored. Add fields with defaults; never rename or remove one.
"""

from datetime import date, datetime, timedelta
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from gtp_reader.protocol.urls import WEB, IssueRef
from gtp_reader.protocol.vocabulary import HaltReason, NextAction, State
from jobs.model.card import Card, Data
from jobs.model.figures import Tally, TaskFigures, longest_first, total
from jobs.model.preferences import Preferences

# More alerts than this at once become one summary.
MOST_SINGLE_ALERTS = 10


class News(StrEnum):
    """What has happened to a task, as one channel sees it. Queued messages hold these values."""

    # These are announced.
    CHANGED = auto()
    CLEARED = auto()
    HALT_RETURNED = auto()
    REOPENED = auto()
    RECORD_DELETED = auto()
    FOUND_HALTED = auto()
    REVIEW = auto()
    GONE_QUIET = auto()
    REMINDER = auto()
    # These are not.
    NOTHING = auto()
    BASELINE = auto()
    PROGRESS = auto()
    RULES_CHANGED = auto()
    # A step backwards may be a replica that lags, so it waits for a second read.
    UNCONFIRMED = auto()
    # The record that halted the task was edited or hidden. It is the same halt to a person.
    AMENDED = auto()


class Row(Data):
    """One line of a summary, digest or list: a task, or with number 0 a repository."""

    repo_id: int
    repo: str
    number: int
    title: str | None = None
    state: State | None = None
    halt_reason: HaltReason | None = None
    next_action: NextAction | None = None
    # A key in the wording: the cause of a halt, or what could not be read.
    why: str | None = None
    subject: str | None = None
    reason: str | None = None
    primary_url: str | None = None
    since: datetime | None = None
    owner: str | None = None
    occasion: News | None = None
    other_private_repos: tuple[str, ...] = ()

    @property
    def url(self) -> str:
        return IssueRef(self.repo, self.number).url if self.number else f"{WEB}/{self.repo}"

    @property
    def name(self) -> str:
        return f"{self.repo}#{self.number}" if self.number else self.repo


def row_of(card: Card, **changes: object) -> Row:
    assert card.repo_id is not None
    row = Row(
        repo_id=card.repo_id,
        repo=card.repo,
        number=card.number,
        title=card.title and card.title[:120],
        state=card.state,
        halt_reason=card.halt_reason,
        next_action=card.next_action,
        why=card.why.key if card.why else None,
        primary_url=card.primary_url,
        since=card.since,
        other_private_repos=card.other_private_repos,
    )
    return row.model_copy(update=changes)


class _Message(Data):
    version: Literal[1] = 1


class Alert(_Message):
    kind: Literal["alert"] = "alert"
    occasion: News
    card: Card
    is_transition: bool = True
    # The task's key, so that a button can tell whether it is still about the same halt.
    task_key: str = ""
    hours: int | None = None
    # The task has shown in the channel often enough for this hour.
    is_hushed: bool = False

    @property
    def is_quiet(self) -> bool:
        return self.is_hushed or self.occasion in (News.CLEARED, News.HALT_RETURNED, News.REOPENED)

    @property
    def is_new_halt(self) -> bool:
        return self.card.state is State.HALT and self.is_transition and not (self.is_quiet or self.card.archived)


class RootUpdate(_Message):
    kind: Literal["root"] = "root"
    card: Card
    task_key: str


class _Rows(_Message):
    rows: tuple[Row, ...]


class Batch(_Rows):
    """Alerts that were due at once."""

    kind: Literal["batch"] = "batch"
    has_new_halt: bool = False


class FirstLook(_Rows):
    """The end of a repository's first scan. The rows are the repository, then its halts."""

    kind: Literal["first_look"] = "first_look"
    counts: dict[State, int]
    unreadable: int = 0
    # Only in messages that the first release queued.
    closed_pending: bool = False
    archived: bool = False


class RulesChanged(_Rows):
    kind: Literal["rules"] = "rules"


class Unreadable(_Rows):
    kind: Literal["unreadable"] = "unreadable"


class ReadableAgain(_Rows):
    kind: Literal["readable"] = "readable"


class Section(StrEnum):
    HALTED = auto()
    AWAITING_MERGE = auto()
    QUIET = auto()
    UNDER_WAY = auto()
    UNREADABLE = auto()
    FINISHED = auto()


class DigestRow(Row):
    section: Section


class Digest(_Message):
    kind: Literal["digest"] = "digest"
    rows: tuple[DigestRow, ...]
    local_date: date
    made_at: datetime
    covers_from: datetime


class RepoFigures(Row):
    """A report's part for one repository. Tasks that involve other private repositories have a part of their own."""

    private: bool
    current: Tally
    previous: Tally
    tasks: tuple[TaskFigures, ...]


class PeriodReport(_Message):
    """It is added up only when shown, so that a repository that is hidden by then counts for nothing."""

    kind: Literal["report"] = "report"
    rows: tuple[RepoFigures, ...]
    begins: datetime
    ends: datetime
    zone: str = "UTC"

    @property
    def days(self) -> int:
        return round((self.ends - self.begins) / timedelta(days=1))

    @property
    def current(self) -> Tally:
        return total(row.current for row in self.rows)

    @property
    def previous(self) -> Tally:
        return total(row.previous for row in self.rows)

    @property
    def tasks(self) -> list[TaskFigures]:
        return longest_first(task for row in self.rows for task in row.tasks)


class AccessLost(_Message):
    kind: Literal["access_lost"] = "access_lost"


class Damaged(_Message):
    """Stands in for a row that could not be decoded."""

    kind: Literal["damaged"] = "damaged"


class DataDamaged(_Message):
    """Some of what is stored for the channel cannot be used."""

    kind: Literal["data_damaged"] = "data_damaged"


class SettingsChanged(_Message):
    kind: Literal["settings"] = "settings"
    user: str
    before: Preferences
    after: Preferences


Listing = Batch | FirstLook | RulesChanged | Unreadable | ReadableAgain | Digest | PeriodReport
Message = Alert | RootUpdate | Listing | AccessLost | Damaged | DataDamaged | SettingsChanged

_ADAPTER: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="kind")])


def calls_for_someone(message: Message) -> bool:
    if isinstance(message, Batch):
        return message.has_new_halt
    return isinstance(message, Alert) and message.is_new_halt


def decode(payload: str) -> Message:
    try:
        return _ADAPTER.validate_json(payload)
    except ValueError:
        return Damaged()
