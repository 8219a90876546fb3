"""Judge one branch of a push."""

import asyncio
from dataclasses import dataclass
from typing import Any

from bot.checkout.pushes import changed_files
from gtp_reader.github.lookup import Finder
from gtp_reader.protocol.facts import (
    BranchPullsRead,
    BranchRead,
    CommentsRead,
    Facts,
    Failure,
    FilesRead,
    IssueRead,
    NoStateError,
    Pull,
    PullRead,
    Read,
    RepoRead,
)
from gtp_reader.protocol.foresight import Push, PushHalt, foresee_push
from gtp_reader.protocol.lookup import Search
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.read import settle


@dataclass(frozen=True)
class Blocked:
    issue: IssueRef
    halt: PushHalt


@dataclass(frozen=True)
class BaseMissing:
    base: str


async def judge_push(
    finder: Finder, remote: str, name: str, branch: str, sha: str
) -> Blocked | BaseMissing | Failure | None:
    repo_read = RepoRead(name.lower())
    pulls_read = BranchPullsRead(name, branch)
    values = await asyncio.gather(finder.source.fetch(repo_read), finder.source.fetch(pulls_read))
    facts = Facts({repo_read: values[0], pulls_read: values[1]})
    try:
        repo = facts.need(repo_read)
        if branch == repo.default_branch:
            return None
        pull = next((pull for pull in facts.need(pulls_read) if pull.head_repo_id == repo.id), None)
        if pull:
            issue = await finder.task_of_pull(repo, pull)
        else:
            issue = await finder.task(repo, Search(branch), finder.client.clock.now())
    except NoStateError as error:
        return error.failure
    if issue is None:
        return None
    base = pull.base_ref if pull and pull.is_open else repo.default_branch
    files = changed_files(sha, [f"refs/remotes/{remote}/{base}", *([pull.base_sha] if pull else [])])
    push = Push(branch, sha, files or ())
    await asyncio.gather(*map(finder.source.fetch, _likely_reads(repo.name, issue, branch, pull)))
    found = await settle(finder.source, lambda known: foresee_push(known, issue, push))
    if isinstance(found, PushHalt):
        return Blocked(issue, found)
    return found or (BaseMissing(base) if files is None else None)


def _likely_reads(name: str, issue: IssueRef, branch: str, pull: Pull | None) -> list[Read[Any]]:
    """With these in the cache, `settle` needs one round instead of four."""
    reads: list[Read[Any]] = [IssueRead(name, issue.number), CommentsRead(name, issue.number), BranchRead(name, branch)]
    if pull:
        reads += [PullRead(name, pull.ref.number), FilesRead(name, pull.ref.number)]
    return reads
