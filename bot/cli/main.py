"""The `gtp` command. Each subcommand imports what it needs, so that `status` and `check` start fast."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from bot.cli.common import DISTRIBUTION, words
from bot.views.wording import catalogue

F = TypeVar("F", bound=Callable[..., Any])


def _help(key: str) -> str:
    return catalogue(words().language)[key]


def _option(*names: str, key: str, **options: Any) -> Callable[[F], F]:
    return click.option(*names, help=_help(f"cli.option.{key}"), **options)


_as_json = _option("--json", "as_json", key="json", is_flag=True)
_from_old = _option("--from", "predecessor", key="from", metavar="OLD")
_summary = _option("--summary", key="summary", metavar="TEXT")


@click.group(help=_help("cli.gtp"), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name=DISTRIBUTION, message="gtp %(version)s")
def gtp() -> None:
    pass


@gtp.command(help=_help("cli.status"))
@click.argument("issues", metavar="ISSUE...", nargs=-1, required=True)
@_as_json
def status(issues: tuple[str, ...], as_json: bool) -> None:
    from bot.cli.status import run

    sys.exit(run(issues, as_json=as_json))


@gtp.command(help=_help("cli.check"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_option("--issue", key="issue", metavar="ISSUE")
@_from_old
@_as_json
def check(files: tuple[str, ...], issue: str | None, predecessor: str | None, as_json: bool) -> None:
    from bot.cli.check import run

    sys.exit(run(files, issue, predecessor, as_json=as_json))


@gtp.group(help=_help("cli.draft"))
def draft() -> None:
    pass


@draft.command("contract", help=_help("cli.draft_contract"))
@click.argument("issue")
@_option("--goal", key="goal", metavar="TEXT")
@_option("--scope", key="scope", metavar="PATH", multiple=True)
@_option("--check", "checks", key="check", metavar="ID=TEXT", multiple=True)
@_option("--artifact", "artifacts", key="artifact", metavar="ID=TEXT", multiple=True)
@_from_old
@_option("--add-scope", "added_scope", key="add_scope", metavar="PATH", multiple=True)
@_option("--drop", "dropped", key="drop", metavar="ID", multiple=True)
@_summary
def draft_contract(**arguments: Any) -> None:
    from bot.cli.draft import contract

    sys.exit(contract(**arguments))


@draft.command("start", help=_help("cli.draft_start"))
@click.argument("issue")
@_option("--branch", key="branch", metavar="NAME", required=True)
@_summary
def draft_start(**arguments: Any) -> None:
    from bot.cli.draft import start

    sys.exit(start(**arguments))


@draft.command("done", help=_help("cli.draft_done"))
@click.argument("issue")
@_option("--evidence", "-e", key="evidence", metavar="ID=WHAT", multiple=True)
@_option("--allow-pending", key="allow_pending", is_flag=True)
@_summary
def draft_done(**arguments: Any) -> None:
    from bot.cli.draft import done

    sys.exit(done(**arguments))


@draft.command("stop", help=_help("cli.draft_stop"))
@click.argument("issue")
@_option("--successor", key="successor", metavar="NEW")
@_summary
def draft_stop(**arguments: Any) -> None:
    from bot.cli.draft import stop

    sys.exit(stop(**arguments))


@gtp.command(help=_help("cli.serve"))
def serve() -> None:
    from bot.cli.operate import serve

    sys.exit(serve())


@gtp.command(help=_help("cli.doctor"))
def doctor() -> None:
    from bot.cli.operate import doctor

    sys.exit(doctor())


@gtp.command(help=_help("cli.demo"))
@_option("--play", key="play", is_flag=True)
@_option("--html", key="html", metavar="FILE", type=click.Path(dir_okay=False, writable=True, path_type=Path))
def demo(play: bool, html: Path | None) -> None:
    from bot.demo.run import run

    sys.exit(run(words().language, play=play, html=html))
