"""The real bot between the stand-ins that can fail."""

from bot.demo import stage
from tests.support.stand_ins.github import GitHub
from tests.support.stand_ins.slack import Slack
from tests.support.stand_ins.world import World


class Stage(stage.Stage):
    world_type = World
    github_type = GitHub
    slack_type = Slack

    def use_default_pace(self) -> None:
        """From the next start on. With that, every setting but the addresses and secrets is the product's default."""
        self.settings.pop("gtp_github_requests_per_minute", None)


def open_stage(folder, **settings):
    return stage.started(Stage(folder, **settings))
