"""Why a request gave no usable answer."""

from gtp_reader.protocol.facts import FailureKind


class GitHubError(Exception):
    def __init__(self, kind: FailureKind, status: int | None = None) -> None:
        super().__init__(kind, status)
        self.kind, self.status = kind, status
