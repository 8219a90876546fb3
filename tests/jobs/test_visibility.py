"""Who may see what."""

import pytest

from bot.demo import slack_requests
from bot.demo.world import Fault
from tests.support.slack import dump, notices, text_of, watch, working

SECRET = "Secret plans"


@pytest.fixture
async def agent(stage):
    agent = working(stage, title=SECRET)
    agent.repo.private = True
    await stage.start(gtp_private_repos="acme/*")
    return agent


async def all_that_can_be_asked(stage, agent):
    before = len(stage.slack.answers), len(stage.slack.views), len(stage.slack.messages)
    for command in (f"status {agent.url}", f"watch {agent.url}", "list", "digest"):
        await stage.command(command)
    await stage.send(slack_requests.home_opened())
    await stage.send(slack_requests.mention(f"status {agent.url}"))
    await stage.wait(hours=24)
    return dump([stage.slack.answers[before[0] :], stage.slack.views[before[1] :], stage.slack.messages[before[2] :]])


@pytest.mark.parametrize("command", ["status acme/shop#1", "watch acme/shop#1", "watch acme/shop"])
async def test_an_unlisted_private_repository_reads_like_a_missing_one(stage, agent, command):
    await stage.start(gtp_private_repos="acme/other")
    hidden = await stage.command(command)
    del stage.world.repos["acme/shop"]
    assert await stage.command(command) == hidden
    assert "GTP_PRIVATE_REPOS" in text_of(hidden)


@pytest.mark.parametrize("loss", ["unlisted", "shared"])
async def test_a_channel_that_loses_access_gets_one_notice_and_later_what_it_missed(stage, agent, loss):
    await watch(stage, agent)
    assert SECRET in await all_that_can_be_asked(stage, agent)
    stage.slack.faults["chat.postMessage"].append("429")
    agent.contract()
    await stage.poll()
    stage.slack.rooms["C0TASKS"].is_ext_shared = loss == "shared"
    await stage.start(gtp_private_repos="" if loss == "unlisted" else "acme/*")
    assert SECRET not in await all_that_can_be_asked(stage, agent)
    [notice] = notices(stage, "may no longer see")
    assert "acme" not in dump(notice)
    agent.stop()
    await stage.poll(2)
    await stage.start(gtp_private_repos="acme/shop", gtp_private_in_shared_channels="true")
    await stage.poll(2)
    assert stage.slack.states(agent.url) == ["halt", "stopped"]


async def test_a_repository_that_turns_private(stage):
    agent = working(stage, title=SECRET)
    await watch(stage, agent)
    agent.contract().repo.private = True
    await stage.poll(2)
    assert SECRET not in dump(stage.slack.messages) + await all_that_can_be_asked(stage, agent)
    assert len(notices(stage, "may no longer see")) == 1
    assert "stopped watching" in text_of(await stage.command(f"unwatch {agent.url}"))


async def test_stored_titles_are_not_shown_once_the_repository_gives_404(stage):
    agent = working(stage, title=SECRET)
    await watch(stage, agent)
    agent.repo.faults.append(Fault("", 404))
    await stage.poll()
    assert SECRET not in await all_that_can_be_asked(stage, agent)


async def test_when_slack_will_not_say_whether_a_channel_is_shared(stage, agent):
    stage.slack.scopes -= {"channels:read", "groups:read", "im:read"}
    card = await stage.command(f"status {agent.url}")
    assert SECRET in dump(card)
    assert SECRET not in dump(await stage.click(card, "gtp_share"))
