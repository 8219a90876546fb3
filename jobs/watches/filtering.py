"""Change the filters of a watch."""

import json
from datetime import datetime

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.vocabulary import FINISHED
from jobs.alerts.transitions import apply_filters
from jobs.store import coverage, refreshes, tasks, watches
from jobs.store.database import Session
from jobs.store.tables import Watch

MOST_FILTERS = 20


class TooManyFiltersError(watches.TooManyWatchesError):
    pass


def with_filter(stored: str, text: str) -> str:
    """A filter narrows a watch that had none, and joins any others. No filter widens the watch to every task."""
    others = [other for other in json.loads(stored) if other and other != text] if text else []
    if len(others) >= MOST_FILTERS:
        raise TooManyFiltersError
    return json.dumps(sorted([*others, text]))


def without_filter(stored: str, text: str) -> str:
    return json.dumps([other for other in json.loads(stored) if other != text])


def after_change(session: Session, watch: Watch, now: datetime, *, summarise: bool) -> None:
    """End the watch if it has no filter left; else judge its tasks anew. A summary tells of the halts that it gains."""
    if not watch.every_filter:
        watches.remove(session, watch.channel, watch.repo_id, watch.number, now)
        return
    covering = coverage.of_channel(session, watch.channel)
    for item in tasks.in_repository(session, watch.channel, watch.repo_id):
        if item.card:
            apply_filters(item.memory, item.card, covering.watches_on(watch.repo_id, item.memory.number))
        # A card that the first release stored says nothing of people and labels.
        if item.memory.state not in FINISHED and not (item.card and item.card.author):
            refreshes.request(session, watch.repo_id, item.memory.number, now, Priority.BACKGROUND).for_scan = summarise
    if summarise:
        watch.had_first_look = False
