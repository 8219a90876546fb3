"""The checks, in order."""

from collections.abc import AsyncIterator

from bot.cli.checkup.database import Watched, examine_database
from bot.cli.checkup.github import examine_github
from bot.cli.checkup.slack import examine_slack
from bot.findings import Finding, finding
from bot.lost_settings import origin
from bot.services import slack_session
from bot.settings import Settings
from bot.slack.api import SlackApi
from gtp_reader.clock import Clock
from gtp_reader.environment import read_layers
from gtp_reader.github.connect import connect
from jobs.model.filters import OwnerRef


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    yield finding("ok", "settings")
    for service, url in (("GitHub", settings.github_api_url), ("Slack", settings.slack_api_url)):
        if name := settings.network.proxy_setting(url):
            yield finding("note", "proxy", service=service, name=name.upper(), origin=origin(read_layers(), name))
    watched: Watched = {}
    for entry in settings.gtp_watch:
        names = watched.setdefault(entry.channel, set())
        if not isinstance(entry.target, OwnerRef):
            names.add(entry.target.repo)
    yield examine_database(settings, watched)
    private: set[str] = set()
    async with connect(settings) as github:
        async for found in examine_github(
            github, settings, {name for names in watched.values() for name in names}, private
        ):
            yield found
    async with slack_session(settings) as session:
        slack = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, session, Clock())
        async for found in examine_slack(slack, settings, watched, private):
            yield found
