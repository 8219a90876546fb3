"""People from another organisation see the bot's posts in a shared channel, and can click and mention."""

from bot.slack.api import Identity


def is_outsider(bot: Identity, team_id: str | None, enterprise_id: str | None = None) -> bool:
    if bot.enterprise_id and bot.enterprise_id in (enterprise_id, team_id):
        return False
    return team_id is not None and team_id != bot.team_id
