"""Read the state of a GitHub Task Protocol task.

The names in `__all__` are the project's whole public Python surface; everything else may change.
"""

from gtp_reader.api import CommentCheck, Status, check_comment, read_status
from gtp_reader.protocol.vocabulary import HaltReason, NextAction, State

__all__ = ["CommentCheck", "HaltReason", "NextAction", "State", "Status", "check_comment", "read_status"]
