"""Ask a task's probe instead of reading the task, and plan the next time if nothing has changed."""

import asyncio
from datetime import datetime

from gtp_reader.github.pacing import Priority
from gtp_reader.github.source import Source
from jobs.context import Context
from jobs.model.probes import Probe, load_probe
from jobs.model.timing import Timing
from jobs.polling import attempts, deliveries, next_refresh
from jobs.polling.next_refresh import Plan
from jobs.store import refreshes
from jobs.store.database import Session
from jobs.store.tables import Refresh


async def is_unchanged(context: Context, source: Source, repo: str, refresh: Refresh, began: datetime) -> bool:
    if not (refresh.probe and refresh.full_read_at and began < refresh.full_read_at):
        return False
    probe = load_probe(refresh.probe, repo)
    answers = dict(zip(probe.reads, await asyncio.gather(*map(source.fetch, probe.reads)), strict=True))
    if not probe.holds(answers, began):
        return False
    age = began - (refresh.probing_since or began)
    kept = probe.narrowed(answers) if age >= next_refresh.CHECKS_MAY_COME_FOR else probe
    await context.database.write(_save, refresh, kept, began, context.timing)
    return True


def _save(session: Session, asked: Refresh, probe: Probe | None, began: datetime, timing: Timing) -> None:
    refresh = refreshes.get(session, *asked.task)
    if not (refresh and refresh.probe == asked.probe and refresh.full_read_at):
        return
    if probe is None:
        attempts.follow(session, refresh, Plan(refresh.full_read_at, Priority.BACKGROUND))
        return
    age = began - (refresh.probing_since or began)
    is_led = deliveries.is_led(session, refresh.repo_id, timing.period, began)
    delay = next_refresh.probe_delay(probe, age, timing, is_led=is_led)
    refresh.probe = str(probe)
    refresh.due_at = min(began + delay, refresh.full_read_at)
    refresh.priority = next_refresh.probe_priority(probe, age)
