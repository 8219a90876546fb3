"""`/gtp digest`"""

import re
import unicodedata
from datetime import time
from functools import partial

from bot.commands.call import Answer, Call, refusal, saying
from bot.commands.watch import require_membership, watchers_zone
from bot.views import digest as digest_view
from bot.views.document import Document, paragraph
from bot.views.preferences import date_line, schedule_line
from bot.views.wording import Words
from gtp_reader.github.pacing import Priority
from jobs.digest import compose
from jobs.preferences import EVERY_DAY, WEEKDAYS, Schedule, find_zone
from jobs.store import channels
from jobs.visibility import confirmed, sight_of

_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_JAPANESE_DAYS = "月火水木金土日"
_DAY_SETS = {"weekdays": WEEKDAYS, "平日": WEEKDAYS, "daily": EVERY_DAY, "everyday": EVERY_DAY, "毎日": EVERY_DAY}
_TIME = re.compile(r"([0-9]{1,2})(?::([0-5][0-9]))?(am|pm)?")


async def digest(call: Call, arguments: list[str]) -> Answer:
    context = call.services.context
    lowered = [argument.lower() for argument in arguments]
    if lowered in ([], ["now"]):
        return await _show(call)
    if lowered == ["off"]:
        await context.database.write(channels.set_digest, call.channel, None, context.clock.now())
        return Answer(saying("digest.turned_off", user=call.user), public=True)
    current = (await context.database.read(channels.preferences, call.channel)).schedule
    if not await context.database.read(channels.has_schedule, call.channel):
        current = Schedule(zone=await watchers_zone(call))
    schedule = parse_schedule(arguments, current)
    await require_membership(call)
    first = await context.database.write(channels.set_digest, call.channel, schedule, context.clock.now())
    assert first

    def view(words: Words) -> Document:
        when, date = schedule_line(words, schedule), date_line(words, schedule.local(first))
        return [paragraph(words("digest.scheduled", user=call.user, when=when, date=date))]

    return Answer(view, public=True)


async def _show(call: Call) -> Answer:
    context = call.services.context
    sight = await sight_of(context, call.channel, lambda _: call.is_shared(public=False))
    if not sight.repos:
        return Answer(saying("overview.nothing"))
    message = await context.database.read(compose, call.channel, context.clock.now())
    sight = await confirmed(context, sight, (row.repo_id for row in message.rows), Priority.COMMAND)
    return Answer(partial(digest_view.digest, message=sight.of_digest(message)))


def parse_schedule(arguments: list[str], current: Schedule) -> Schedule:
    """A time, a zone and days, in any order. What is left out stays as it is."""
    text = unicodedata.normalize("NFKC", " ".join(arguments))
    changes: dict[str, object] = {}
    for word in re.sub(r"\s*[,、]\s*", ",", re.sub(r"(?i)\s+([ap]m)\b", r"\1", text)).split():
        if word.lower() in ("on", "at"):
            continue
        readings = {"at": _time(word.lower()), "days": _days(word.lower()), "zone": find_zone(word)}
        name = next((name for name, value in readings.items() if value is not None), None)
        if name is None or name in changes:
            raise refusal("digest.not_understood", text=word)
        changes[name] = readings[name]
    return current.model_copy(update=changes)


def _time(word: str) -> time | None:
    match = _TIME.fullmatch(word)
    if not match or int(match[1]) > (12 if match[3] else 23):
        return None
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return time(hour, int(match[2] or 0))


def _days(word: str) -> tuple[int, ...] | None:
    if word in _DAY_SETS:
        return _DAY_SETS[word]
    days: set[int] = set()
    for part in word.strip(",").split(","):
        first, _, last = part.partition("-")
        start, end = _day(first), _day(last or first)
        if start is None or end is None:
            return None
        days |= {(start + step) % 7 for step in range((end - start) % 7 + 1)}
    return tuple(sorted(days))


def _day(name: str) -> int | None:
    for day, (english, japanese) in enumerate(zip(_DAY_NAMES, _JAPANESE_DAYS, strict=True)):
        if (len(name) >= 3 and english.startswith(name)) or (name and f"{japanese}曜日".startswith(name)):
            return day
    return None
