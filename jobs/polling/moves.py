"""What a feed's rows say about the cache. It only orders a reading's requests, so a wrong hint changes no verdict."""

from typing import Any

from gtp_reader.protocol.facts import (
    BranchPullsRead,
    BranchRead,
    CommentsRead,
    FilesRead,
    IssueRead,
    PullRead,
    Read,
    ReviewsRead,
)


class Moves:
    """The issues and pull requests that one poll of a repository found to have moved."""

    def __init__(self) -> None:
        self.numbers: set[int] = set()
        # Those of the pull requests, as they become known.
        self.branches: set[str] = set()

    def concerns(self, read: Read[Any]) -> bool:
        if isinstance(read, IssueRead | CommentsRead | PullRead | FilesRead | ReviewsRead):
            return read.number in self.numbers
        return isinstance(read, BranchRead | BranchPullsRead) and read.branch in self.branches
