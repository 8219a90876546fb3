"""After a read, decide when the next one is. No I/O."""

import zlib
from datetime import UTC, datetime, timedelta

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import OUTAGES, BranchRead, CheckRead, Failure, FailureKind
from gtp_reader.protocol.report import Report
from jobs.model.timing import Timing
from jobs.store.tables import Look, LookKind

# How long GitHub's replicas may disagree after a change.
SETTLING = timedelta(seconds=20)
_LONGEST_BACKOFF = timedelta(minutes=15)
_LONGEST_OUTAGE_BACKOFF = timedelta(minutes=2)
# A failure is taken to be lasting only after this many.
_TRIES = 3


def probe_reads(repo: str, probe: str) -> list[CheckRead] | list[BranchRead]:
    kind, _, names = probe.partition(":")
    return [CheckRead(repo, int(name)) for name in names.split(",")] if kind == "check" else [BranchRead(repo, names)]


def _probe_for(reads: tuple[BranchRead | CheckRead, ...]) -> str | None:
    if checks := [str(read.id) for read in reads if isinstance(read, CheckRead)]:
        return f"check:{','.join(checks)}"
    return next((f"branch:{read.branch}" for read in reads if isinstance(read, BranchRead)), None)


def after_verdict(look: Look, report: Report, began: datetime, timing: Timing, *, again: bool) -> bool:
    """Set the look's next turn. False if it needs none."""
    task = report.verdict.task
    assert task
    _succeed(look)
    look.kind = LookKind.TASK
    if _while_settling(look, began, timing):
        return True
    if again:
        return _set(look, began + timing.next_poll, Priority.POLL)
    if report.verdict.reached:
        return False
    if _while_awaiting(look, report, began, timing):
        return True
    return _set(look, _sweep_turn(look, began, timing), Priority.BACKGROUND if task.issue.is_open else Priority.SPARE)


def after_nothing(look: Look, began: datetime, timing: Timing) -> bool:
    """It is no task, or nobody follows it."""
    _succeed(look)
    return _while_settling(look, began, timing)


def after_unchanged_probe(look: Look, began: datetime, timing: Timing) -> None:
    # A check that has run for days, or failed long ago, is asked about less and less often.
    waited = began - (look.probing_since or began)
    look.due_at = began + max(timing.next_poll, waited / 100)


def after_failure(
    look: Look, failure: Failure, report: Report | None, began: datetime, timing: Timing, *, may_retire: bool
) -> bool:
    """With `may_retire`, a lasting failure is told to nobody and ends the looks."""
    passing = failure.kind in OUTAGES
    if failure.kind is FailureKind.RATE_LIMITED and look.priority > Priority.POLL:
        return _set(look, began + timing.period, Priority(look.priority))  # it only gave way to more urgent reads
    look.failures += 1
    look.failure = failure.kind
    look.failure_subject = failure.subject
    look.failure_reason = failure.reason
    look.failing_since = None if may_retire else look.failing_since or began
    look.for_scan &= passing and look.failures < _TRIES
    if _while_settling(look, began, timing):
        return True
    if may_retire and not passing and (look.failures >= _TRIES or look.priority == Priority.SPARE):
        return False
    if report and _while_awaiting(look, report, began, timing):
        return True
    # The first tries come quickly, since a new object can give 404 for a moment. Later ones are charged for nothing.
    longest = _LONGEST_OUTAGE_BACKOFF if passing and not may_retire else _LONGEST_BACKOFF
    delay = min(timing.next_poll * 2 ** min(max(look.failures - _TRIES, 0), 12), max(longest, timing.next_poll))
    return _set(look, began + delay, Priority(look.priority))


def _succeed(look: Look) -> None:
    look.failure = look.failure_subject = look.failure_reason = look.failing_since = None
    look.failures, look.for_scan = 0, False


def _set(look: Look, due_at: datetime, priority: Priority, probe: str | None = None) -> bool:
    look.due_at, look.priority, look.probe = due_at, priority, probe
    look.probing_since = look.probing_since if probe else None
    return True


def _while_settling(look: Look, began: datetime, timing: Timing) -> bool:
    """A change is read again later: replicas lag, and a second change in the same second shows in no feed."""
    if look.moved_at is None or began - look.moved_at >= SETTLING:
        look.moved_at = None
        return False
    if look.moved_at > began:
        return _set(look, look.moved_at, Priority.POLL)
    return _set(look, began + max(timing.next_poll, (began - look.moved_at) / 2), Priority.POLL)


def _while_awaiting(look: Look, report: Report, began: datetime, timing: Timing) -> bool:
    probe = _probe_for(report.awaited)
    if probe is None:
        return False
    look.probing_since = look.probing_since if look.probe == probe else began
    look.full_read_at = _sweep_turn(look, began, timing)
    return _set(look, began + timing.next_poll, Priority.POLL, probe)


def _sweep_turn(look: Look, after: datetime, timing: Timing) -> datetime:
    """Each task has its own fixed moment in the sweep, which spreads the cost evenly."""
    length = timing.sweep.total_seconds()
    phase = zlib.crc32(f"{look.repo_id}#{look.number}".encode()) / 2**32 * length
    return datetime.fromtimestamp(((after.timestamp() - phase) // length + 1) * length + phase, UTC)
