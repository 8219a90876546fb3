"""Post a record."""

from bot.writer.client import Permission, Writer
from gtp_reader.protocol.urls import IssueRef


async def post_comment(writer: Writer, issue: IssueRef, body: str) -> str:
    """The comment's URL."""
    path = f"/issues/{issue.number}/comments"
    return issue.comment_url(await writer.create(issue.repo, path, {"body": body}, Permission.ISSUES, "id"))
