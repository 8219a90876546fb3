"""Which private repositories may be shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guard:
    # Each is `owner/name` or `owner/*`, in lower case.
    private_repos: frozenset[str] = frozenset()

    def allows(self, name: str, *, private: bool = True) -> bool:
        name = name.lower()
        return not private or name in self.private_repos or f"{name.partition('/')[0]}/*" in self.private_repos


PUBLIC_ONLY = Guard()
