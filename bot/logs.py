"""Structured logs that hold no secret and no text from GitHub or Slack."""

import logging
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import structlog
from structlog.typing import EventDict, WrappedLogger

_LIBRARY_MESSAGE = 160


def _where_not_what(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """An exception's message can quote what it choked on, so only its type and place are kept."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)[-8:]
        event["error"] = type(error).__name__
        event["at"] = [f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames]
    return event


def _without_payload(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """Libraries append the request or reply that troubled them."""
    text = str(event["event"]).partition("\n")[0]
    event["event"] = text.partition("{")[0].partition("(")[0].strip()[:_LIBRARY_MESSAGE]
    return event


class _Redacting(structlog.stdlib.ProcessorFormatter):
    secrets: Sequence[str] = ()

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        for secret in self.secrets:
            line = line.replace(secret, "[secret]")
        return line


def configure(secrets: Sequence[str]) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        _where_not_what,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("gtp"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    formatter = _Redacting(
        foreign_pre_chain=[structlog.stdlib.add_logger_name, _without_payload, *shared],
        processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, renderer],
    )
    # A very short secret, such as a local database's password, would blank out ordinary words.
    formatter.secrets = sorted((secret for secret in secrets if len(secret) >= 6), key=len, reverse=True)
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("gtp").setLevel(logging.INFO)


def silence() -> None:
    """For the commands that print their own account of what happens."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    logging.basicConfig(handlers=[logging.NullHandler()], force=True)
