"""What git is about to push."""

import re
import subprocess
from collections.abc import Iterable

from gtp_reader.protocol.facts import ChangedFile
from gtp_reader.protocol.targets import RepoRef, parse_target

_HEADS = "refs/heads/"
# With a suffix, the host is an alias from ~/.ssh/config.
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(?:ssh\.|www\.)?github\.com(?:-[\w.-]+)?(?::\d+/|:/?|/)(.+)", re.IGNORECASE
)


def git(*arguments: str) -> str | None:
    """None if it fails."""
    try:
        done = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="backslashreplace").removesuffix("\n")


def repository_at(url: str) -> str | None:
    match = _REMOTE.fullmatch(url)
    target = parse_target(match[1]) if match else None
    return target.repo if isinstance(target, RepoRef) else None


def pushed_branches(lines: Iterable[str]) -> dict[str, str]:
    """The commit for each branch, from a pre-push hook's input. Tags and deletions are left out."""
    rows = [line.rsplit(" ", 3) for line in lines]
    return {
        row[2].removeprefix(_HEADS): row[1]
        for row in rows
        if len(row) == 4 and row[2].startswith(_HEADS) and row[1].strip("0")
    }


def changed_files(sha: str, bases: Iterable[str]) -> tuple[ChangedFile, ...] | None:
    """The change since the newest of the bases that `sha` holds. None if this clone has none of them."""
    known = git("rev-list", "--no-walk", "--ignore-missing", *bases, "--")
    fork_point = git("merge-base", sha, *known.split()) if known else None
    # A rename is in scope only if both of its names are, so it may be listed as two files.
    options = ("-r", "--name-status", "--no-renames", "-z")
    listed = git("diff-tree", *options, fork_point, sha, "--") if fork_point else None
    if listed is None:
        return None
    fields = listed.split("\0")[:-1]
    return tuple(ChangedFile(path, None, kind == "D") for kind, path in zip(fields[::2], fields[1::2], strict=True))
