"""The one way in for the result of a task's read, whoever caused it."""

from datetime import datetime

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.task import Task
from jobs.alerts.transitions import Observation, save_verdict
from jobs.model.timing import Timing
from jobs.polling import attempts, next_refresh
from jobs.polling.repositories import note_present
from jobs.store import coverage, refreshes, tasks
from jobs.store.database import Session
from jobs.store.tables import LastVerdict, Refresh, RefreshKind, TaskId
from jobs.store.transfers import follow_transfer


def save(session: Session, observation: Observation, timing: Timing, asked: TaskId | None = None) -> bool:
    """`asked` is the task that the read was for, which a failed read cannot tell. Return whether a verdict stands."""
    report, began = observation.report, observation.began
    verdict = report.verdict
    task = verdict.task
    if task and asked and task.asked_in != asked[0]:
        return False  # another repository has taken the name; the next poll learns the new one
    found = (task.repo.id, task.ref.number) if task else asked
    if task and asked and asked != found:
        follow_transfer(session, asked, task, observation.ended)
    if found is None:
        return False
    if task:
        note_present(session, task.repo, observation.ended)
    refresh = refreshes.get(session, *found)
    listeners = coverage.listeners(session, *found)
    if not listeners:
        refreshes.keep(session, refresh, False)
        return False
    if refresh is None:
        kind = RefreshKind.CANDIDATE
        refresh = Refresh(repo_id=found[0], number=found[1], kind=kind, priority=Priority.POLL, due_at=began)
    again = True
    if verdict.failure:
        if task and task.history.carriers:
            refresh.kind = RefreshKind.TASK
        retire = attempts.may_retire(session, refresh, verdict.failure, task, began)
        plan = attempts.fail(refresh, verdict.failure, report, began, timing, retire=retire)
        _note_without_state(session, refresh, task, began)
    else:
        again = save_verdict(session, observation, listeners, timing)
        plan = attempts.succeed(refresh, began, timing)
        if refreshes.is_tracked(session, *found):
            refresh.kind = RefreshKind.TASK
            plan = next_refresh.after_verdict(refresh, report, began, timing, again=again)
    attempts.follow(session, refresh, plan)
    return not again


def _note_without_state(session: Session, refresh: Refresh, task: Task | None, began: datetime) -> None:
    """No state is no change, but the task's branch must be known, so that its pull requests wake it."""
    if not refreshes.is_tracked(session, refresh.repo_id, refresh.number):
        return
    last = tasks.last_verdict(session, refresh.repo_id, refresh.number)
    if last is None:  # a placeholder, which keeps an emptied table from asking for this task for ever
        last = LastVerdict(
            repo_id=refresh.repo_id, number=refresh.number, read_began=began, state="", card=None, active_at=began
        )
        last = tasks.put(session, last)
    if task and task.history.start:
        last.branch = task.branch
    if task and last.card:
        last.card = last.card.model_copy(update={"issue_open": task.issue.is_open})
