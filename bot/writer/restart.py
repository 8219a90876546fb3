"""Carry out a restart's plan."""

from collections.abc import Callable

from bot.views.wording import Words
from bot.writer.client import Permission, Writer
from bot.writer.records import post_comment
from gtp_reader.protocol.drafting import Fields, comment_for, steady_id
from gtp_reader.protocol.restart import Plan, successor_mark
from gtp_reader.protocol.urls import IssueRef, PullRef


class Restart:
    def __init__(self, writer: Writer, plan: Plan, words: Words, on_step: Callable[[str, str], None]) -> None:
        """`on_step` gets each finished step's name, and the URL of what it made."""
        self._writer = writer
        self._plan = plan
        self._words = words
        self._on_step = on_step
        self._repo = plan.old.repo.name

    async def run(self) -> IssueRef:
        """The successor. The writer keeps its writes a second apart, which puts the pull request after the Start."""
        plan = self._plan
        await self._writer.let_a_second_pass()  # since whatever was written just before this run
        new = plan.successor.ref if plan.successor else await self._open_successor()
        if plan.needs_stop:
            await self._post(plan.old.ref, {"type": "stop", "reason": "superseded", "successor_ref": new.url})
        for pull in plan.pulls_to_close:
            await self._close(pull.ref)
        contract_url = await self._contract_url(new)
        if plan.needs_branch:
            await self._create_branch()
        if plan.needs_start:
            await self._post(new, {"type": "start", "contract_ref": contract_url, "branch": plan.branch})
        if plan.files:
            await self._open_pull(new)
        else:
            await self._writer.let_a_second_pass()  # the caller may open one at once
        return new

    async def _open_successor(self) -> IssueRef:
        old = self._plan.old
        text = self._words.text("restart.issue_text", old=f"#{old.ref.number}")
        fields = {
            "title": old.issue.title,
            "body": f"{text}\n\n{successor_mark(old)}\n",
            "labels": old.issue.labels,
            "assignees": old.issue.assignees,
        }
        new = IssueRef(
            self._repo, await self._writer.create(self._repo, "/issues", fields, Permission.ISSUES, "number")
        )
        self._on_step("issue", new.url)
        return new

    async def _post(self, issue: IssueRef, fields: Fields) -> str:
        url = await post_comment(self._writer, issue, comment_for(fields, steady_id(self._plan.old, fields)))
        self._on_step(str(fields["type"]), url)
        return url

    async def _contract_url(self, new: IssueRef) -> str:
        plan = self._plan
        if plan.contract:
            return await self._post(new, plan.contract)
        assert plan.successor and plan.successor.history.contract
        return plan.successor.history.contract.url

    async def _close(self, pull: PullRef) -> None:
        await self._writer.send("PATCH", self._repo, f"/pulls/{pull.number}", {"state": "closed"}, Permission.PULLS)
        self._on_step("close", pull.url)

    async def _create_branch(self) -> None:
        fields = {"ref": f"refs/heads/{self._plan.branch}", "sha": self._plan.head}
        await self._writer.send("POST", self._repo, "/git/refs", fields, Permission.CONTENTS)
        self._on_step("branch", self._plan.branch)

    async def _open_pull(self, new: IssueRef) -> None:
        plan = self._plan
        earlier = plan.old_pull.ref if plan.old_pull else plan.old.ref
        text = self._words.text("restart.pull_text", old=f"#{earlier.number}")
        # GitHub knows its closing keywords only in English.
        body = f"Closes #{new.number}\n\n{text}\n"
        fields = {"title": plan.old.issue.title, "head": plan.branch, "base": plan.base, "body": body}
        number = await self._writer.create(self._repo, "/pulls", fields, Permission.PULLS, "number")
        self._on_step("pull", PullRef(self._repo, number).url)
