from bot.demo.world import Fault
from tests.support.slack import dump, notices, text_of, watch, working


async def test_the_first_scan_ends_in_one_summary(stage):
    halts = [working(stage).contract() for _ in range(15)]
    working(stage), working(stage).done().merge().close(), stage.agent().say("Not a task"), stage.agent()
    await watch(stage, "acme/shop")
    [summary] = stage.slack.messages
    assert "15 halt, 1 in_progress, 1 done" in text_of(summary)
    assert all(agent.url in dump(summary) for agent in halts)


async def test_tasks_that_come_later_are_found(stage):
    stage.world.repo("acme/shop")
    await watch(stage, "acme/shop")
    assert notices(stage, "no GTP tasks yet")
    halted, finished = stage.agent().start(), working(stage).done().merge().close()
    await stage.poll()
    assert (stage.slack.states(halted.url), stage.slack.states(finished.url)) == (["halt"], ["done"])


async def test_the_scan_shows_progress_and_resumes_after_a_restart(stage):
    await stage.start(gtp_sweep_minutes="500000")
    for _ in range(120):
        stage.agent().contract()
        stage.clock.advance(minutes=1)
    stage.clock.advance(minutes=5)
    await stage.command("watch acme/shop")
    await stage.services.relay.work_in_background()
    assert "waiting to be read: 60" in text_of(await stage.command("list"))
    await stage.start()
    mark = len(stage.github.log)
    await stage.poll(2)
    assert "120 ready" in text_of(notices(stage)[0])
    assert not any("/issues/1/" in path for _, path in stage.github.log[mark:])


async def test_a_row_that_slides_to_an_earlier_page_is_not_skipped(stage):
    agents = [stage.agent().contract() for _ in range(105)]

    def close_one_between_pages(request):
        if request.url.params.get("page") == "2" and request.url.params.get("state") == "open":
            agents[0].issue.state = "closed"

    stage.github.intercept = close_one_between_pages
    agents[0].repo.faults.append(Fault("state=all&sort=created", 500))
    await watch(stage, "acme/shop")
    await stage.wait(minutes=3)
    assert "105 ready" in text_of(notices(stage)[0])


async def test_closed_issues_wait_for_spare_budget(stage):
    closed = [working(stage).contract().close() for _ in range(12)]
    live = [working(stage) for _ in range(6)]
    stage.github.hourly_limit = 100
    await watch(stage, "acme/shop")
    [summary] = stage.slack.messages
    assert f"{len(live)} in_progress" in text_of(summary)
    assert "Closed issues are still being read" in text_of(summary)
    stage.github.hourly_limit = 5000
    await stage.wait(hours=1)
    assert f"{len(closed)} halt" in text_of(await stage.command("list"))
    assert len(stage.slack.messages) == 1


async def test_a_closed_issue_that_cannot_be_read_is_retired_quietly(stage):
    agent = working(stage).done().merge().close()
    agent.repo.check_runs.clear()
    await watch(stage, "acme/shop")
    mark = len(stage.github.log)
    await stage.wait(hours=7)
    assert len(stage.slack.messages) == 1
    assert stage.github.charged(mark) == 0


async def test_a_second_channel_has_its_own_baseline(stage):
    agent = working(stage)
    await watch(stage, "acme/shop")
    agent.contract()
    await watch(stage, "acme/shop", channel="C0LATE")
    assert (stage.slack.states(agent.url, "C0TASKS"), stage.slack.states(agent.url, "C0LATE")) == (["halt"], [])
    assert agent.url in dump(stage.slack.posted("gtp_notice", "C0LATE"))


async def test_unwatching_one_task_mutes_it_until_it_is_watched_again(stage):
    muted, other = working(stage), working(stage)
    await watch(stage, "acme/shop")
    assert "muted" in text_of(await stage.command(f"unwatch {muted.url}"))
    muted.contract(), other.contract()
    await stage.poll(2)
    assert (stage.slack.states(muted.url), stage.slack.states(other.url)) == ([], ["halt"])
    await watch(stage, muted)
    muted.stop()
    await stage.poll()
    assert stage.slack.states(muted.url) == ["stopped"]


async def test_unwatching_everything_ends_all_requests(stage):
    agent = working(stage)
    await watch(stage, "acme/shop", agent)
    await stage.command("unwatch acme/shop")
    agent.contract()
    await stage.poll()
    assert stage.slack.states(agent.url) == ["halt"]
    await stage.command(f"unwatch {agent.url}")
    mark = len(stage.github.log)
    await stage.wait(hours=7)
    assert stage.github.log[mark:] == []


async def test_watches_from_the_setting(stage):
    agent, other = working(stage), working(stage, "acme/api")
    stage.clock.advance(minutes=2)
    stage.github.outage = 502
    await stage.start(gtp_watch=f"C0TASKS=acme/shop, C0OTHER={other.ref}")
    await stage.poll()
    stage.github.outage = None
    await stage.poll(4)
    assert stage.slack.messages == []
    agent.stop(), other.stop()
    await stage.poll()
    assert sorted(message["channel"] for message in stage.slack.messages) == ["C0OTHER", "C0TASKS"]
    assert "GTP_WATCH" in text_of(await stage.command("unwatch acme/shop"))
    await stage.start(gtp_watch="")
    await stage.poll()
    assert "watches nothing" in text_of(await stage.command("list"))
