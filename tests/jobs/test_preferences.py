"""A channel hears what it chose to hear."""

import pytest

from tests.support.slack import configure, watch, working

TOPICS = ("halt", "done", "stopped")


@pytest.mark.parametrize("unwanted", TOPICS)
async def test_a_topic_that_is_turned_off_is_silent_in_that_channel_alone(stage, unwanted):
    agents = {topic: working(stage) for topic in TOPICS}
    await watch(stage, "acme/shop")
    await watch(stage, "acme/shop", channel="C0OTHER")
    await configure(stage, alerts=[topic for topic in TOPICS if topic != unwanted])
    agents["halt"].contract()
    agents["done"].done().merge()
    agents["stopped"].stop()
    await stage.poll(2)
    for topic, agent in agents.items():
        assert stage.slack.states(agent.url, "C0TASKS") == ([] if topic == unwanted else [topic])
        assert stage.slack.states(agent.url, "C0OTHER") == [topic]


async def test_without_halts_a_channel_hears_of_none_clearing_or_returning(stage):
    agent = working(stage)
    await watch(stage, agent)
    await configure(stage, alerts=["done"])
    stage.slack.messages.clear()
    for _ in range(2):
        agent.push("billing.py")
        await stage.poll(2)
        agent.remove_files("billing.py")
        await stage.poll(3)
    assert stage.slack.messages == []
