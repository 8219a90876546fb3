"""Which Start makes a branch a task's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gtp_reader.protocol.carrier import apparent_type, parse_carrier
from gtp_reader.protocol.records import Start

_BRANCH = re.compile(r'"branch"\s*:\s*"(?:refs/heads/)?([^"\\]{1,255})"')


@dataclass(frozen=True, slots=True)
class SeenStart:
    comment_id: int
    issue_number: int
    branch: str
    is_well_formed: bool
    author: str | None
    by_outsider: bool


@dataclass(frozen=True, slots=True)
class Search:
    branch: str
    pull_author: str | None = None
    # A fork's branch only shares its name with the repository's, so no one else's Start is about it.
    in_fork: bool = False
    counts_outsiders: bool = False

    def counts(self, start: SeenStart) -> bool:
        if start.branch != self.branch:
            return False
        if start.author is not None and start.author == self.pull_author:
            return True
        return not self.in_fork and (self.counts_outsiders or not start.by_outsider)

    def latest(self, starts: Iterable[SeenStart]) -> SeenStart | None:
        """A malformed Start halts its task, so it is taken where no sound one names the branch."""
        return max(filter(self.counts, starts), key=lambda s: (s.is_well_formed, s.comment_id), default=None)


def branch_named(body: str) -> tuple[str, bool] | None:
    """The branch that a Start names, and whether the Start is well formed."""
    carrier = parse_carrier(body)
    if carrier is None:
        return None
    if carrier.record:
        return (carrier.record.branch, True) if isinstance(carrier.record, Start) else None
    match = _BRANCH.search(body)
    return (match[1], False) if match and apparent_type(body) == "start" else None
