"""One repository of the stand-in GitHub, as the REST API shows it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote

from bot.demo.world import Issue, Pull, Repo, fake_sha

Json = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    """A list whose rows are drawn only for the page that is asked for."""

    keys: list[Any]
    draw: Callable[[Any], Json]
    wrapper: str | None = None


def _stamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


@dataclass(frozen=True)
class RepoView:
    name: str
    repo: Repo
    query: Mapping[str, str]
    request_number: int

    def answer(self, path: str) -> Json | list[Json] | Listing:
        """Raises KeyError for what does not exist."""
        routes: dict[str, Callable[[str], Json | list[Json] | Listing]] = {
            r"()": lambda _: self.repository(),
            r"/issues()": lambda _: self._issues(),
            r"/issues/(\d+)": lambda number: self._issue(int(number)),
            r"/issues/(\d+)/comments": self._comments,
            r"/issues/(\d+)/dependencies/blocked_by": lambda n: Listing(
                self.repo.issues[int(n)].blocked_by, self._issue
            ),
            r"/branches/(.+)": lambda name: {"name": name, "commit": self._ref(name)["object"]},
            r"/git/ref/heads/(.+)": self._ref,
            r"/git/matching-refs/heads/(.*)": self._matching_refs,
            r"/pulls()": lambda _: self._pulls(),
            r"/pulls/(\d+)": self._pull_in_full,
            r"/pulls/(\d+)/files": self._files,
            r"/check-runs/(\d+)": lambda check_id: self._check(int(check_id)),
            r"/commits/([^/]+)/check-runs": self._commit_checks,
            r"/contents/(.*)": self._content,
        }
        for pattern, route in routes.items():
            if match := re.fullmatch(pattern, path):
                return route(unquote(match[1]))
        raise KeyError(path)

    def _wobble(self, resource: str) -> int:
        return self.request_number if self.repo.unstable == resource else 0

    def _link(self, path: str = "") -> str:
        return f"https://github.com/{self.name}{path}"

    def repository(self) -> Json:
        owner, name = self.name.split("/")
        return {
            "id": self.repo.id,
            "name": name,
            "full_name": self.name,
            "owner": {"login": owner},
            "html_url": self._link(),
            "private": self.repo.private,
            "default_branch": f"{self.repo.default_branch}{self._wobble('repository') or ''}",
        }

    def _row(self, number: int) -> Issue | Pull:
        return self.repo.pulls.get(number) or self.repo.issues[number]

    def _issue(self, number: int) -> Json:
        row = self._row(number)
        shared = {
            "id": self.repo.id * 10**6 + number,
            "number": number,
            "state": row.state,
            "created_at": _stamp(row.created_at),
            "updated_at": _stamp(row.updated_at + timedelta(seconds=self._wobble("issue"))),
        }
        if isinstance(row, Pull):
            url = self._link(f"/pull/{number}")
            return shared | {"title": "A change", "comments": 0, "html_url": url, "pull_request": {"html_url": url}}
        return shared | {"title": row.title, "comments": len(row.comments), "html_url": self._link(f"/issues/{number}")}

    def _selected(self, numbers: list[int]) -> list[int]:
        state, by_update = self.query.get("state", "open"), self.query.get("sort") == "updated"
        rows = [(self._row(number), number) for number in numbers]
        keyed = [(row.updated_at if by_update else row.created_at, n) for row, n in rows if state in ("all", row.state)]
        return [number for _, number in sorted(keyed, reverse=self.query.get("direction", "desc") == "desc")]

    def _issues(self) -> Listing:
        present = [number for number, issue in self.repo.issues.items() if not issue.moved_to]
        return Listing(self._selected([*present, *self.repo.pulls]), self._issue)

    def _comments(self, number: str) -> Listing:
        row = self._row(int(number))
        return Listing(
            row.comments if isinstance(row, Issue) else [],
            lambda comment: {
                "id": comment.id,
                "body": comment.body,
                "user": {"login": comment.login} if comment.login else None,
                "html_url": self._link(f"/issues/{number}#issuecomment-{comment.id}"),
                "created_at": _stamp(comment.created_at),
                "updated_at": _stamp(comment.updated_at),
            },
        )

    def _ref(self, branch: str) -> Json:
        sha = fake_sha(self.request_number) if self._wobble("branch") else self.repo.branches[branch]
        return {"ref": f"refs/heads/{branch}", "object": {"type": "commit", "sha": sha}}

    def _matching_refs(self, prefix: str) -> Listing:
        return Listing(sorted(name for name in self.repo.branches if name.startswith(prefix)), self._ref)

    def _pull(self, number: int) -> Json:
        pull = self.repo.pulls[number]
        head_repo = self.repository() | {"id": pull.head_repo_id} if pull.head_repo_id else None
        return {
            "number": number,
            "html_url": self._link(f"/pull/{number}"),
            "state": pull.state,
            "created_at": _stamp(pull.created_at),
            "updated_at": _stamp(pull.updated_at),
            "merged_at": _stamp(pull.merged_at),
            "base": {"repo": self.repository(), "ref": "main", "sha": fake_sha("base", self._wobble("pull"))},
            "head": {"repo": head_repo, "ref": pull.head_ref, "sha": pull.head_sha},
        }

    def _pull_in_full(self, number: str) -> Json:
        pull = self.repo.pulls[int(number)]
        count = len(pull.files) if pull.changed_files is None else pull.changed_files
        return self._pull(int(number)) | {"changed_files": count, "merged": pull.merged_at is not None}

    def _pulls(self) -> Listing:
        branch = self.query.get("head", "").partition(":")[2]
        numbers = [number for number, pull in self.repo.pulls.items() if not branch or pull.head_ref == branch]
        return Listing(self._selected(numbers), self._pull)

    def _files(self, number: str) -> Listing:
        return Listing(
            self.repo.pulls[int(number)].files[:3000],
            lambda file: (
                {"filename": file.filename, "status": file.status}
                | ({"previous_filename": file.previous_filename} if file.previous_filename else {})
            ),
        )

    def _check(self, check_id: int) -> Json:
        check = self.repo.check_runs[check_id]
        return {
            "id": check_id,
            "name": check.name,
            "html_url": self._link(f"/runs/{check_id}"),
            "head_sha": check.head_sha,
            "status": check.status,
            "conclusion": check.conclusion,
            "completed_at": _stamp(check.completed_at),
        }

    def _commit_checks(self, sha: str) -> Listing:
        ids = [check_id for check_id, check in self.repo.check_runs.items() if check.head_sha == sha]
        return Listing(ids, self._check, "check_runs")

    def _content(self, path: str) -> Json | list[Json]:
        if not path:
            return []
        return {"type": self.repo.contents[self.query.get("ref", "")][path], "path": path}
