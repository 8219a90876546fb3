"""Everything that the outbox sends."""

from collections import Counter
from typing import assert_never

from bot.views import buttons, card
from bot.views.blocks import Json
from bot.views.card import bold, tokens
from bot.views.digest import digest
from bot.views.document import Document, Line, Span, join, paragraph
from bot.views.preferences import settings_changed
from bot.views.report import report
from bot.views.rows import failure_detail, state_detail, task_list, weighted
from bot.views.wording import Words
from gtp_reader.protocol.vocabulary import State
from jobs.delivery.destination import Envelope
from jobs.model import messages
from jobs.model.messages import Alert, News, RootUpdate, Row
from jobs.model.preferences import PINGS_AN_HOUR

_BRIEF = (News.CLEARED, News.REOPENED, News.REMINDER, News.GONE_QUIET)


def metadata(envelope: Envelope) -> Json:
    message = envelope.message
    kind, payload = "gtp_notice", dict[str, object]()
    if isinstance(message, Alert) and message.is_transition:
        task = message.card
        kind, payload = (
            "gtp_transition",
            {"issue_url": task.ref.url, "state": task.state, "halt_reason": task.halt_reason or ""},
        )
    elif isinstance(message, messages.Digest):
        kind, payload = "gtp_digest", {"date": message.local_date.isoformat()}
    return {"event_type": kind, "event_payload": {"key": envelope.key} | payload}


def document(words: Words, envelope: Envelope) -> Document:
    match message := envelope.message:
        case Alert() | RootUpdate():
            return _about_a_task(words, message, envelope)
        case messages.Digest():
            return digest(words, message)
        case messages.PeriodReport():
            return report(words, message)
        case messages.Batch():
            return _batch(words, message, envelope)
        case messages.FirstLook():
            return _first_look(words, message)
        case messages.RulesChanged():
            return _listed(words, words("notice.rules", count=len(message.rows)), message.rows)
        case messages.Unreadable():
            return _unreadable(words, message)
        case messages.ReadableAgain():
            rows = task_list(words, message.rows, lambda row: tokens(row.state, None))
            return [paragraph(bold(words("notice.readable")), words("notice.caught_up")), *rows]
        case messages.AccessLost():
            return [paragraph(bold(words("notice.access_lost")), words("notice.access_lost_why"))]
        case messages.Damaged():
            return [paragraph(words("notice.damaged"))]
        case messages.DataDamaged():
            return [paragraph(words("notice.data_damaged"))]
        case messages.SettingsChanged():
            return settings_changed(words, message)
        case _:
            assert_never(message)


def bare(words: Words, envelope: Envelope) -> Document:
    """For when the usual view has a fault: the least that tells somebody to look."""
    message = envelope.message
    if isinstance(message, Alert | RootUpdate):
        task = message.card
        return [paragraph(join([(Span(str(task.ref), url=task.ref.url),), tokens(task.state, task.halt_reason)]))]
    return [paragraph(words("notice.damaged"))]


def _pings(words: Words, envelope: Envelope) -> Line:
    if envelope.mentions_held:
        return words("notice.mentions_held", count=PINGS_AN_HOUR)
    return join((Span(f"@{name}", mention=name),) for name in envelope.mentions)


def _about_a_task(words: Words, message: Alert | RootUpdate, envelope: Envelope) -> Document:
    task, alert = message.card, message if isinstance(message, Alert) else None
    occasion = alert.occasion if alert else News.CHANGED
    has_own_headline = words.has(f"occasion.{occasion}") and not card.is_frozen(task)
    headline = words(f"occasion.{occasion}", count=alert and alert.hours) if has_own_headline else None
    owner = words("card.owner", user=envelope.owner) if envelope.owner and not alert else None
    result: Document = [card.heading(words, task, headline, owner, _pings(words, envelope))]
    if occasion is News.GONE_QUIET:
        result.append(paragraph(words("card.next", step=words("next.quiet")), card.open_first(words, task)))
    elif occasion in _BRIEF or (occasion is News.HALT_RETURNED and envelope.thread):
        result.append(card.explanation(words, task, steps_follow=False))
    else:
        result += card.core(words, task)
        if task.state is State.DONE or occasion is News.REVIEW:
            result += card.evidence(words, task)
    is_taken = envelope.owner is not None
    return [*result, buttons.for_card(words, task, message.task_key, watched=True, can_share=False, is_taken=is_taken)]


def _listed(words: Words, headline: Line, rows: tuple[Row, ...]) -> Document:
    rest = task_list(words, rows, lambda row: state_detail(words, row), tag=lambda row: row.state or "")
    return [paragraph(bold(headline)), *rest]


def _batch(words: Words, message: messages.Batch, envelope: Envelope) -> Document:
    history: dict[str, list[Row]] = {}
    for row in message.rows:
        history.setdefault(row.url, []).append(row)
    latest = [rows[-1] for rows in history.values()]
    latest.sort(key=lambda row: (row.state is not State.HALT, row.repo, row.number))
    halted = sum(row.state is State.HALT for row in latest)

    def course(row: Row) -> str:
        return " → ".join(item.state or "" for item in history[row.url])

    def detail(row: Row) -> Line:
        earlier = join([tokens(item.state, item.halt_reason) for item in history[row.url][:-1]], " → ")
        remarks = [words(key) for item in history[row.url] if words.has(key := f"remark.{item.occasion}")]
        return join([join([earlier, state_detail(words, row)], " → "), *dict.fromkeys(remarks)], " · ")

    headline = words("batch.with_halts" if halted else "batch.without_halts", total=len(latest), count=halted)
    first = paragraph(bold(headline), words("batch.hint"), _pings(words, envelope))
    return [first, *task_list(weighted(words, 2), latest, detail, tag=course)]


def state_counts(words: Words, counts: dict[State, int]) -> Line:
    order = (State.HALT, State.IN_PROGRESS, State.READY, State.DONE, State.STOPPED)
    return words.listing(
        [words("list.count", state=state, count=counts[state]) for state in order if counts.get(state)]
    )


def _first_look(words: Words, message: messages.FirstLook) -> Document:
    repo, *halts = message.rows
    if message.archived:
        return [paragraph(bold(words("scan.archived", url=repo.url)))]
    total = sum(count for state, count in message.counts.items() if state is not State.UNMANAGED)
    key = "scan.with_halts" if halts else "scan.without_halts" if total else "scan.no_tasks"
    first = paragraph(
        bold(words(key, url=repo.url, count=len(halts))),
        words("scan.found", counts=state_counts(words, message.counts)) if total else None,
        words("scan.unreadable", count=message.unreadable) if message.unreadable else None,
        words("scan.closed_pending") if message.closed_pending else None,
        words("batch.hint") if halts else words("scan.from_now_on"),
    )
    return [first, *task_list(weighted(words, 2), halts, lambda row: state_detail(words, row))]


def _unreadable(words: Words, message: messages.Unreadable) -> Document:
    commonest = Counter((row.why or "", row.subject) for row in message.rows).most_common(2)
    remedies = [
        words(why.replace("failure.", "remedy."), subject=subject, reason="") for (why, subject), _ in commonest
    ]
    return [
        paragraph(bold(words("notice.unreadable")), words("notice.not_a_halt")),
        *task_list(words, message.rows, lambda row: failure_detail(words, row)),
        paragraph(*(words("card.next", step=remedy) for remedy in dict.fromkeys(remedies))),
    ]
