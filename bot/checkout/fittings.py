"""The files that `gtp init` puts in a clone. Each function returns whether it changed anything."""

import json
import re
import shlex
from importlib import metadata
from pathlib import Path

BEFORE = "pre-push.before-gtp"
# Nothing here is special to a shell, to YAML or to an Actions expression, and no password fits.
_SOURCE = re.compile(r"(?:git\+)?((?:https://|ssh://git@)[\w.:-]+/[\w./~-]+@[0-9a-f]{40})", re.ASCII)
_SHELL = re.compile(r"#![^\n]*\b(?:ba|da|z)?sh\b[^\n]*\n")
_HOOK_SECTION = re.compile(r"^# gtp:begin.*?^# gtp:end\n", re.DOTALL | re.MULTILINE)
_AGENTS_SECTION = re.compile(r"^<!-- gtp:begin -->.*?^<!-- gtp:end -->(?:\r?\n)?", re.DOTALL | re.MULTILINE)
_WORKFLOW_NAME = re.compile(r"""^name:[ \t]*(?:"(.+)"|'(.+)'|(.+?))(?:[ \t]+#.*)?\s*$""", re.MULTILINE)
_PINNED = re.compile(r"GTP_SOURCE: (git\+\S+)")


class NotOursError(OSError):
    """A file of that name is somebody else's."""


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _template(name: str) -> str:
    return (Path(__file__).with_name("templates") / name).read_text("utf-8")


def _write(path: Path, text: str) -> bool:
    if text == _read(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(errors="surrogateescape"))
    return True


def pinned(url: str) -> str | None:
    """The URL as pip takes it, if it is a git URL with a commit."""
    match = _SOURCE.fullmatch(url)
    return f"git+{match[1]}" if match else None


def installed_from(distribution: str) -> str | None:
    origin = json.loads(metadata.distribution(distribution).read_text("direct_url.json") or "{}")
    return pinned(f"{origin.get('url')}@{origin.get('vcs_info', {}).get('commit_id')}")


def pinned_in(workflow: Path) -> str | None:
    match = _PINNED.search(_read(workflow))
    return pinned(match[1]) if match else None


def install_hook(path: Path, program: str) -> bool:
    """A shell script keeps its name, which hook managers go by. Any other hook is set aside, and called."""
    section = _template("pre-push.txt").replace("@PROGRAM@", shlex.quote(program))
    text = _read(path)
    first_line = _SHELL.match(text)
    if _HOOK_SECTION.search(text):
        return _write(path, _HOOK_SECTION.sub(lambda _: section, text))
    if first_line and not path.is_symlink() and path.stat().st_mode & 0o100:
        return _write(path, first_line[0] + section + text[first_line.end() :])
    text = f"#!/bin/sh\n{section}"
    if path.exists() or path.is_symlink():
        if path.with_name(BEFORE).exists():
            raise NotOursError(path.with_name(BEFORE))
        path.rename(path.with_name(BEFORE))
        text += f'before="$(dirname "$0")/{BEFORE}"\nif [ -x "$before" ]; then exec "$before" "$@"; fi\n'
    _write(path, text)
    path.chmod(0o755)
    return True


def install_workflow(path: Path, source: str | None) -> bool:
    template = _template("workflow.txt")
    if path.exists() and _read(path).splitlines()[:1] != template.splitlines()[:1]:
        raise NotOursError(path)
    names = sorted({_name_of(other) for other in path.parent.glob("*.y*ml") if other != path}) or ["CI"]
    patterns = [re.sub(r"([*?+\[\]!\\])", r"\\\1", name) for name in names]
    text = template.replace("@SOURCE@", source or "${{ vars.GTP_SOURCE }}")
    return _write(path, text.replace("@WORKFLOWS@", json.dumps(patterns, ensure_ascii=False)))


def _name_of(workflow: Path) -> str:
    match = _WORKFLOW_NAME.search(_read(workflow))
    return match[1] or match[2] or match[3] if match else f".github/workflows/{workflow.name}"


def install_agents_section(path: Path) -> bool:
    section = _template("agents.txt")
    text = _read(path)
    if "\r\n" in text:
        section = section.replace("\n", "\r\n")
    if _AGENTS_SECTION.search(text):
        return _write(path, _AGENTS_SECTION.sub(lambda _: section, text))
    if "<!-- gtp:begin -->" in text:  # with a new end, the next run would replace all that lies between
        raise NotOursError(path)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return _write(path, text + gap + section)
