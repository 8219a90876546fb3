"""Record a verdict, and queue what each watching channel should hear, in one transaction."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import Session

from gtp_reader.protocol.advisories import Concern
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.task import Task
from gtp_reader.protocol.verdict import Verdict
from gtp_reader.protocol.vocabulary import RULES_VERSION, Cause, NextAction, State
from jobs.alerts.decide import NEVER_SEEN, News, Sighting, Told, Watching, decide, key_of
from jobs.model import recent
from jobs.model.card import Card, make_card
from jobs.model.messages import Alert, Message, Occasion, RootUpdate
from jobs.model.preferences import AlertKind, Preferences
from jobs.model.timing import Timing
from jobs.store import channels, outbox, watches
from jobs.store.tables import WHOLE_REPOSITORY, Following, LastVerdict, Watch

REMIND_AFTER = timedelta(hours=4)
_SHOWINGS_AN_HOUR = 3

_OCCASIONS = {
    News.ALERT: Occasion.CHANGED,
    News.CLEARED: Occasion.CLEARED,
    News.HALT_RETURNED: Occasion.HALT_RETURNED,
    News.REOPENED: Occasion.REOPENED,
    News.RECORD_DELETED: Occasion.RECORD_DELETED,
}
# Only a command's read finds these, so they would come and go on a thread's root.
_ON_REQUEST_ONLY = (Concern.BLOCKED, Concern.BRANCH_DELETED, Concern.EVIDENCE_UNREADABLE)


@dataclass(frozen=True)
class Reading:
    report: Report
    began: datetime
    ended: datetime
    # The channel whose new watch this read is the first look of.
    first_look_of: str | None = None
    # Until when its alerts wait for others from the same poll.
    hold_until: datetime | None = None


def record_verdict(session: Session, reading: Reading, listeners: dict[str, list[Watch]], timing: Timing) -> bool:
    """Return whether the task must be read again at the next poll."""
    task = reading.report.verdict.task
    assert task
    last = session.get(LastVerdict, (task.repo.id, task.ref.number))
    if last and reading.began < last.read_began <= reading.ended:
        return True  # a later read has overtaken this one; one dated in the future means that the clock was set back
    advisories = tuple(item for item in reading.report.advisories if item.concern not in _ON_REQUEST_ONLY)
    card = make_card(replace(reading.report, advisories=advisories))
    seen = _sighting(reading, task)
    told = []
    for channel, found in listeners.items():
        with channels.by_itself(session, channel, reading.ended):
            told.append(_Teller(session, reading, card, seen, found).tell(timing))
    if any(told):
        session.merge(_last_verdict(reading, task, card, last))
    return News.UNCONFIRMED in told


def _sighting(reading: Reading, task: Task) -> Sighting:
    verdict = reading.report.verdict
    assert verdict.state
    is_edit = verdict.problem is not None and verdict.problem.cause is Cause.EDITED_RECORD
    return Sighting(
        key=key_of(verdict),
        state=verdict.state,
        read_began=reading.began,
        record_ids=frozenset(comment.id for comment in task.history.carriers),
        reached_at=verdict.reached_at,
        moved_at=reading.report.moved_at,
        is_open=task.issue.is_open,
        edited_record=_faulty_record(verdict) if is_edit else None,
        may_be_lag=reading.report.may_be_lag,
    )


def _faulty_record(verdict: Verdict) -> int | None:
    """A file out of scope is no record's fault, and an edit to the Start would take away that halt's way out."""
    if verdict.problem is None or verdict.problem.cause is Cause.OUT_OF_SCOPE or verdict.deciding_record is None:
        return None
    return verdict.deciding_record.id


def _last_verdict(reading: Reading, task: Task, card: Card, previous: LastVerdict | None) -> LastVerdict:
    pull = reading.report.verdict.pull
    head = reading.report.branch_sha or (pull.head_sha if pull else None)
    activity = [task.issue.created_at, *(comment.created_at for comment in task.comments)]
    if previous:
        activity.append(previous.active_at)
    if head and head != (previous and previous.head_sha):
        # GitHub dates no push. A pull request's last change bounds it; otherwise it is dated when it is noticed.
        activity += [pull.updated_at] if pull and pull.is_open else [reading.began] if previous else []
    assert card.state
    return LastVerdict(
        repo_id=task.repo.id,
        number=task.ref.number,
        read_began=reading.began,
        state=card.state,
        card=card.model_dump_json(exclude_defaults=True),
        branch=card.branch,
        head_sha=head,
        active_at=max(activity),
    )


def _told(following: Following) -> Told:
    return Told(
        key=following.key,
        state=State(following.state),
        rules_version=following.rules_version,
        record_ids=frozenset(map(int, following.record_ids.split())),
        faulty_record=following.faulty_record,
        unconfirmed_key=following.unconfirmed_key,
        unconfirmed_since=following.unconfirmed_since,
        cleared_key=following.cleared_key,
        cleared_at=following.cleared_at,
    )


@dataclass(frozen=True)
class _Teller:
    """Brings one channel up to date on one task."""

    session: Session
    reading: Reading
    card: Card
    seen: Sighting
    watches: list[Watch]

    @property
    def channel(self) -> str:
        return self.watches[0].channel

    @property
    def issue_watch(self) -> Watch | None:
        return next((watch for watch in self.watches if watch.number != WHOLE_REPOSITORY), None)

    def tell(self, timing: Timing) -> News | None:
        """None for an issue that is no task and that the channel did not ask about."""
        following = self.session.get(Following, (self.channel, self.card.repo_id, self.card.number))
        if following is None and self.seen.state is State.UNMANAGED and not self.issue_watch:
            return None
        news = decide(_told(following) if following else None, self.seen, self._watching(), timing.next_poll)
        following = following or self._follow()
        if news is News.UNCONFIRMED:
            if following.unconfirmed_key != self.seen.key:
                following.unconfirmed_key, following.unconfirmed_since = self.seen.key, self.seen.read_began
            return news
        before = _told(following)
        self._remember(following, news)
        self._announce(following, before, news, channels.preferences(self.session, self.channel))
        if self.issue_watch:
            self.issue_watch.had_first_look = True
            if before.key != self.seen.key:
                self._carry_over(self.issue_watch)
        return news

    def _watching(self) -> Watching:
        return Watching(
            since=min(watch.created_at for watch in self.watches),
            first_look=not any(watch.had_first_look for watch in self.watches),
            asked=self.reading.first_look_of == self.channel,
        )

    def _follow(self) -> Following:
        assert self.card.repo_id
        following = Following(
            channel=self.channel,
            repo_id=self.card.repo_id,
            number=self.card.number,
            since=self.reading.ended,
            key=NEVER_SEEN.key,
            state=NEVER_SEEN.state,
            rules_version=RULES_VERSION,
        )
        self.session.add(following)
        return following

    def _remember(self, following: Following, news: News) -> None:
        seen = self.seen
        if news is News.CLEARED:
            following.cleared_key, following.cleared_at = following.key, seen.read_began
        if following.key != seen.key and news is not News.AMENDED:
            following.changed_at = None if news is News.BASELINE else self.reading.ended
            following.owner = following.remind_at = None
        following.awaits_rules_summary |= news is News.RULES_CHANGED
        following.key, following.state, following.rules_version = seen.key, seen.state, RULES_VERSION
        following.record_ids = " ".join(map(str, sorted(seen.record_ids)))
        following.faulty_record = _faulty_record(self.reading.report.verdict)
        following.unconfirmed_key = following.unconfirmed_since = None

    def _announce(self, following: Following, before: Told, news: News, preferences: Preferences) -> None:
        card, had_thread = self.card, following.root_signature is not None
        alerts = []
        if occasion := self._occasion(news, preferences):
            is_transition = before.key != self.seen.key and news is not News.BASELINE
            alerts.append(Alert(occasion=occasion, card=card, is_transition=is_transition, task_key=self.seen.key))
            if card.state is State.HALT and before.key != self.seen.key:
                following.remind_at = self.reading.ended + REMIND_AFTER
        if card.next_action is NextAction.AWAIT_MERGE and card.pull_open and not following.review_told:
            following.review_told = True
            if AlertKind.REVIEW in preferences.alerts and news is not News.BASELINE:
                alerts.append(Alert(occasion=Occasion.REVIEW, card=card, is_transition=False, task_key=self.seen.key))
        for alert in alerts:
            self._queue(self._within_noise_limit(following, alert))
        signature = root_signature(card)
        if had_thread and (following.root_signature != signature or news is News.AMENDED):
            self._queue(RootUpdate(card=card, task_key=self.seen.key))
        if had_thread or alerts:
            following.root_signature = signature

    def _within_noise_limit(self, following: Following, alert: Alert) -> Alert:
        now = self.reading.ended
        is_repeatable = alert.card.state is State.HALT or alert.occasion is Occasion.RECORD_DELETED
        if is_repeatable and recent.count(following.shown_at, now) >= _SHOWINGS_AN_HOUR:
            return alert.model_copy(update={"is_hushed": True})
        if not alert.is_quiet:
            following.shown_at = recent.with_now(following.shown_at, now)
        return alert

    def _occasion(self, news: News, preferences: Preferences) -> Occasion | None:
        if news is News.BASELINE:  # the halts of a whole repository go into its scan's summary
            return Occasion.FOUND_HALTED if self.issue_watch and self.card.state is State.HALT else None
        if news in (News.CLEARED, News.HALT_RETURNED):
            return _OCCASIONS[news] if AlertKind.HALT in preferences.alerts else None
        if news is News.ALERT and AlertKind(self.seen.state) not in preferences.alerts:
            return None
        return _OCCASIONS.get(news)

    def _queue(self, message: Message) -> None:
        outbox.add(self.session, self.channel, message, self.reading.ended, self.reading.hold_until)

    def _carry_over(self, watch: Watch) -> None:
        task = self.reading.report.verdict.task
        successor = task.history.stop.record.successor if task and task.history.stop else None
        if successor and self.seen.state is State.STOPPED:
            watches.carry_over(self.session, watch, watch.repo_id, successor.number, self.reading.ended)


def root_signature(card: Card) -> str:
    return hashlib.sha256(card.model_dump_json(exclude={"gates"}).encode()).hexdigest()[:16]
