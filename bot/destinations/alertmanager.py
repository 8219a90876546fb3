"""Prometheus Alertmanager's API v2."""

import json
from dataclasses import dataclass, field
from datetime import timedelta

from bot.destinations.posting import Poster
from bot.views import relay_text
from bot.views.wording import Words
from jobs.delivery.destination import Parcel, RelayDestination
from jobs.model.relays import Page, Paging, Trial

# It keeps alerts only in memory, so they are told again in case it has restarted.
PAGING = Paging(service="alertmanager", needs_renewal=True)
# An alert outlasts any downtime of the bot, and still ends if the bot is gone for good.
_LASTS = timedelta(days=30)
# Longer than the default `group_wait`, within which a resolved alert notifies nobody.
_TEST_LASTS = timedelta(minutes=2)
# An end that is still ahead by Alertmanager's clock would lose to the later one that it has.
_CLOCK_SKEW = timedelta(minutes=5)


@dataclass(frozen=True)
class AlertmanagerDestination(RelayDestination):
    at_once = 8

    poster: Poster
    words: Words
    url: str = field(repr=False)
    relay: str

    async def send(self, parcel: Parcel) -> None:
        assert isinstance(parcel.message, Page | Trial)
        alert = self._test() if isinstance(parcel.message, Trial) else self._alert(parcel.message)
        await self.poster.post(self.url, json.dumps([alert]))

    def _alert(self, page: Page) -> dict[str, object]:
        """The labels are the alert's identity, so they hold nothing that can change or become hidden."""
        now = self.poster.clock.now()
        ends = now + _LASTS if page.kind == "trigger" else now - _CLOCK_SKEW
        alert: dict[str, object] = {
            "labels": {
                "alertname": "GtpTaskHalted",
                "severity": "critical",
                "relay": self.relay,
                "task": page.incident,
            },
            "startsAt": min(page.opened_at, ends).isoformat(),
            "endsAt": ends.isoformat(),
        }
        if card := page.card:
            alert["generatorURL"] = card.ref.url
            alert["annotations"] = {
                "summary": relay_text.summary(self.words, card),
                "description": relay_text.description(self.words, card),
                "issue_url": card.ref.url,
                "repository": card.repo,
                "halt_reason": card.halt_reason or "",
            }
        return alert

    def _test(self) -> dict[str, object]:
        return {
            "labels": {"alertname": "GtpTest", "severity": "info", "relay": self.relay},
            "annotations": {"summary": self.words.text("relay.test")},
            "endsAt": (self.poster.clock.now() + _TEST_LASTS).isoformat(),
        }
