"""`gtp report`"""

import sys

import click
from pydantic import TypeAdapter

from bot.cli.common import emit, fail, settings_faults, words
from bot.cli.options import help_for, option
from bot.settings import Settings
from bot.views import report as report_view
from bot.views import report_output
from bot.views.document import paragraph
from bot.views.terminal import show
from gtp_reader.access import Guard
from gtp_reader.clock import Clock
from gtp_reader.environment import environment
from jobs.alerts.report import Period, of_installation
from jobs.model.messages import PeriodReport
from jobs.store import journal
from jobs.store.database import parse_url
from jobs.store.read_only import open_read_only
from jobs.store.schema import UnusableDatabaseError


@click.command(help=help_for("cli.report"))
@option("--days", key="days", type=click.IntRange(1, journal.KEEP.days), default=7, show_default=True, metavar="N")
@option("--json", "as_json", key="report_json", is_flag=True)
@option("--csv", "as_csv", key="csv", is_flag=True)
def report(days: int, as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        fail([paragraph(words()("cli.json_or_csv"))])
    found, hidden = _read(Period.last(days, Clock().now()))
    if as_json:
        emit([], report_output.as_object(found, hidden), as_json=True, is_first=True)
    elif as_csv:
        print(report_output.as_csv(found), end="", flush=True)
    else:
        show(report_view.report(words(), found))
    if hidden:
        show([paragraph(words()("report.hidden", count=hidden))], sys.stderr)


def _read(period: Period) -> tuple[PeriodReport, int]:
    """Takes only the two settings that it needs, so that it runs without any token."""
    text = environment().get("database_url")
    try:
        url = parse_url(text) if text else Settings.model_fields["database_url"].get_default(call_default_factory=True)
    except ValueError:
        fail(settings_faults(["database_url"]))
    guard = _guard()
    try:
        with open_read_only(url) as session:
            return of_installation(session, period, guard)
    except UnusableDatabaseError as error:
        fail([paragraph(words()(f"database.{error.fault}", detail=error.detail))])


def _guard() -> Guard:
    setting: TypeAdapter[frozenset[str]] = TypeAdapter(Settings.model_fields["gtp_private_repos"].rebuild_annotation())
    try:
        return Guard(setting.validate_python(environment().get("gtp_private_repos", "")))
    except ValueError:
        fail(settings_faults(["gtp_private_repos"]))
