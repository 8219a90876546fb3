"""Watches on every repository of an owner."""

import pytest

from gtp_reader.github.owners import NEWEST
from tests.support import keys
from tests.support.slack import dump, execute, notices, text_of, watch, working


def everything_shown(stage):
    return dump([stage.slack.messages, stage.slack.answers])


async def test_present_and_future_repositories_with_one_summary(stage):
    halted = working(stage).push("billing.py")
    working(stage, "acme/api")
    stage.world.repo("acme/empty")
    elsewhere = working(stage, "other/shop")
    await watch(stage, "acme/*")
    [summary] = stage.slack.messages
    assert "1 task is halted" in text_of(summary)
    assert halted.url in dump(summary)
    new = working(stage, "acme/new").push("billing.py")
    elsewhere.push("billing.py")
    await stage.poll(10)
    assert stage.slack.states(new.url) == ["halt"]
    assert len(stage.slack.messages) == 2
    listed = text_of(await stage.command("list"))
    assert "This channel has 1 watch" in listed
    assert "4 repositories · 2 halt, 1 in_progress" in listed


async def test_a_single_repository_can_be_muted(stage):
    agent = working(stage)
    await watch(stage, "acme/*")
    assert "muted" in text_of(await stage.command("unwatch acme/shop"))
    later = working(stage, "acme/later")
    assert "muted" in text_of(await stage.command("unwatch acme/later"))
    agent.push("billing.py")
    later.push("billing.py")
    await stage.start()
    await stage.poll(10)
    assert stage.slack.posted("gtp_transition") == []
    assert "Mutedacme/shop" in text_of(await stage.command("list"))
    await watch(stage, "acme/shop")
    assert notices(stage, "1 task is halted")


async def test_ending_it_keeps_the_channels_own_watches(stage):
    working(stage)
    working(stage, "acme/api")
    await watch(stage, "acme/shop", "acme/*")
    assert "stopped watching" in text_of(await stage.command("unwatch acme/*"))
    assert await execute(stage, "SELECT name FROM repository") == [("acme/shop",)]


async def test_its_filter_holds_in_every_repository(stage):
    wanted, other = working(stage), working(stage, "acme/api")
    wanted.issue.assignees = ["assignee-1"]
    await watch(stage, "acme/* assignee:assignee-1")
    wanted.push("billing.py")
    other.push("billing.py")
    await stage.poll()
    assert stage.slack.states(wanted.url) == ["halt"]
    assert stage.slack.states(other.url) == []


@pytest.mark.parametrize("is_person", [False, True], ids=["organisation", "person"])
@pytest.mark.parametrize("is_app", [False, True], ids=["token", "app"])
async def test_private_repositories_need_the_setting_and_do_not_leak(stage, is_person, is_app):
    stage.github.people = {"acme"} if is_person else set()
    stage.github.installations = ["acme"]
    listed, unlisted = working(stage, "acme/listed"), working(stage, "acme/secret")
    listed.repo.private = unlisted.repo.private = True
    app = {"github_app_id": "1", "github_app_private_key": keys.app_key()} if is_app else {}
    await stage.start(gtp_private_repos="acme/listed", gtp_watch="C0TASKS=acme/*", **app)
    await stage.poll(3)
    listed.push("billing.py")
    unlisted.push("billing.py")
    await stage.poll()
    await stage.command("list")
    assert stage.slack.states(listed.url) == ["halt"]
    assert "secret" not in everything_shown(stage)
    assert "secret" not in str([await execute(stage, f"SELECT * FROM {name}") for name in ("repository", "http_cache")])


async def test_a_shared_channel_learns_no_private_name(stage):
    stage.slack.rooms["C0TASKS"].is_ext_shared = True
    working(stage)
    working(stage, "acme/secret").push("billing.py").repo.private = True
    await stage.start(gtp_private_repos="acme/*")
    await watch(stage, "acme/*")
    await stage.command("list")
    await stage.command("digest")
    assert "secret" not in everything_shown(stage)
    assert len(stage.slack.messages) == 1


async def test_an_unknown_owner_is_refused(stage):
    answer = await stage.command("watch nobody/*")
    assert "No person or organisation" in text_of(answer)
    assert await execute(stage, "SELECT owner FROM owner_watch") == []


async def test_a_list_that_fails_is_shown_and_tried_again(stage):
    await stage.start(gtp_watch="C0TASKS=acme/*")
    await stage.poll()
    assert "does not list its repositories" in text_of(await stage.command("list"))
    working(stage)
    await stage.poll(2)
    assert "1 repository" in text_of(await stage.command("list"))


@pytest.mark.parametrize("count", [1, NEWEST + 1], ids=["one", "more than the newest rows"])
async def test_a_long_list_is_read_whole_only_when_its_newest_rows_are_not_enough(stage, count):
    for number in range(1000):
        stage.world.repo(f"acme/old{number}").archived = True
    await watch(stage, "acme/*")
    mark = len(stage.github.log)
    first = working(stage, "acme/new").push("billing.py")
    for number in range(count - 1):
        stage.world.repo(f"acme/newer{number}")
    await stage.poll(6)
    assert stage.slack.states(first.url) == ["halt"]
    assert any("direction=asc" in path for _, path in stage.github.log[mark:] if "/orgs/" in path) == (count > 1)


async def test_an_old_repository_of_a_long_list_is_found_by_the_next_whole_listing(stage):
    agent = working(stage, "acme/old")
    for name in ("old", *range(999)):
        stage.world.repo(f"acme/{name}").archived = True
    await watch(stage, "acme/*")
    agent.push("billing.py").repo.archived = False
    await stage.wait(minutes=25)
    assert stage.slack.states(agent.url) == ["halt"]
