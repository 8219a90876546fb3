"""A stand-in for Slack on loopback: the Web API, response URLs and Socket Mode."""

import asyncio
import copy
import itertools
import json
import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from aiohttp import web

from bot.demo.slack_limits import Json, is_valid_metadata, refusal_of_message, refusal_of_view
from bot.slack.api import SCOPES
from gtp_reader.clock import Clock

TEAM, BOT_USER, USER, CHANNEL = "T0ACME", "U0GTP", "U0YOU", "C0TASKS"
# Faults after which the call has taken effect, though the caller cannot know it.
_UNCONFIRMED = ("drop", "hang", "fatal_error", "kept_500")
_CALLS_A_MINUTE = {"conversations.info": 50, "users.conversations": 50}
_MODAL = "V0MODAL"


class _SlackError(Exception):
    pass


@dataclass
class Room:
    is_member: bool = True
    is_archived: bool = False
    is_ext_shared: bool = False
    members: set[str] = field(default_factory=lambda: {USER})


class Slack:
    def __init__(self, clock: Clock) -> None:
        self.clock, self.url = clock, ""
        self.rooms: dict[str, Room] = defaultdict(Room)
        self.scopes, self.zone, self.page_size = set(SCOPES), "UTC", 100
        self.dead_tokens: set[str] = set()
        # For each method, what its next calls meet: an error code, "429", "500", or one of _UNCONFIRMED.
        self.faults: dict[str, deque[str]] = defaultdict(deque)
        self.messages: list[Json] = []
        # What came through a response URL or chat.postEphemeral.
        self.answers: list[Json] = []
        self.views: list[Json] = []
        self.calls: list[str] = []
        # Each call's method, or "response_url", with its arguments as they were sent.
        self.requests: list[tuple[str, Json]] = []
        self.refused: list[str] = []
        # The methods that were called past their allowance.
        self.throttled: list[str] = []
        self._called_at: dict[str, list[float]] = defaultdict(list)
        # The workspace's Enterprise Grid organisation, and that of each user from another workspace.
        self.enterprise: str | None = None
        self.enterprises: dict[str, str] = {}
        # An error that every method gives.
        self.workspace_error: str | None = None
        self.drops_metadata = False
        self.edit_window = math.inf
        # None while no modal is open.
        self.modal_hash: str | None = None
        self._hashes = itertools.count(1)
        self._old_ids: set[str] = set()
        # Told of everything that a person would see, as it happens: "message", "edit", "answer" or "view".
        self.on_show: Callable[[str, Json], None] = lambda kind, payload: None
        self.socket: web.WebSocketResponse | None = None
        self.acks: dict[str, Json] = {}
        self._serial = itertools.count(1)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api),
            web.post("/respond", self._respond),
            web.get("/socket", self._socket),
        ]

    def posted(self, event_type: str, channel: str | None = None) -> list[Json]:
        kinds = (message for message in self.messages if message.get("metadata", {}).get("event_type") == event_type)
        return [message for message in kinds if channel in (None, message["channel"])]

    def states(self, issue_url: str, channel: str | None = None) -> list[str]:
        payloads = (message["metadata"]["event_payload"] for message in self.posted("gtp_transition", channel))
        return [payload["state"] for payload in payloads if payload["issue_url"] == issue_url]

    def change_id(self, old: str, new: str) -> None:
        self.rooms[new] = self.rooms.pop(old)
        self._old_ids.add(old)
        for message in self.messages:
            if message["channel"] == old:
                message["channel"] = new

    def show_modal(self, view: Json) -> Json:
        """As a call does, or the acknowledgement of a submission."""
        self.modal_hash = f"{next(self._hashes)}.a"
        self._show("view", self.views, view)
        return {"view": {"id": _MODAL, "hash": self.modal_hash}}

    def close_modal(self) -> None:
        self.modal_hash = None

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        async for frame in socket:
            ack = json.loads(frame.data)
            self.acks[ack["envelope_id"]] = ack
        return socket

    async def _respond(self, request: web.Request) -> web.Response:
        answer = await request.json()
        self.requests.append(("response_url", copy.deepcopy(answer)))
        faults = self.faults["response_url"]
        if error := (faults.popleft() if faults else self._checked(refusal_of_message(answer))):
            return web.Response(status=400, text=error)
        self._show("answer", self.answers, answer)
        return web.Response(text="ok")

    async def _api(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        is_json = request.content_type == "application/json"
        arguments = dict(request.query) | (await request.json() if is_json else dict(await request.post()))
        self.calls.append(method)
        fault = self.faults[method].popleft() if self.faults[method] else None
        self.requests.append((method, copy.deepcopy(arguments)))
        if wait := 2 if fault == "429" else self._wait_for_allowance(method):
            headers = {"Retry-After": str(wait)}
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)
        try:
            self._admit(method, request.headers.get("Authorization", "").removeprefix("Bearer "), fault)
            result = {"ok": True} | self._perform(method, arguments)
        except _SlackError as error:
            result = {"ok": False, "error": str(error)}
        if fault == "hang":
            await asyncio.sleep(20)
        if fault in ("drop", "hang") and request.transport:
            request.transport.abort()
        if fault in ("500", "kept_500"):
            return web.Response(status=500, text="Server error")
        result = {"ok": False, "error": fault} if fault == "fatal_error" else result
        return web.json_response(result, headers={"X-OAuth-Scopes": ",".join(sorted(self.scopes))})

    def _wait_for_allowance(self, method: str) -> int:
        if method not in _CALLS_A_MINUTE:
            return 0
        now = self.clock.monotonic()
        recent = [moment for moment in self._called_at[method] if now - moment < 60]
        if len(recent) >= _CALLS_A_MINUTE[method]:
            self.throttled.append(method)
            return math.ceil(recent[0] + 60 - now)
        self._called_at[method] = [*recent, now]
        return 0

    def _admit(self, method: str, token: str, fault: str | None) -> None:
        needed = {scope for scope, uses in SCOPES.items() if method in uses}
        if token in self.dead_tokens:
            raise _SlackError("invalid_auth")
        if self.workspace_error:
            raise _SlackError(self.workspace_error)
        if needed and not needed & self.scopes:
            raise _SlackError("missing_scope")
        if fault and fault not in _UNCONFIRMED:
            raise _SlackError(fault)

    def _checked(self, refusal: str | None) -> str | None:
        self.refused += [refusal] if refusal else []
        return refusal

    def _show(self, kind: str, into: list[Json], payload: Json) -> None:
        into.append(payload)
        self.on_show(kind, payload)

    def _perform(self, method: str, arguments: Json) -> Json:
        if arguments.get("channel") in self._old_ids:
            raise _SlackError("channel_not_found")
        match method.partition(".")[0], method:
            case _, "auth.test":
                bot = {"team": "Acme", "team_id": TEAM, "user": "gtp", "user_id": BOT_USER, "bot_id": "B0GTP"}
                return bot | ({"enterprise_id": self.enterprise} if self.enterprise else {})
            case _, "apps.connections.open":
                return {"url": f"{self.url.replace('http', 'ws')}/socket"}
            case _, "users.info":
                return {"user": self._user(arguments["user"])}
            case _, "users.conversations":
                return {"channels": self._channels_with(arguments.get("user"))}
            case _, "conversations.info":
                return {"channel": self._channel(arguments["channel"])}
            case "conversations", _:
                return self._history(arguments)
            case "chat", _:
                return self._chat(method, arguments)
            case "views", _:
                return self._view(method, arguments)
        raise _SlackError("unknown_method")

    def _user(self, name: str) -> Json:
        enterprise = self.enterprises.get(name)
        return {"id": name, "tz": self.zone} | (
            {"enterprise_user": {"enterprise_id": enterprise}} if enterprise else {}
        )

    def _channel(self, name: str) -> Json:
        flags = {flag: getattr(self.rooms[name], flag) for flag in ("is_member", "is_archived", "is_ext_shared")}
        return {"id": name, "name": name[2:].lower()} | flags

    def _channels_with(self, user: str | None) -> list[Json]:
        rooms = self.rooms.items()
        return [self._channel(name) for name, room in rooms if (user in room.members if user else room.is_member)]

    def _view(self, method: str, arguments: Json) -> Json:
        if refusal := self._checked(refusal_of_view(arguments["view"])):
            raise _SlackError(refusal)
        if method == "views.publish":
            self._show("view", self.views, arguments["view"])
            return {"view": {"id": "V0HOME"}}
        if method == "views.update" and self.modal_hash is None:
            raise _SlackError("not_found")
        if arguments.get("hash") not in (None, self.modal_hash):
            raise _SlackError("hash_conflict")
        return self.show_modal(arguments["view"])

    def _in(self, channel: str) -> list[Json]:
        room = self.rooms[channel]
        if room.is_archived or not room.is_member:
            raise _SlackError("is_archived" if room.is_archived else "not_in_channel")
        return [message for message in self.messages if message["channel"] == channel]

    def _chat(self, method: str, arguments: Json) -> Json:
        here = {message["ts"]: message for message in self._in(arguments["channel"])}
        if refusal := self._checked(refusal_of_message(arguments)):
            raise _SlackError(refusal)
        if method == "chat.postEphemeral":
            self._show("answer", self.answers, arguments | {"response_type": "ephemeral"})
            return {}
        if method == "chat.update":
            if arguments["ts"] not in here:
                raise _SlackError("message_not_found")
            if self.clock.now().timestamp() - float(arguments["ts"]) > self.edit_window:
                raise _SlackError("edit_window_closed")
            if len(arguments["text"].encode()) > 4000:
                raise _SlackError("msg_too_long")
            here[arguments["ts"]].update(text=arguments["text"], blocks=arguments.get("blocks", []), edited=True)
            self.on_show("edit", here[arguments["ts"]])
            return {"ts": arguments["ts"]}
        message = arguments | {"ts": f"{int(self.clock.now().timestamp())}.{next(self._serial):06d}", "user": BOT_USER}
        if "metadata" in message and message.get("thread_ts") not in here:
            message.pop("thread_ts", None)  # a reply to a deleted root lands in the channel
        reply = {"ts": message["ts"], "message": message}
        if "metadata" in message and (self.drops_metadata or not is_valid_metadata(arguments["metadata"])):
            del message["metadata"]
            warning = "invalid_metadata_schema"
            reply |= {"warning": warning, "response_metadata": {"warnings": [warning]}}
        self._show("message", self.messages, message)
        return reply

    def _history(self, arguments: Json) -> Json:
        here = self._in(arguments["channel"])
        if root := arguments.get("ts"):
            found = [message for message in here if root in (message["ts"], message.get("thread_ts"))]
            if not any(message["ts"] == root for message in found):
                raise _SlackError("thread_not_found")
        else:
            found = [
                message for message in reversed(here) if not message.get("thread_ts") or message.get("reply_broadcast")
            ]
        found = [message for message in found if float(message["ts"]) >= float(arguments.get("oldest", 0))]
        if arguments.get("include_all_metadata") not in ("true", "1"):
            found = [{name: value for name, value in message.items() if name != "metadata"} for message in found]
        start = int(arguments.get("cursor", 0))
        end = start + self.page_size
        return {
            "messages": found[start:end],
            "response_metadata": {"next_cursor": str(end) if end < len(found) else ""},
        }
