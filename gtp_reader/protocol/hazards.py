"""What makes a record unwise although it halts nothing yet. No hazard changes a state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import TypeVar

from gtp_reader.protocol.facts import (
    MOST_DIFF_FILES,
    BranchRead,
    ChangedFile,
    CommitChecksRead,
    DiffRead,
    Facts,
    Failure,
    FailureKind,
    FolderRead,
    Read,
    ReviewsRead,
    StatusResultsRead,
)
from gtp_reader.protocol.records import Contract, Done, Record, Start
from gtp_reader.protocol.task import Task
from gtp_reader.protocol.vocabulary import Details

T = TypeVar("T")

# The gate's commit status, and its workflow's job. Both wait for the Done.
_THE_GATE = frozenset({"gtp/merge", "gtp-gate"})
_FAILED = frozenset({"failure", "error", "timed_out", "startup_failure", "action_required"})
# A review that only comments leaves its author's earlier decision standing.
_DECISIONS = frozenset({"APPROVED", "CHANGES_REQUESTED", "DISMISSED"})


class Risk(StrEnum):
    FOLDER_AS_FILE = auto()
    STRAY_FILES = auto()
    UNPUSHED = auto()
    OTHER_CHECK_FAILED = auto()
    CHANGES_REQUESTED = auto()


@dataclass(frozen=True, slots=True)
class Hazard:
    risk: Risk
    details: Details


@dataclass
class Survey:
    hazards: list[Hazard] = field(default_factory=list)
    # The reads that failed, so that a hazard may have been missed.
    gaps: list[Failure] = field(default_factory=list)

    def look(self, facts: Facts, read: Read[T]) -> T | None:
        value = facts.peek(read)
        failure = facts.known.get(read)
        if isinstance(failure, Failure) and not _is_no_such_path(read, failure) and failure not in self.gaps:
            self.gaps.append(failure)
        return value


def _is_no_such_path(read: object, failure: Failure) -> bool:
    return isinstance(read, FolderRead) and failure.kind is FailureKind.NOT_FOUND


def survey(facts: Facts, task: Task, record: Record) -> Survey:
    """`task` is as it is before the record is posted."""
    found = Survey()
    if isinstance(record, Contract):
        found.hazards += folders_as_files(facts, task, record.scope, found)
    elif isinstance(record, Start) and task.history.contract:
        found.hazards += _stray_files(facts, task, record, found)
    elif isinstance(record, Done):
        found.hazards += _failed_checks(facts, task, record, found)
        found.hazards += _requested_changes(facts, task, record, found)
    return found


def paths_of(files: Sequence[ChangedFile]) -> list[str]:
    return [path for file in files for path in (file.path, file.previous_path) if path]


def folders_as_files(facts: Facts, task: Task, scope: Sequence[str], found: Survey) -> Iterator[Hazard]:
    files = [path for path in scope if path != "." and not path.endswith("/")]
    sha = found.look(facts, BranchRead(task.repo.name, task.repo.default_branch)) if files else None
    if sha is None:
        return
    for path in files:
        if found.look(facts, FolderRead(task.repo.name, sha, path)):
            yield Hazard(Risk.FOLDER_AS_FILE, {"path": path, "folder": f"{path}/"})


def _stray_files(facts: Facts, task: Task, start: Start, found: Survey) -> Iterator[Hazard]:
    sha = facts.peek(BranchRead(task.repo.name, start.branch))
    if sha is None:
        return
    read = DiffRead(task.repo.name, task.repo.default_branch, sha)
    files = found.look(facts, read) or ()
    if paths := task.contract.uncovered(paths_of(files)):
        yield Hazard(Risk.STRAY_FILES, {"branch": start.branch, "base": task.repo.default_branch, "paths": paths})
    elif len(files) >= MOST_DIFF_FILES:
        found.gaps.append(read.failure(FailureKind.TOO_LARGE))


def _failed_checks(facts: Facts, task: Task, done: Done, found: Survey) -> Iterator[Hazard]:
    runs = found.look(facts, CommitChecksRead(task.repo.name, done.head_sha)) or ()
    statuses = found.look(facts, StatusResultsRead(task.repo.name, done.head_sha)) or ()
    latest = {(run.name, run.suite_id): run for run in sorted(runs, key=lambda run: run.id)}
    failed = {run.name for run in latest.values() if run.conclusion in _FAILED}
    failed |= {name for name, state in statuses if state in _FAILED}
    if names := tuple(sorted(failed - _THE_GATE)):
        yield Hazard(Risk.OTHER_CHECK_FAILED, {"checks": names})


def _requested_changes(facts: Facts, task: Task, done: Done, found: Survey) -> Iterator[Hazard]:
    reviews = found.look(facts, ReviewsRead(task.repo.name, done.pull.number)) or ()
    decisions = {review.author: review.state for review in reviews if review.state in _DECISIONS}
    if logins := tuple(login or "ghost" for login, state in decisions.items() if state == "CHANGES_REQUESTED"):
        yield Hazard(Risk.CHANGES_REQUESTED, {"reviewers": logins, "pull_url": done.pr_ref})
