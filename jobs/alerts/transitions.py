"""Record a verdict, and queue what each watching channel should hear, in one transaction."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from gtp_reader.protocol.advisories import Concern
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.task import Task
from gtp_reader.protocol.verdict import Verdict
from gtp_reader.protocol.vocabulary import RULES_VERSION, Cause, NextAction, State
from jobs.alerts import routing
from jobs.alerts.decide import NEVER_SEEN, Announced, Current, WatchStart, decide, key_of
from jobs.model import recent
from jobs.model.card import Card, make_card
from jobs.model.messages import Alert, Message, News, RootUpdate
from jobs.model.preferences import Preferences
from jobs.model.timing import Timing
from jobs.store import channels, journal, outbox, tasks, watches
from jobs.store.database import Session
from jobs.store.tables import WHOLE_REPOSITORY, LastVerdict, Memory, Watch

REMIND_AFTER = timedelta(hours=4)
_SHOWINGS_AN_HOUR = 3

# Only a command's read finds these, so they would come and go on a thread's root.
_ON_REQUEST_ONLY = (Concern.BLOCKED, Concern.BRANCH_DELETED, Concern.EVIDENCE_UNREADABLE)


@dataclass(frozen=True)
class Observation:
    report: Report
    began: datetime
    ended: datetime
    # The channel whose new watch this read is the first look of.
    first_look_of: str | None = None
    # Until when its alerts wait for others from the same poll.
    hold_until: datetime | None = None


def save_verdict(session: Session, observation: Observation, listeners: dict[str, list[Watch]], timing: Timing) -> bool:
    """Return whether the task must be read again at the next poll."""
    task = observation.report.verdict.task
    assert task
    last = tasks.last_verdict(session, task.repo.id, task.ref.number)
    if last and observation.began < last.read_began <= observation.ended:
        return True  # a later read has overtaken this one; one dated in the future means that the clock was set back
    advisories = tuple(item for item in observation.report.advisories if item.concern not in _ON_REQUEST_ONLY)
    card = make_card(replace(observation.report, advisories=advisories))
    current = _current(observation, task)
    told = []
    for channel, found in listeners.items():
        with channels.by_itself(session, channel, observation.ended):
            told.append(_ChannelUpdate(session, observation, card, current, found).tell(timing))
    if any(told):
        tasks.put(session, _last_verdict(observation, task, card, last))
    return News.UNCONFIRMED in told


def _current(observation: Observation, task: Task) -> Current:
    verdict = observation.report.verdict
    assert verdict.state
    is_edit = verdict.problem is not None and verdict.problem.cause is Cause.EDITED_RECORD
    return Current(
        key=key_of(verdict),
        state=verdict.state,
        read_began=observation.began,
        record_ids=frozenset(comment.id for comment in task.history.carriers),
        reached_at=verdict.reached_at,
        moved_at=observation.report.moved_at,
        is_open=task.issue.is_open,
        edited_record=_faulty_record(verdict) if is_edit else None,
        may_be_lag=observation.report.may_be_lag,
    )


def _faulty_record(verdict: Verdict) -> int | None:
    """A file out of scope is no record's fault, and an edit to the Start would take away that halt's way out."""
    if verdict.problem is None or verdict.problem.cause is Cause.OUT_OF_SCOPE or verdict.deciding_record is None:
        return None
    return verdict.deciding_record.id


def _last_verdict(observation: Observation, task: Task, card: Card, previous: LastVerdict | None) -> LastVerdict:
    pull = observation.report.verdict.pull
    head = observation.report.branch_sha or (pull.head_sha if pull else None)
    activity = [task.issue.created_at, *(comment.created_at for comment in task.comments)]
    if previous:
        activity.append(previous.active_at)
    if head and head != (previous and previous.head_sha):
        # GitHub dates no push. A pull request's last change bounds it; otherwise it is dated when it is noticed.
        activity += [pull.updated_at] if pull and pull.is_open else [observation.began] if previous else []
    assert card.state
    return LastVerdict(
        repo_id=task.repo.id,
        number=task.ref.number,
        read_began=observation.began,
        state=card.state,
        card=card.model_dump_json(exclude_defaults=True),
        branch=card.branch,
        head_sha=head,
        active_at=max(activity),
    )


def _announced(memory: Memory) -> Announced:
    return Announced(
        key=memory.key,
        state=State(memory.state),
        rules_version=memory.rules_version,
        record_ids=frozenset(map(int, memory.record_ids.split())),
        faulty_record=memory.faulty_record,
        unconfirmed_key=memory.unconfirmed_key,
        unconfirmed_since=memory.unconfirmed_since,
        cleared_key=memory.cleared_key,
        cleared_at=memory.cleared_at,
    )


@dataclass(frozen=True)
class _ChannelUpdate:
    """Brings one channel up to date on one task."""

    session: Session
    observation: Observation
    card: Card
    current: Current
    watches: list[Watch]

    @property
    def channel(self) -> str:
        return self.watches[0].channel

    @property
    def issue_watch(self) -> Watch | None:
        return next((watch for watch in self.watches if watch.number != WHOLE_REPOSITORY), None)

    def tell(self, timing: Timing) -> News | None:
        """None for an issue that is no task and that the channel did not ask about."""
        assert self.card.repo_id
        memory = tasks.memory_of(self.session, self.channel, self.card.repo_id, self.card.number)
        if memory is None and self.current.state is State.UNMANAGED and not self.issue_watch:
            return None
        news = decide(_announced(memory) if memory else None, self.current, self._watch_start(), timing.next_poll)
        memory = memory or self._follow()
        if news is News.UNCONFIRMED:
            if memory.unconfirmed_key != self.current.key:
                memory.unconfirmed_key, memory.unconfirmed_since = self.current.key, self.current.read_began
            return news
        before = _announced(memory)
        self._remember(memory, news)
        if before.key != self.current.key and news is not News.AMENDED:
            previous = None if news in (News.BASELINE, News.RULES_CHANGED) else before.state
            journal.note_state(self.session, self.card, self.current.key, previous, self.observation.ended)
        self._announce(memory, before, news, channels.preferences(self.session, self.channel))
        if self.issue_watch:
            self.issue_watch.had_first_look = True
            if before.key != self.current.key:
                self._carry_over(self.issue_watch)
        return news

    def _watch_start(self) -> WatchStart:
        return WatchStart(
            since=min(watch.created_at for watch in self.watches),
            first_look=not any(watch.had_first_look for watch in self.watches),
            asked=self.observation.first_look_of == self.channel,
        )

    def _follow(self) -> Memory:
        assert self.card.repo_id
        memory = Memory(
            channel=self.channel,
            repo_id=self.card.repo_id,
            number=self.card.number,
            since=self.observation.ended,
            key=NEVER_SEEN.key,
            state=NEVER_SEEN.state,
            rules_version=RULES_VERSION,
        )
        return tasks.put(self.session, memory)

    def _remember(self, memory: Memory, news: News) -> None:
        current = self.current
        if news is News.CLEARED:
            memory.cleared_key, memory.cleared_at = memory.key, current.read_began
        if memory.key != current.key and news is not News.AMENDED:
            memory.changed_at = None if news is News.BASELINE else self.observation.ended
            memory.owner = None
            memory.set_mark(News.REMINDER, None)
        if news is News.RULES_CHANGED:
            memory.set_mark(news, self.observation.ended)
        memory.key = current.key
        memory.state = current.state
        memory.rules_version = RULES_VERSION
        memory.record_ids = " ".join(map(str, sorted(current.record_ids)))
        memory.faulty_record = _faulty_record(self.observation.report.verdict)
        memory.unconfirmed_key = memory.unconfirmed_since = None

    def _announce(self, memory: Memory, before: Announced, news: News, preferences: Preferences) -> None:
        card, had_thread = self.card, memory.root_signature is not None
        alerts = []
        # The halts that a watch on a whole repository finds go into its scan's summary.
        is_found_halted = news is News.BASELINE and self.issue_watch and card.state is State.HALT
        occasion = News.FOUND_HALTED if is_found_halted else news
        if routing.is_wanted(occasion, self.current.state, preferences):
            is_transition = before.key != self.current.key and news is not News.BASELINE
            alerts.append(Alert(occasion=occasion, card=card, is_transition=is_transition, task_key=self.current.key))
            if card.state is State.HALT and before.key != self.current.key:
                memory.set_mark(News.REMINDER, self.observation.ended + REMIND_AFTER)
        if card.next_action is NextAction.AWAIT_MERGE and card.pull_open and not memory.mark(News.REVIEW):
            memory.set_mark(News.REVIEW, self.observation.ended)
            if routing.is_wanted(News.REVIEW, self.current.state, preferences) and news is not News.BASELINE:
                alerts.append(Alert(occasion=News.REVIEW, card=card, is_transition=False, task_key=self.current.key))
        for alert in alerts:
            self._queue(self._within_noise_limit(memory, alert))
        signature = root_signature(card)
        if had_thread and (memory.root_signature != signature or news is News.AMENDED):
            self._queue(RootUpdate(card=card, task_key=self.current.key))
        if had_thread or alerts:
            memory.root_signature = signature

    def _within_noise_limit(self, memory: Memory, alert: Alert) -> Alert:
        now = self.observation.ended
        is_repeatable = alert.card.state is State.HALT or alert.occasion is News.RECORD_DELETED
        if is_repeatable and recent.count(memory.shown_at, now) >= _SHOWINGS_AN_HOUR:
            return alert.model_copy(update={"is_hushed": True})
        if not alert.is_quiet:
            memory.shown_at = recent.with_now(memory.shown_at, now)
        return alert

    def _queue(self, message: Message) -> None:
        outbox.add(self.session, self.channel, message, self.observation.ended, self.observation.hold_until)

    def _carry_over(self, watch: Watch) -> None:
        task = self.observation.report.verdict.task
        successor = task.history.stop.record.successor if task and task.history.stop else None
        if successor and self.current.state is State.STOPPED:
            watches.carry_over(self.session, watch, watch.repo_id, successor.number, self.observation.ended)


def root_signature(card: Card) -> str:
    return hashlib.sha256(card.model_dump_json(exclude={"gates"}).encode()).hexdigest()[:16]
