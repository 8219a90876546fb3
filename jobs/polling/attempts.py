"""Note in a refresh how its read ended, whatever was read."""

from datetime import datetime

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import OUTAGES, Failure, FailureKind
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.task import Task
from gtp_reader.protocol.vocabulary import FINISHED
from jobs.model.timing import MAY_BE_FORGOTTEN_AFTER, Timing
from jobs.polling import next_refresh
from jobs.polling.next_refresh import Plan
from jobs.store import refreshes, tasks
from jobs.store.database import Session
from jobs.store.tables import Refresh


def has_moved_since(refresh: Refresh, began: datetime) -> bool:
    return refresh.moved_at is not None and refresh.moved_at > began


def follow(session: Session, refresh: Refresh, plan: Plan | None) -> None:
    if plan:
        refresh.sqlmodel_update(vars(plan) | {"probe": plan.probe and str(plan.probe)})
    refreshes.keep(session, refresh, plan is not None)


def succeed(refresh: Refresh, began: datetime, timing: Timing) -> Plan | None:
    """Returns the plan for what is no task, or is followed by nobody."""
    refresh.failure = refresh.failure_subject = refresh.failure_reason = refresh.failing_since = None
    refresh.failures, refresh.for_scan = 0, False
    return next_refresh.while_settling(refresh, began, timing)


def fail(
    refresh: Refresh, failure: Failure, report: Report | None, began: datetime, timing: Timing, *, retire: bool
) -> Plan | None:
    """With `retire`, the failure is told to nobody."""
    if failure.kind is FailureKind.RATE_LIMITED and refresh.priority > Priority.POLL:
        # It only gave way to more urgent reads.
        return Plan(began + timing.period, Priority(refresh.priority), refresh.moved_at)
    refresh.failures += 1
    refresh.failure = failure.kind
    refresh.failure_subject = failure.subject
    refresh.failure_reason = failure.reason
    refresh.failing_since = None if retire else refresh.failing_since or began
    refresh.for_scan &= failure.kind in OUTAGES and refresh.failures < next_refresh.TRIES
    return next_refresh.after_failure(refresh, report, began, timing, may_retire=retire)


def may_retire(session: Session, refresh: Refresh, failure: Failure, task: Task | None, now: datetime) -> bool:
    """Whether nobody is waiting to hear of this issue."""
    announced = tasks.announced_states(session, refresh.repo_id, refresh.number)
    if announced and FINISHED.issuperset(announced):
        return True
    is_closed = not task.issue.is_open if task else refresh.priority == Priority.SPARE
    if refreshes.is_tracked(session, refresh.repo_id, refresh.number):
        return is_closed and failure.kind is FailureKind.BRANCH_MISSING
    if task and task.history.carriers and now - task.history.carriers[-1].updated_at > MAY_BE_FORGOTTEN_AFTER:
        return True
    if task is None and failure.kind in (FailureKind.NOT_FOUND, FailureKind.GONE, FailureKind.NOT_AN_ISSUE):
        return True
    return is_closed and refresh.priority == Priority.SPARE
