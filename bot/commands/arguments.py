"""What follows a verb."""

from bot.commands.call import Call, refusal
from gtp_reader.protocol.targets import RepoRef, parse_target
from gtp_reader.protocol.urls import IssueRef, PullRef
from jobs.store import tasks


async def issue_or_repo(call: Call, verb: str, arguments: list[str]) -> IssueRef | RepoRef:
    if not arguments:
        database = call.services.context.database
        here = await database.read(tasks.in_thread, call.channel, call.thread) if call.thread else None
        if not here:
            raise refusal("command.needs_issue", verb=verb)
        return IssueRef(here.repo.name, here.following.number)
    target = parse_target(arguments[0])
    if target is None:
        raise refusal("command.not_an_issue", verb=verb, text=arguments[0])
    if isinstance(target, PullRef):
        raise refusal("command.is_a_pull", verb=verb, url=target.url)
    if any(parse_target(extra) not in (None, target) for extra in arguments[1:]):
        raise refusal("command.one_at_a_time", verb=verb)
    return target


async def issue(call: Call, verb: str, arguments: list[str]) -> IssueRef:
    target = await issue_or_repo(call, verb, arguments)
    if isinstance(target, RepoRef):
        raise refusal("command.is_a_repo", verb=verb, repo=target.repo)
    return target
