"""Who the requests are made as."""

from dataclasses import dataclass, field
from typing import Protocol

from gtp_reader.github.budget import Budget
from gtp_reader.github.errors import GitHubError


@dataclass
class Identity:
    """A token with its own hourly limit."""

    token: str | None = field(repr=False)
    budget: Budget = field(default_factory=Budget)
    # On the monotonic clock. Until then a 401 means only that the token is too new.
    warming_until: float = float("-inf")


class Auth(Protocol):
    async def identity(self, repo: str) -> Identity:
        """Raises GitHubError if there is none for this repository."""

    def refused(self, token: str | None) -> bool:
        """Note that GitHub answered 401. Return whether another try would use a new token."""

    def explain(self, error: GitHubError, repo: str) -> GitHubError:
        """The error, or a more telling one."""

    def budget(self, repo: str) -> Budget: ...

    def budgets(self) -> list[Budget]: ...


class TokenAuth:
    def __init__(self, token: str | None) -> None:
        self._identity = Identity(token)

    async def identity(self, repo: str) -> Identity:
        return self._identity

    def refused(self, token: str | None) -> bool:
        return False

    def explain(self, error: GitHubError, repo: str) -> GitHubError:
        return error

    def budget(self, repo: str) -> Budget:
        return self._identity.budget

    def budgets(self) -> list[Budget]:
        return [self._identity.budget]
