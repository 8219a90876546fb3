"""Keep a pager's open incidents equal to the halts that it watches."""

from datetime import datetime, timedelta

from gtp_reader.access import Guard
from gtp_reader.protocol.facts import FailureKind
from gtp_reader.protocol.vocabulary import State
from jobs.model.card import Card
from jobs.model.relays import Event, RelayRules
from jobs.store import incidents, relay_queue, tasks
from jobs.store.database import Session
from jobs.store.tables import Incident, Memory, Repository

_RENEW_EVERY = timedelta(minutes=2)
# One stray 404 must not resolve an incident and then page for it again.
_LOST_AFTER = timedelta(minutes=5)


def follow(
    session: Session, rules: RelayRules, memory: Memory, card: Card, now: datetime, *, is_new_halt: bool
) -> None:
    """After a read of the task. One halt that leads to another stays one incident."""
    incident = incidents.get(session, memory)
    if memory.state == State.HALT and memory.matches and not card.archived:
        if Event.HALTED in rules.events and (is_new_halt or incident is None):
            incidents.trigger(session, memory, card, now)
    elif incident:
        incidents.resolve(session, incident, card, now)


def halts_in_sight(session: Session, channel: str, guard: Guard, now: datetime) -> list[tasks.KnownTask]:
    """The end of a halt that is out of sight would never be seen, and its incident would stay open for good."""
    return [item for item in tasks.halted_anywhere(session, channel) if _is_in_sight(item.repo, guard, now)]


def _is_in_sight(repo: Repository, guard: Guard, now: datetime) -> bool:
    is_lost = repo.failure == FailureKind.NOT_FOUND and now - (repo.failing_since or now) >= _LOST_AFTER
    return repo.is_allowed_by(guard) and not repo.archived and not is_lost


def page_for(session: Session, rules: RelayRules, halts: list[tasks.KnownTask], now: datetime) -> None:
    """Open the incidents that are missing, and renew those that need it."""
    for item in halts:
        incident = incidents.get(session, item.memory)
        is_due = _needs_renewal(session, rules, incident, now) if incident else Event.HALTED in rules.events
        if is_due and (card := item.card):
            incidents.trigger(session, item.memory, card, now)


def _needs_renewal(session: Session, rules: RelayRules, incident: Incident, now: datetime) -> bool:
    assert rules.paging
    is_fresh = abs(now - incident.told_at) < _RENEW_EVERY
    return rules.paging.needs_renewal and not is_fresh and not relay_queue.has_any(session, incident)


def resolve_all_but(
    session: Session, channel: str, halts: list[tasks.KnownTask], now: datetime, *, spares_unknown: bool
) -> None:
    halted = {(item.repo.id, item.memory.number) for item in halts}
    for incident in incidents.of_channel(session, channel):
        task = (incident.repo_id, incident.number)
        is_spared = spares_unknown and tasks.memory_of(session, channel, *task) is None
        if task not in halted and not is_spared:
            incidents.resolve(session, incident, None, now)
