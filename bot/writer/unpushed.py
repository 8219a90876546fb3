"""Commits that the clone in the working folder has, and GitHub does not."""

import subprocess

_GIT_SECONDS = 10


def count_unpushed(repo: str, branch: str, pushed_sha: str) -> int:
    """Zero outside a clone of `repo`."""
    if _git("cat-file", "-e", f"{pushed_sha}^{{commit}}") is not None:
        pushed = pushed_sha
    elif _is_clone_of(repo):
        pushed = "--remotes"  # somebody else has pushed since the last fetch
    else:
        return 0
    tips = _local_tips(branch)
    return int(_git("rev-list", "--count", *tips, "--not", pushed) or 0) if tips else 0


def _local_tips(branch: str) -> list[str]:
    """Of the branch with that name, and of any that tracks it."""
    listed = _git("for-each-ref", "--format=%(objectname) %(refname) %(upstream:remoteref)", "refs/heads") or ""
    rows = [line.split(" ") for line in listed.split("\n")]
    return [row[0] for row in rows if f"refs/heads/{branch}" in row[1:]]


def _is_clone_of(repo: str) -> bool:
    endings = (f"/{repo.lower()}", f":{repo.lower()}")
    words = (_git("remote", "--verbose") or "").lower().split()
    return any(word.rstrip("/").removesuffix(".git").endswith(endings) for word in words)


def _git(*arguments: str) -> str | None:
    command = ("git", *arguments)
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")
