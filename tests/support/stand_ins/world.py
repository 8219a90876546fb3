"""Repositories that can be renamed, can fail, and can differ on every read."""

from dataclasses import dataclass, field

from bot.demo import world


@dataclass(slots=True)
class Fault:
    # A regular expression, searched in the path after the repository's name, with the query.
    path: str
    status: int
    message: str = "Refused"
    # How long the request hangs before it is refused.
    seconds: float = 0


@dataclass(slots=True)
class Repo(world.Repo):
    former_names: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    # "repository", "issue", "branch" or "pull": what differs on every read.
    unstable: str | None = None


class World(world.World):
    repo_type = Repo

    def rename(self, old: str, new: str) -> None:
        self.repos[new] = self.repos.pop(old)
        self.repos[new].former_names.append(old.lower())
