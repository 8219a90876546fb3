"""The modals, and the reading of what people submit in them."""

from collections.abc import Sequence
from datetime import time

from pydantic import BaseModel

from bot.views import blocks
from bot.views.blocks import Json, View, plain_text
from bot.views.wording import LANGUAGES, Words
from gtp_reader.protocol.urls import IssueRef
from jobs.model.card import Data
from jobs.model.preferences import EVERY_DAY, GROUP_MENTIONS, Preferences, Schedule, Topic
from jobs.model.zones import find_zone

CHECK = "gtp_check"
SETTINGS = "gtp_settings"
MAX_DRAFT_CHARACTERS = 3000
MAX_MENTIONS = 10
MAX_QUIET_HOURS = 720
_DRAFTS = ("draft_1", "draft_2")


class Origin(Data):
    """What a modal remembers of where it was opened."""

    channel: str
    issue: str | None = None
    # The settings as the modal first showed them.
    shown: Preferences | None = None


class Option(BaseModel):
    value: str


class Input(BaseModel):
    """One input as it was submitted. Its kind decides which field is filled."""

    value: str | None = None
    selected_time: str | None = None
    selected_option: Option | None = None
    selected_options: list[Option] | None = None
    selected_users: list[str] | None = None


# By the block's id, then the action's.
Inputs = dict[str, dict[str, Input]]


class InvalidInputError(Exception):
    def __init__(self, errors: dict[str, str]) -> None:
        """`errors` maps a block's id to a key in the wording."""
        self.errors = errors


def _modal(words: Words, title: str, content: list[Json]) -> Json:
    close = plain_text(words.text("modal.close"))
    return {"type": "modal", "title": plain_text(words.text(title)), "close": close, "blocks": content}


def _form(words: Words, title: str, submit: str, callback: str, origin: Origin, content: list[Json]) -> Json:
    extras = {"callback_id": callback, "private_metadata": origin.model_dump_json(exclude_none=True)}
    return _modal(words, title, content) | extras | {"submit": plain_text(words.text(submit))}


def showing(words: Words, title: str, view: View) -> Json:
    return _modal(words, title, blocks.message(view, words.language, reserve=300)["blocks"])


def _input(name: str, label: str, element: Json, *, optional: bool = True, hint: str | None = None) -> Json:
    block = {"type": "input", "block_id": name, "label": plain_text(label), "optional": optional}
    return block | {"element": element | {"action_id": name}} | ({"hint": plain_text(hint)} if hint else {})


def check(words: Words, channel: str, ref: IssueRef, above: View) -> Json:
    """The inputs keep their ids, so Slack keeps what was typed when the result is shown above them."""
    box = {"type": "plain_text_input", "multiline": True, "max_length": MAX_DRAFT_CHARACTERS}
    inputs = [
        _input(_DRAFTS[0], words.text("modal.draft"), box, optional=False, hint=words.text("modal.draft_hint")),
        _input(_DRAFTS[1], words.text("modal.next_draft"), box, hint=words.text("modal.next_draft_hint")),
    ]
    content = [*blocks.message(above, words.language, reserve=2000)["blocks"], *inputs]
    return _form(words, "modal.check_title", "modal.check", CHECK, Origin(channel=channel, issue=ref.url), content)


def _value(values: Inputs, name: str) -> Input:
    return values.get(name, {}).get(name, Input())


def submitted_drafts(values: Inputs) -> list[str]:
    return [text for name in _DRAFTS if (text := _value(values, name).value or "").strip()]


def _option(label: str, value: object) -> Json:
    return {"text": plain_text(label), "value": str(value)}


def _checkboxes(options: Sequence[tuple[str, object, bool]]) -> Json:
    element: Json = {"type": "checkboxes", "options": [_option(label, value) for label, value, _ in options]}
    ticked = [_option(label, value) for label, value, is_ticked in options if is_ticked]
    return element | {"initial_options": ticked} if ticked else element  # Slack refuses an empty list


def settings(words: Words, channel: str, shown: Preferences) -> Json:
    def field(name: str, element: Json, *, optional: bool = True) -> Json:
        hint = words.text(f"settings.hint.{name}") if words.has(f"settings.hint.{name}") else None
        return _input(name, words.text(f"settings.name.{name}"), element, optional=optional, hint=hint)

    users = [name for name in shown.mentions if name not in GROUP_MENTIONS]
    people: Json = {"type": "multi_users_select", "max_selected_items": MAX_MENTIONS} | (
        {"initial_users": users} if users else {}
    )
    languages = {code: _option(words.text(f"language.{code}"), code) for code in ("default", *LANGUAGES)}
    language = {
        "type": "static_select",
        "options": list(languages.values()),
        "initial_option": languages[shown.language or "default"],
    }
    hours = {"type": "number_input", "is_decimal_allowed": False, "initial_value": str(shown.quiet_hours)}
    schedule = shown.schedule
    content = [
        field(
            "alerts",
            _checkboxes([(words.text(f"alert_kind.{kind}"), kind, kind in shown.alerts) for kind in Topic]),
        ),
        field("quiet_hours", hours | {"min_value": "1", "max_value": str(MAX_QUIET_HOURS)}, optional=False),
        field("mentions", people),
        field("groups", _checkboxes([(f"@{name}", name, name in shown.mentions) for name in GROUP_MENTIONS])),
        field("reminders", _checkboxes([(words.text("settings.remind"), "on", shown.reminders)])),
        field("language", language, optional=False),
        {"type": "divider"},
        field("digest", _checkboxes([(words.text("settings.send_digest"), "on", shown.digest)])),
        field("time", {"type": "timepicker", "initial_time": f"{schedule.at:%H:%M}"}, optional=False),
        field("zone", {"type": "plain_text_input", "initial_value": schedule.zone, "max_length": 60}, optional=False),
        field(
            "days",
            _checkboxes([(words.text(f"weekday.{day}"), day, day in schedule.days) for day in EVERY_DAY]),
            optional=False,
        ),
    ]
    # The form has no field for the report, which would otherwise seem to have been cleared.
    origin = Origin(channel=channel, shown=shown.model_copy(update={"report": None}))
    return _form(words, "modal.settings_title", "modal.save", SETTINGS, origin, content)


def submitted_settings(values: Inputs) -> Preferences:
    """Raises InvalidInputError."""

    def ticked(name: str) -> list[str]:
        return [option.value for option in _value(values, name).selected_options or []]

    zone = find_zone(_value(values, "zone").value or "")
    hours = _value(values, "quiet_hours").value or ""
    days = tuple(day for day in EVERY_DAY if str(day) in ticked("days"))
    at = _value(values, "time").selected_time
    faults = {
        "zone": zone is None,
        "quiet_hours": not (hours.isdecimal() and len(hours) < 5 and 1 <= int(hours) <= MAX_QUIET_HOURS),
        "days": not days,
        "time": not at,
    }
    if errors := {name: f"settings.fault.{name}" for name, is_faulty in faults.items() if is_faulty}:
        raise InvalidInputError(errors)
    assert zone and at
    language = _value(values, "language").selected_option
    return Preferences(
        alerts=tuple(kind for kind in Topic if kind in ticked("alerts")),
        quiet_hours=int(hours),
        mentions=(*ticked("groups"), *(_value(values, "mentions").selected_users or [])[:MAX_MENTIONS]),
        reminders=bool(ticked("reminders")),
        language=language.value if language and language.value in LANGUAGES else None,
        digest=bool(ticked("digest")),
        schedule=Schedule(at=time.fromisoformat(at), zone=zone, days=days),
    )
