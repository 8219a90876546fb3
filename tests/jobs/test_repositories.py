"""What no feed shows: a repository that turns private, is archived, or is made anew."""

import pytest

from tests.support.slack import dump, execute, notices, text_of, watch, working


def recreate(stage):
    del stage.world.repos["acme/shop"]
    return working(stage)


@pytest.mark.parametrize("how", ["command", "command, twice", "setting", "issue"])
async def test_a_repository_made_anew_has_one_watch(stage, how):
    old = working(stage)
    if how == "setting":
        await stage.start(gtp_watch="C0TASKS=acme/shop")
    await watch(stage, *{"setting": [], "issue": [old]}.get(how, ["acme/shop"]))
    new = recreate(stage)
    await watch(stage, *(["acme/shop"] if how == "command, twice" else []))
    new.contract()
    await stage.poll()
    assert stage.slack.states(new.url) == ["halt"]
    assert await execute(stage, "SELECT repo_id FROM watch") == [(new.repo.id,)]


async def test_a_watch_is_not_moved_to_a_private_namesake(stage):
    old = working(stage)
    await watch(stage, "acme/shop")
    recreate(stage).repo.private = True
    await stage.poll(2)
    assert await execute(stage, "SELECT repo_id FROM watch") == [(old.repo.id,)]


@pytest.mark.parametrize("occasion", ["list", "digest", "the morning"])
async def test_a_message_confirms_the_repositories_that_it_names(stage, occasion):
    await stage.start(gtp_sweep_minutes="500000")
    agent = working(stage, title="Secret plans")
    await watch(stage, agent)
    agent.repo.private = True
    await stage.poll(2)
    stage.slack.answers.clear()
    await (stage.wait(hours=24) if occasion == "the morning" else stage.command(occasion))
    assert "Secret" not in dump([stage.slack.answers, stage.slack.messages])


async def test_a_confirmation_lasts_two_periods(stage):
    await watch(stage, working(stage))
    await stage.poll(2)
    await stage.command("list")
    mark = len(stage.github.log)
    await stage.command("digest")
    assert stage.github.log[mark:] == []


async def test_an_archived_repository_asks_for_nothing(stage):
    await stage.start(gtp_sweep_minutes="500000")
    agent = working(stage)
    await watch(stage, "acme/shop")
    agent.contract()
    await stage.poll(3)
    agent.repo.archived = True
    await stage.wait(hours=24)
    await stage.poll()
    assert notices(stage, "Still halted") == []
    assert stage.slack.posted("gtp_digest") == []
    assert "archived" in text_of(stage.slack.posted("gtp_transition")[0])
    assert "archived" in text_of(await stage.command("list"))
    agent.repo.archived = False
    agent.say("Back again")
    await stage.poll()
    assert agent.url in dump(await stage.command("digest"))


async def test_a_renamed_repository_still_costs_one_free_request(stage):
    await stage.start(gtp_sweep_minutes="500000")
    await watch(stage, working(stage))
    stage.world.rename("acme/shop", "acme/store")
    await stage.poll(2)
    mark = len(stage.github.log)
    await stage.poll()
    assert [status for status, _ in stage.github.log[mark:]] == [304]
    assert await execute(stage, "SELECT name FROM repository") == [("acme/store",)]
