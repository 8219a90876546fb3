"""The one way in for the result of a read, whoever caused it."""

from datetime import datetime

from sqlmodel import Session, col

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import Failure, FailureKind
from gtp_reader.protocol.task import Task
from gtp_reader.protocol.vocabulary import FINISHED
from jobs.alerts.transitions import Reading, record_verdict
from jobs.model.timing import Timing
from jobs.polling import next_refresh
from jobs.polling.repositories import note_present
from jobs.store import refreshes, tasks, watches
from jobs.store.tables import Following, LastVerdict, Look, LookKind
from jobs.store.transfers import follow_transfer

TaskId = tuple[int, int]


def record(session: Session, reading: Reading, timing: Timing, asked: TaskId | None = None) -> None:
    """`asked` is the task that the read was for, which a failed read cannot tell."""
    verdict = reading.report.verdict
    task = verdict.task
    if task and asked and task.asked_in != asked[0]:
        return  # another repository has taken the name; the next poll learns the new one
    found = (task.repo.id, task.ref.number) if task else asked
    if task and asked and asked != found:
        follow_transfer(session, asked, task, reading.ended)
    if found is None:
        return
    if task:
        note_present(session, task.repo, reading.ended)
    look = session.get(Look, found)
    listeners = watches.covering(session, *found)
    if not listeners:
        _keep(session, look, False)
        return
    if look is None:
        look = Look(
            repo_id=found[0], number=found[1], kind=LookKind.CANDIDATE, priority=Priority.POLL, due_at=reading.began
        )
    if verdict.failure:
        if task and task.history.carriers:
            look.kind = LookKind.TASK
        retire = _may_retire(session, look, verdict.failure, task)
        needed = next_refresh.after_failure(
            look, verdict.failure, reading.report, reading.began, timing, may_retire=retire
        )
        _note_without_state(session, look, task, reading.began)
    else:
        again = record_verdict(session, reading, listeners, timing)
        if refreshes.is_tracked(session, *found):
            needed = next_refresh.after_verdict(look, reading.report, reading.began, timing, again=again)
        else:
            needed = next_refresh.after_nothing(look, reading.began, timing)
    _keep(session, look, needed)


def record_side_read(
    session: Session, asked: TaskId, failure: Failure | None, began: datetime, timing: Timing, branch: str | None = None
) -> None:
    """The result for a pull request, with its branch, or for an issue without records."""
    look = session.get(Look, asked)
    if branch:
        refreshes.wake_branch(session, asked[0], branch, began)
    if look is None or look.kind == LookKind.TASK:
        return
    if failure:
        retire = look.kind == LookKind.PULL or _may_retire(session, look, failure, None)
        _keep(session, look, next_refresh.after_failure(look, failure, None, began, timing, may_retire=retire))
    elif look.kind == LookKind.PULL:
        _keep(session, look, look.moved_at is not None and look.moved_at > began)
    else:
        _keep(session, look, next_refresh.after_nothing(look, began, timing))


def record_unchanged_probe(session: Session, asked: TaskId, began: datetime, timing: Timing) -> None:
    if (look := session.get(Look, asked)) and look.probe:
        next_refresh.after_unchanged_probe(look, began, timing)


def _keep(session: Session, look: Look | None, needed: bool) -> None:
    if look and needed:
        session.add(look)
    elif look and look in session:
        session.flush()
        session.delete(look)


def _may_retire(session: Session, look: Look, failure: Failure, task: Task | None) -> bool:
    """Whether nobody is waiting to hear of this issue."""
    here = (col(Following.repo_id) == look.repo_id, col(Following.number) == look.number)
    told = [item.following.state for item in tasks.followed(session, *here)]
    if told and FINISHED.issuperset(told):
        return True
    is_closed = not task.issue.is_open if task else look.priority == Priority.SPARE
    if refreshes.is_tracked(session, look.repo_id, look.number):
        return is_closed and failure.kind is FailureKind.BRANCH_MISSING
    if task is None and failure.kind in (FailureKind.NOT_FOUND, FailureKind.GONE, FailureKind.NOT_AN_ISSUE):
        return True
    return is_closed and look.priority == Priority.SPARE


def _note_without_state(session: Session, look: Look, task: Task | None, began: datetime) -> None:
    """No state is no change, but the task's branch must be known, so that its pull requests wake it."""
    if not refreshes.is_tracked(session, look.repo_id, look.number):
        return
    last = session.get(LastVerdict, (look.repo_id, look.number))
    if last is None:  # a placeholder, which keeps an emptied table from asking for this task for ever
        last = LastVerdict(
            repo_id=look.repo_id, number=look.number, read_began=began, state="", card="", active_at=began
        )
        session.add(last)
    if task and task.history.start:
        last.branch = task.branch[:600]
    if task and (card := tasks.card_of(last)):
        last.card = card.model_copy(update={"issue_open": task.issue.is_open}).model_dump_json(exclude_defaults=True)
