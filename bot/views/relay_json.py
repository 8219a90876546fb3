"""A task as JSON, for webhooks and pagers. Programs rely on it: keys may be added, never removed or changed."""

from datetime import UTC, datetime

from bot.views.document import plain
from bot.views.json_output import Json, recovery_of
from bot.views.wording import Words
from jobs.model.card import Card
from jobs.model.relays import Transition, Trial


def event(words: Words, message: Transition | Trial, made_at: datetime) -> Json:
    timestamp = made_at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(message, Trial):
        return {"type": "gtp.test", "timestamp": timestamp, "data": {"message": words.text("relay.test")}}
    data = task(words, message.card, message.cause) | {"previous_state": message.previous_state}
    return {"type": f"gtp.task.{message.event}", "timestamp": timestamp, "data": data}


def task(words: Words, card: Card, cause: str | None) -> Json:
    return {
        "issue_url": card.ref.url,
        "repository": card.repo,
        "number": card.number,
        "title": card.title,
        "state": card.state,
        "halt_reason": card.halt_reason,
        "cause": cause,
        "message": plain(words.note(card.why)) if card.why else None,
        "next_action": card.next_action,
        "primary_url": card.primary_url,
        "branch": card.branch,
        "pull_url": card.pull_url,
        "successor_url": card.successor_url,
        "recovery": recovery_of(words, card.ways, card.stop_comment) if card.ways else None,
    }
