"""`/gtp watch` and `/gtp unwatch`"""

from bot.commands.arguments import issue_or_repo
from bot.commands.call import Answer, Call, RefusedError, refusal, saying
from bot.commands.reading import read_for, read_task
from bot.slack.api import has_the_bot
from bot.views import card
from bot.views.document import Document, Line, join, paragraph
from bot.views.preferences import schedule_line
from bot.views.wording import Words
from gtp_reader.github.errors import GitHubError
from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import Facts, Failure, Issue, IssueRead, NoStateError, RepoRead, Repository
from gtp_reader.protocol.targets import RepoRef
from gtp_reader.protocol.urls import IssueRef
from jobs.delivery.destination import DeliveryError, FaultKind
from jobs.model.card import BOUNDED, Card, make_card
from jobs.model.zones import find_zone
from jobs.store import channels, watches
from jobs.store.tables import WHOLE_REPOSITORY
from jobs.watches import lifecycle
from jobs.watches.lifecycle import Begun, Ended, Request


async def watch(call: Call, arguments: list[str]) -> Answer:
    return await begin_watch(call, await issue_or_repo(call, "watch", arguments))


async def begin_watch(call: Call, target: IssueRef | RepoRef) -> Answer:
    await require_membership(call)
    zone = await watchers_zone(call)
    if isinstance(target, RepoRef):
        repo = await _repository(call, target)
        begun = await _begin(call, Request(call.channel, repo, zone=zone), target)
        return _begun(call, begun, RepoRef(repo.name), None)
    report, observation = await read_task(call, target, public=True)
    task = report.verdict.task
    if task is None:
        assert report.verdict.failure
        raise _unreadable(report.verdict.failure, target)
    begun = await _begin(call, Request(call.channel, task.repo, task.ref.number, zone, observation), target)
    call.services.context.wake_sender()
    return _begun(call, begun, task.ref, make_card(report))


async def require_membership(call: Call) -> None:
    if call.by_message:
        return
    slack = call.services.slack
    identity = slack.known_identity
    is_private_talk = call.is_group_dm or call.channel.startswith("D")
    try:
        channel = await slack.channel(call.channel)
    except DeliveryError as error:
        if error.kind not in (FaultKind.CHANNEL_UNUSABLE, FaultKind.NOT_PERMITTED):
            return  # this says nothing about the channel, and its alerts would wait
        # With the scopes for channels, what is left for a missing scope is a group DM.
        sees_channels = {"channels:read", "groups:read"} <= ((identity and identity.scopes) or set())
        is_private_talk |= error.kind is FaultKind.NOT_PERMITTED and sees_channels
    else:
        if has_the_bot(channel):
            return
        is_private_talk |= bool(channel.get("is_mpim"))
    raise (
        refusal("watch.not_a_channel")
        if is_private_talk
        else refusal("watch.invite", bot=identity.name if identity else "gtp")
    )


async def watchers_zone(call: Call) -> str:
    """Matters only for a channel's first schedule."""
    if await call.services.context.database.read(channels.has_schedule, call.channel):
        return "UTC"
    return find_zone(await call.services.slack.zone_of(call.user) or "") or "UTC"


async def _repository(call: Call, target: RepoRef) -> Repository:
    def rule(facts: Facts) -> Repository | Failure:
        try:
            return facts.need(RepoRead(target.repo.lower()))
        except NoStateError as error:
            return error.failure

    found = await read_for(call, target, rule, public=True)
    if isinstance(found, Failure):
        raise _unreadable(found, target)
    return found


async def _begin(call: Call, request: Request, target: IssueRef | RepoRef) -> Begun:
    try:
        return await lifecycle.begin(call.services.context, request)
    except GitHubError as error:
        raise _unreadable(Failure(error.kind, target.url, error.status, reason=error.reason), target) from None
    except watches.TooManyWatchesError:
        raise refusal("watch.too_many", count=watches.MAX_WATCHES) from None


def _unreadable(failure: Failure, target: IssueRef | RepoRef) -> RefusedError:
    note = BOUNDED.failure(failure)

    def view(words: Words) -> Document:
        remedy = words("card.next", step=card.remedy(words, note))
        return [
            paragraph(
                card.bold(words("watch.not_begun", url=target.url)), words("card.why", why=words.note(note)), remedy
            )
        ]

    return RefusedError(view)


def _begun(call: Call, begun: Begun, target: IssueRef | RepoRef, task: Card | None) -> Answer:
    def view(words: Words) -> Document:
        key = "watch.already" if not begun.is_new else "watch.issue" if task else "watch.repo"
        digest = words("watch.digest_on", when=schedule_line(words, begun.digest)) if begun.digest else None
        return [paragraph(words(key, user=call.user, url=target.url), *(_now(words, task) if task else ()), digest)]

    return Answer(view, public=begun.is_new)


def _now(words: Words, task: Card) -> list[Line]:
    headline = join([words(f"headline.{card.situation(task)}"), card.tokens(task.state, task.halt_reason)])
    return [headline, words("card.why", why=words.note(task.why))] if task.why and task.state is None else [headline]


async def unwatch(call: Call, arguments: list[str]) -> Answer:
    return await end_watch(call, await issue_or_repo(call, "unwatch", arguments))


async def end_watch(call: Call, target: IssueRef | RepoRef, repo_id: int | None = None) -> Answer:
    """Needs GitHub only for a name that is not the stored one, so that a deleted repository can be unwatched."""
    context = call.services.context
    number = target.number if isinstance(target, IssueRef) else WHOLE_REPOSITORY
    repo_id = repo_id or await context.database.read(watches.repo_id_named, call.channel, target.repo)
    ended = await context.database.write(lifecycle.end, call.channel, repo_id or 0, number, context.clock.now())
    if ended is Ended.NOT_WATCHED and (moved := await _present_place(call, target)):
        ended = await context.database.write(lifecycle.end, call.channel, *moved, context.clock.now())
    is_change = ended in (Ended.REMOVED, Ended.MUTED)
    return Answer(saying(f"unwatch.{ended.name.lower()}", user=call.user, url=target.url), public=is_change)


async def _present_place(call: Call, target: IssueRef | RepoRef) -> tuple[int, int] | None:
    source = call.services.context.source(Priority.COMMAND)
    if isinstance(target, IssueRef):
        found = await source.fetch(IssueRead(target.repo.lower(), target.number))
        target = found.ref if isinstance(found, Issue) else target
    repo = await source.fetch(RepoRead(target.repo.lower()))
    number = target.number if isinstance(target, IssueRef) else WHOLE_REPOSITORY
    return (repo.id, number) if isinstance(repo, Repository) else None
