"""`.env`, changed a setting at a time and readable by its owner alone."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dotenv import set_key
from dotenv.parser import parse_stream

from bot.cli.common import fail, words
from bot.cli.operator import find_lost_settings, tell
from bot.views.document import paragraph
from gtp_reader.environment import DOTENV, dotenv_text, read_layers

_OWNER_ALONE = 0o600
_NEEDS_NO_QUOTES = re.compile(r"[\w.,:=/*@+-]*")
_TRAILING_COMMENT = re.compile(r"[ \t]+#.*$")
# Writing to such a file would garble it, or hide the new lines.
_UNSAFE = ("doctor.env_encoding", "doctor.env_folder", "doctor.env_runs_on")


def saved() -> dict[str, str]:
    return read_layers().file


def prepare() -> None:
    """Exit if the file cannot be written, before anybody has fetched a token."""
    if faults := [lost for lost in find_lost_settings() if lost.key in _UNSAFE]:
        for fault in faults:
            tell(fault, sys.stderr)
        fail([paragraph(words()("setup.file.mend_first"))])
    with _writing(DOTENV):
        _make_private(DOTENV)


def save(**values: str) -> None:
    for name, value in values.items():
        with _writing(DOTENV):
            _set(name.upper(), value)
        if saved().get(name, "") != value:
            fail([paragraph(words()("setup.file.not_read_back", name=name.upper()))])


def extend(name: str, entries: list[str]) -> None:
    """Add to a comma-separated setting."""
    if entries:
        before = saved().get(name, "").rstrip(", ")
        save(**{name: ",".join(filter(None, (before, *entries)))})


def save_secret_file(path: Path, text: str) -> None:
    with _writing(path):
        _make_private(path)
        path.write_text(text, "utf-8")


def _make_private(path: Path) -> None:
    path.touch(_OWNER_ALONE)
    path.chmod(_OWNER_ALONE)


def _set(name: str, value: str) -> None:
    """python-dotenv replaces a whole line, so the line's `export` and its comment are handed to it again."""
    export, comment = False, ""
    for binding in parse_stream(io.StringIO(dotenv_text())):
        if binding.key == name:
            line = binding.original.string.strip()
            export = line.startswith("export ")
            found = _TRAILING_COMMENT.search(line)
            comment = found[0] if found and found[0] not in (binding.value or "") else ""
    if not _NEEDS_NO_QUOTES.fullmatch(value) or (comment and not value):
        value = "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    # A link to the file stays a link.
    set_key(DOTENV.resolve(), name, value + comment, quote_mode="never", export=export)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fail([paragraph(words()("setup.file.unwritable", path=path.absolute(), cause=error.strerror))])
