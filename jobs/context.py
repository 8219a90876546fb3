"""What every job works with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gtp_reader.access import Guard
from gtp_reader.clock import Clock
from gtp_reader.github.cache import Cache
from gtp_reader.github.client import Client
from gtp_reader.github.listings import Listings
from gtp_reader.github.pacing import Priority
from gtp_reader.github.pages import Pages
from gtp_reader.github.source import Source
from jobs.store.database import Database
from jobs.timing import Timing


@dataclass
class Context:
    database: Database
    github: Client
    cache: Cache
    clock: Clock
    guard: Guard = field(default_factory=Guard)
    private_in_shared_channels: bool = False
    timing: Timing = field(default_factory=Timing)
    # The scheduler sets these, so that new work need not wait for a tick.
    wake_sender: Callable[[], None] = lambda: None
    wake_background: Callable[[], None] = lambda: None

    def source(self, priority: Priority) -> Source:
        # Closed issues are read once and for all; in the shared cache they would push out the live tasks.
        return Source(self.github, Cache() if priority is Priority.SPARE else self.cache, priority, self.guard)

    def listings(self, priority: Priority) -> Listings:
        return Listings(Pages(self.github, Cache() if priority is Priority.SPARE else self.cache, priority))

    def can_spend(self, repo: str, priority: Priority) -> bool:
        return self.github.auth.budget(repo).allows(priority, self.clock.now().timestamp())

    def period_for(self, repo: str) -> float:
        """The poll period in seconds, stretched when the limit runs low."""
        budget = self.github.auth.budget(repo)
        return budget.stretched(self.timing.period.total_seconds(), self.clock.now().timestamp())
