"""A few cheap reads that stand in for a task's full read, for as long as they say the same."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from gtp_reader.protocol.checks import Check, list_checks
from gtp_reader.protocol.claim import has_passed, is_running
from gtp_reader.protocol.facts import BranchRead, CheckRead, CheckRun, CommitChecksRead, CommitStatusesRead, Read

Answers = Mapping[Read[Any], object]


class Said(StrEnum):
    MISSING = "branch"
    RUNNING = "check"
    FAILED = "failed"
    PASSED = "passed"


@dataclass(frozen=True)
class NamedProbe:
    """Asks about a branch or cited checks. Stored as "branch:NAME", or as "check:ID,ID" and the like."""

    reads: tuple[BranchRead | CheckRead, ...]
    said: Said

    @property
    def is_awaited(self) -> bool:
        return self.said is not Said.PASSED

    def __str__(self) -> str:
        names = (read.branch if isinstance(read, BranchRead) else str(read.id) for read in self.reads)
        return f"{self.said}:{','.join(names)}"

    def holds(self, answers: Answers, now: datetime) -> bool:
        return all(_says(answer) is self.said for answer in answers.values())

    def narrowed(self, answers: Answers) -> Self:
        return self


class HeadList(StrEnum):
    RUNS = "runs"
    STATUSES = "statuses"

    def read(self, repo: str, sha: str) -> Read[Any]:
        return CommitChecksRead(repo, sha) if self is HeadList.RUNS else CommitStatusesRead(repo, sha)


@dataclass(frozen=True)
class HeadProbe:
    """Asks about all that runs on a pull request's head. Stored as "head:SHA,FINGERPRINT,0|1,LIST,LIST"."""

    repo: str
    sha: str
    fingerprint: str
    # A change is expected, and not merely possible.
    is_awaited: bool
    lists: frozenset[HeadList] = field(compare=False)

    @property
    def reads(self) -> tuple[Read[Any], ...]:
        return tuple(each.read(self.repo, self.sha) for each in sorted(self.lists))

    def __str__(self) -> str:
        return f"head:{self.sha},{self.fingerprint},{self.is_awaited:d},{','.join(sorted(self.lists))}"

    def holds(self, answers: Answers, now: datetime) -> bool:
        runs = answers.get(CommitChecksRead(self.repo, self.sha), ())
        statuses = answers.get(CommitStatusesRead(self.repo, self.sha), ())
        if not (isinstance(runs, tuple) and isinstance(statuses, tuple)):
            return False
        return fingerprint_of(list_checks(self.repo, runs, statuses, now)) == self.fingerprint

    def narrowed(self, answers: Answers) -> Self | None:
        """Without the lists that are not in use, or None if none is. The sweep finds the exception."""
        in_use = frozenset(each for each in self.lists if self.is_awaited or answers[each.read(self.repo, self.sha)])
        return replace(self, lists=in_use) if in_use else None


Probe = NamedProbe | HeadProbe


def load_probe(stored: str, repo: str) -> Probe:
    kind, _, names = stored.partition(":")
    if kind == "head":
        sha, fingerprint, is_awaited, *lists = names.split(",")
        return HeadProbe(repo, sha, fingerprint, is_awaited == "1", frozenset(map(HeadList, lists)))
    if kind == Said.MISSING:
        return NamedProbe((BranchRead(repo, names),), Said.MISSING)
    return NamedProbe(tuple(CheckRead(repo, int(name)) for name in names.split(",")), Said(kind))


def fingerprint_of(checks: Iterable[Check]) -> str:
    return hashlib.sha256(repr(sorted(map(repr, checks))).encode()).hexdigest()[:16]


def _says(answer: object) -> Said | None:
    if isinstance(answer, CheckRun):
        return Said.RUNNING if is_running(answer) else Said.PASSED if has_passed(answer) else Said.FAILED
    return Said.MISSING if answer is None else None
