"""Where settings come from: the process's variables, over those of `.env`."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

DOTENV = Path(".env")
QUOTES = "\"'“”‘’"
_PAIRS = ('""', "''", "“”", "‘’")
# These come along when a value is copied from a web page.
_INVISIBLE = "\u200b\u2060\ufeff"


@dataclass(frozen=True)
class Layers:
    """Values by lower-case name. An empty one counts as unset."""

    process: dict[str, str]
    file: dict[str, str]

    @property
    def values(self) -> dict[str, str]:
        return self.file | self.process


def dotenv_text() -> str:
    """Raises OSError."""
    return DOTENV.read_text(encoding="utf-8-sig", errors="replace")


def read_layers() -> Layers:
    saved: Mapping[str, str | None] = {}
    with suppress(OSError):  # `gtp doctor` names a file that cannot be read
        if DOTENV.is_file():
            from dotenv import dotenv_values

            saved = dotenv_values(stream=io.StringIO(dotenv_text()))
    return Layers(_tidy(os.environ), _tidy(saved))


def environment() -> dict[str, str]:
    return read_layers().values


def _tidy(variables: Mapping[str, str | None]) -> dict[str, str]:
    # Of two spellings, the later wins: upper case, but lower case for a proxy, as in curl.
    names = sorted(variables, key=lambda name: name.islower() if name.lower().endswith("_proxy") else name.isupper())
    return {name.lower(): value for name in names if (value := _bare(variables[name] or ""))}


def _bare(value: str) -> str:
    """`docker run --env-file` and Windows's `set` hand on the quotes around a value."""
    value = value.strip().strip(_INVISIBLE).strip()
    return value[1:-1].strip() if len(value) > 1 and value[0] + value[-1] in _PAIRS else value
