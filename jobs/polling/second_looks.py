"""A second look is for replicas that lagged, so it need only ask again about what had moved."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from gtp_reader.github.source import Source
from gtp_reader.protocol.facts import Read
from gtp_reader.protocol.report import Report
from jobs.context import Context
from jobs.model.timing import Timing
from jobs.polling import attempts, next_refresh
from jobs.polling.moves import Moves
from jobs.store import refreshes
from jobs.store.database import Session
from jobs.store.tables import TaskId


@dataclass(frozen=True)
class FirstRead:
    report: Report
    # What it was told about the things that had moved.
    answers: Mapping[Read[Any], object]


def first_read(report: Report, source: Source, moves: Moves) -> FirstRead | None:
    answers = {read: answer for read, answer in source.answers.items() if moves.concerns(read)}
    return FirstRead(report, answers) if answers else None


async def has_settled(context: Context, source: Source, first: FirstRead, task: TaskId, began: datetime) -> bool:
    if list(first.answers.values()) != await asyncio.gather(*map(source.fetch, first.answers)):
        return False
    await context.database.write(_save, task, first.report, began, context.timing)
    return True


def _save(session: Session, asked: TaskId, report: Report, began: datetime, timing: Timing) -> None:
    refresh = refreshes.get(session, *asked)
    if refresh and refresh.is_recheck:
        attempts.follow(session, refresh, next_refresh.after_verdict(refresh, report, began, timing, again=False))
