"""`gtp init`"""

import sys
from pathlib import Path

import click

from bot.checkout import fittings
from bot.checkout.pushes import git
from bot.cli.common import DISTRIBUTION, fail, words
from bot.cli.options import help_for, option
from bot.views.document import paragraph
from bot.views.terminal import show


def _tell(part: str, path: Path, is_changed: bool) -> None:
    done = words()("init.written" if is_changed else "init.unchanged", path=str(path))
    show([paragraph(done, words()(f"init.{part}"))])


def _hook(hooks: Path) -> None:
    path = hooks / "pre-push"
    started_as = Path(sys.argv[0]).absolute()
    program = started_as if started_as.stem == "gtp" else Path(sys.executable).with_name("gtp")
    _tell("hook", path, fittings.install_hook(path, program.as_posix()))
    if path.with_name(fittings.BEFORE).exists():
        show([paragraph(words()("init.set_aside", name=fittings.BEFORE))])


def _workflow(root: Path, given: str | None) -> None:
    path = root / ".github" / "workflows" / "gtp-gate.yml"
    source = given or fittings.pinned_in(path) or fittings.installed_from(DISTRIBUTION)
    _tell("workflow", path, fittings.install_workflow(path, source))
    if source is None:
        show([paragraph(words()("init.no_source"))], sys.stderr)


@click.command(help=help_for("cli.init"))
@option("--hook", key="hook", is_flag=True)
@option("--workflow", key="workflow", is_flag=True)
@option("--agents", key="agents", is_flag=True)
@option("--source", key="source", metavar="URL@COMMIT")
def init(hook: bool, workflow: bool, agents: bool, source: str | None) -> None:
    root = git("rev-parse", "--show-toplevel")
    hooks = git("rev-parse", "--git-path", "hooks")
    if not (root and hooks):
        fail([paragraph(words()("init.not_a_clone"))])
    pinned = fittings.pinned(source) if source else None
    if source is not None and pinned is None:
        fail([paragraph(words()("init.bad_source"))])
    everything = not (hook or workflow or agents)
    try:
        if hook or everything:
            _hook(Path(hooks).absolute())
        if workflow or everything:
            _workflow(Path(root), pinned)
        if agents or everything:
            path = Path(root, "AGENTS.md")
            _tell("agents", path, fittings.install_agents_section(path))
    except fittings.NotOursError as error:
        fail([paragraph(words()("init.not_ours", path=str(error)))])
    except OSError as error:
        fail([paragraph(words()("init.failed", reason=str(error)))])
