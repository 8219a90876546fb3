"""What Slack sends to an app, in Slack's own shapes."""

import itertools

from bot.demo.slack import BOT_USER, CHANNEL, TEAM, USER, Slack
from bot.demo.slack_limits import Json, nodes

_APP = "A0GTP"
_TRIGGER = "13345224609.738474920.8088930838d88f008e0"
_event_numbers = itertools.count(1)


def slash_command(slack: Slack, text: str, channel: str = CHANNEL, user: str = USER) -> Json:
    return {
        "api_app_id": _APP,
        "team_id": TEAM,
        "team_domain": "acme",
        "channel_id": channel,
        "channel_name": channel[2:].lower(),
        "user_id": user,
        "user_name": user[2:].lower(),
        "command": "/gtp",
        "text": text,
        "is_enterprise_install": "false",
        "response_url": f"{slack.url}/respond",
        "trigger_id": _TRIGGER,
    }


def _interaction(kind: str, user: str, team: str) -> Json:
    return {
        "type": kind,
        "api_app_id": _APP,
        "team": {"id": TEAM, "domain": "acme"},
        "user": {"id": user, "username": user[2:].lower(), "team_id": team},
        "enterprise": None,
        "is_enterprise_install": False,
        "trigger_id": _TRIGGER,
    }


def buttons_of(message: Json) -> list[Json]:
    return [node for node in nodes(message.get("blocks")) if node.get("type") == "button"]


def button_click(slack: Slack, message: Json, action: str, user: str = USER, team: str = TEAM) -> Json:
    """Raises StopIteration if the message has no such button."""
    button = next(button for button in buttons_of(message) if button["action_id"] == action)
    channel, is_ephemeral = message.get("channel", CHANNEL), message.get("response_type") == "ephemeral"
    container = {
        "type": "message",
        "message_ts": message.get("ts", "1.1"),
        "channel_id": channel,
        "is_ephemeral": is_ephemeral,
    }
    return _interaction("block_actions", user, team) | {
        "container": container | ({"thread_ts": message["thread_ts"]} if message.get("thread_ts") else {}),
        "channel": {"id": channel, "name": channel[2:].lower()},
        "state": {"values": {}},
        "response_url": f"{slack.url}/respond",
        "actions": [button | {"block_id": "Xq1", "action_ts": "1.2"}],
        **({} if is_ephemeral else {"message": message}),
    }


def _state(element: Json, typed: object) -> Json:
    """An input as it is submitted: with what was typed, or else with what it first showed."""
    kind = element["type"]
    if kind in ("checkboxes", "static_select"):
        wanted = typed if isinstance(typed, list) else [typed]
        initial = element.get("initial_options", [element["initial_option"]] if "initial_option" in element else [])
        chosen = initial if typed is None else [option for option in element["options"] if option["value"] in wanted]
        return {"selected_options": chosen} if kind == "checkboxes" else {"selected_option": chosen[0]}
    name, initial_name = {
        "multi_users_select": ("selected_users", "initial_users"),
        "timepicker": ("selected_time", "initial_time"),
    }.get(kind, ("value", "initial_value"))
    return {name: element.get(initial_name) if typed is None else typed}


def view_submission(view: Json, typed: Json, user: str = USER) -> Json:
    inputs = {block["block_id"]: block["element"] for block in view["blocks"] if block["type"] == "input"}
    values = {
        name: {element["action_id"]: {"type": element["type"]} | _state(element, typed.get(name))}
        for name, element in inputs.items()
    }
    submitted = view | {"id": "V0MODAL", "team_id": TEAM, "hash": "1.a", "state": {"values": values}}
    return _interaction("view_submission", user, TEAM) | {"view": submitted, "response_urls": []}


def event(content: Json) -> Json:
    return {
        "type": "event_callback",
        "team_id": TEAM,
        "api_app_id": _APP,
        "event_id": f"Ev{next(_event_numbers):08d}",
        "event_time": 1,
        "event": content | {"event_ts": "1.5"},
        "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True, "is_enterprise_install": False}],
    }


def mention(text: str, thread: str | None = None, channel: str = CHANNEL, team: str = TEAM) -> Json:
    message = {"type": "app_mention", "user": USER, "team": team, "channel": channel, "ts": "1.5"}
    return event(message | {"text": f"<@{BOT_USER}> {text}"} | ({"thread_ts": thread} if thread else {}))


def direct_message(text: str, channel: str = "D0YOU") -> Json:
    return event(
        {
            "type": "message",
            "channel_type": "im",
            "user": USER,
            "team": TEAM,
            "channel": channel,
            "ts": "1.5",
            "text": text,
        }
    )


def home_opened(user: str = USER) -> Json:
    return event({"type": "app_home_opened", "tab": "home", "user": user, "channel": f"D0{user[2:]}"})


def channel_id_changed(old: str, new: str) -> Json:
    return event({"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": new})
