"""Refresh one task: as few requests as will tell whether anything changed."""

import asyncio
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import structlog
from cachetools import LRUCache

from gtp_reader.github.pacing import Priority
from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import Failure, FailureKind, NoStateError, Read
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.urls import IssueRef
from gtp_reader.protocol.verdict import no_state
from gtp_reader.read import read_report
from jobs.alerts.transitions import Observation
from jobs.context import Context
from jobs.model.messages import MOST_SINGLE_ALERTS
from jobs.polling import candidates, leads, probing, results, second_looks
from jobs.polling.moves import Moves
from jobs.polling.pulls import PullFollower
from jobs.polling.repositories import confirm_or_note
from jobs.polling.second_looks import FirstRead
from jobs.running import Running, wait_for
from jobs.store import watches
from jobs.store.database import StoreError
from jobs.store.tables import Refresh, RefreshKind, TaskId
from jobs.turnstile import Turnstiles

log = structlog.get_logger()

# While many tasks are being read, alerts wait this long at most for the rest, so that a flood becomes one summary.
_GATHER = timedelta(seconds=5)
# Any other task's second look is a full read.
_FIRST_READS_KEPT = 200
_COSTLY = (FailureKind.NETWORK, FailureKind.PROXY_FAILED, FailureKind.SERVER_ERROR, FailureKind.TOO_COSTLY)


class Refresher:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.running = Running()
        # One task of a repository at a time, so that an endpoint that hangs is met once and not by all together.
        self._turnstiles = Turnstiles(patience=5, most=4)
        self._first_reads: LRUCache[TaskId, FirstRead | None] = LRUCache(_FIRST_READS_KEPT)
        self._pulls = PullFollower(context)
        # When each read of a task that has moved was asked for, until it ends.
        self._asked_at: dict[object, float] = {}

    def start(
        self,
        repo: str,
        refresh: Refresh,
        priority: Priority = Priority.POLL,
        *,
        urgent: bool = False,
        moves: Moves | None = None,
    ) -> asyncio.Task[None] | None:
        """An urgent refresh runs beside any other of the same task, and its alerts wait for nothing."""
        if (refresh.task, True) in self.running:
            return None
        is_costly = refresh.failure in _COSTLY
        if priority is Priority.POLL and is_costly and self._context.can_spend(repo, Priority.BACKGROUND):
            priority = Priority.BACKGROUND  # it must not hold up the repository's sound tasks
        elif priority is Priority.POLL and refresh.is_recheck and not urgent:
            priority = Priority.RECHECK
        name = (refresh.task, urgent)
        # A change must not wait for a read that has only a small share of the pace, and holds the issue's places.
        if priority is Priority.POLL and (refresh.task, False) not in self._asked_at:
            self.running.drop((refresh.task, False))
        task = self.running.start(name, partial(self._refresh, repo, refresh, priority, urgent, moves or Moves()))
        if task and priority is Priority.POLL:
            self._asked_at[name] = self._context.clock.monotonic()
            task.add_done_callback(lambda _: self._asked_at.pop(name, None))
        return task

    async def refresh_now(self, repo: str, refresh: Refresh, moves: Moves) -> None:
        """A read that is under way may have begun before the change, so another follows it."""
        await self.running.join((refresh.task, True))
        await wait_for([self.start(repo, refresh, urgent=True, moves=moves)])

    def longest_wait(self) -> float:
        """Seconds for which the oldest change that is known has waited to be read."""
        now = self._context.clock.monotonic()
        return now - min(self._asked_at.values(), default=now)

    async def _refresh(self, repo: str, refresh: Refresh, priority: Priority, urgent: bool, moves: Moves) -> None:
        context = self._context
        ref = IssueRef(repo, refresh.number)
        source = context.source(priority, ref)
        async with self._turnstiles.turn((refresh.repo_id, priority)):
            began = context.clock.now()
            try:
                if refresh.kind == RefreshKind.PULL:
                    return await self._follow_pull(repo, refresh, priority, began, moves)
                first = self._first_reads.pop(refresh.task, None)
                if refresh.kind == RefreshKind.CANDIDATE:
                    if await candidates.has_no_record(context, source, repo, refresh, began):
                        return None
                elif await self._is_unchanged(ref, refresh, priority, None if urgent else first, began):
                    return None
                report = await self._read(source, ref, refresh.repo_id, priority, moves)
                # After two moves in a row, the second look is a full one.
                is_single_move = first is None and refresh.moved_at is not None and not refresh.is_recheck
                if await self._save(refresh, report, began, urgent) and is_single_move:
                    self._first_reads[refresh.task] = second_looks.first_read(report, source, moves)
            except StoreError:
                raise
            except Exception:  # a fault of ours must still end in "unreadable", which people are told about
                log.exception("reading a task failed", repo_id=refresh.repo_id, number=refresh.number)
                await self._save(refresh, Report(no_state(ref, Failure(FailureKind.BAD_REPLY, ref.url))), began, urgent)

    async def _is_unchanged(
        self, ref: IssueRef, refresh: Refresh, priority: Priority, first: FirstRead | None, began: datetime
    ) -> bool:
        context = self._context
        # These few reads leave the repository out, so their source is told that it may be shown.
        source = context.source(priority, ref).vouch_for(ref.repo)
        if first and refresh.is_recheck:
            return await second_looks.has_settled(context, source, first, refresh.task, began)
        return await probing.is_unchanged(context, source, ref.repo, refresh, began)

    async def _read(self, source: Source, ref: IssueRef, repo_id: int, priority: Priority, moves: Moves) -> Report:
        context = self._context
        began = context.clock.monotonic()

        def has_moved(read: Read[Any]) -> bool:
            return moves.concerns(read) and read not in source.answers

        outdated = has_moved if moves.numbers else None
        report = await read_report(source, ref, context.clock, thorough=False, outdated=outdated)
        task = report.verdict.task
        failure = report.verdict.failure
        if task and task.asked_in == repo_id:
            context.confirmed_at[task.repo.id] = began
        elif task or (failure and (failure.subject, failure.kind) == ("repository", FailureKind.NOT_FOUND)):
            # It has turned private, or another has its name.
            for repo in await context.database.read(watches.repositories, [repo_id]):
                await confirm_or_note(context, repo, priority)
        return report

    async def _save(self, refresh: Refresh, report: Report, began: datetime, urgent: bool) -> bool:
        context, now = self._context, self._context.clock.now()
        gathers = refresh.priority == Priority.POLL and not urgent and len(self._asked_at) > MOST_SINGLE_ALERTS
        observation = Observation(report, began, now, hold_until=now + _GATHER if gathers else None)
        stands = await context.database.write(results.save, observation, context.timing, refresh.task)
        if not gathers:
            context.wake_sender()
        return stands

    async def _follow_pull(
        self, repo: str, refresh: Refresh, priority: Priority, began: datetime, moves: Moves
    ) -> None:
        lead: leads.Lead | Failure
        try:
            lead = await self._pulls.follow(repo, refresh, priority)
            moves.branches |= set(lead.branches.values())
        except NoStateError as error:
            lead = error.failure
        await self._context.database.write(leads.save, refresh.task, lead, began, self._context.timing)
