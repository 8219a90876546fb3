"""Every field that the stand-in sends is in GitHub's spec, with that type. Required fields may be left out."""

import httpx
import pytest

from bot.demo.agent import Agent
from bot.demo.world import File, Status
from tests.support.github_spec import Operation
from tests.support.reading import API
from tests.support.stand_ins.github import GitHub
from tests.support.stand_ins.world import Fault

SHOP = "/repos/acme/shop"
SINCE = "since=2026-01-01T00:00:00Z"
OBJECT = "application/vnd.github.object"
REPLIES = [
    (200, SHOP),
    (200, "/repositories/{id}"),
    (200, f"{SHOP}/issues?state=all&sort=updated&direction=desc&{SINCE}&per_page=100"),
    (200, f"{SHOP}/issues/comments?sort=created&direction=desc&{SINCE}&per_page=100&page=1"),
    (200, f"{SHOP}/issues/1"),
    (200, f"{SHOP}/issues/2"),
    (200, f"{SHOP}/issues/1/comments?{SINCE}"),
    (200, f"{SHOP}/issues/1/dependencies/blocked_by"),
    (200, f"{SHOP}/branches/main"),
    (200, f"{SHOP}/git/ref/heads/agent/task-1"),
    (200, f"{SHOP}/git/matching-refs/heads/agent"),
    (200, f"{SHOP}/pulls?state=all"),
    (200, f"{SHOP}/pulls?head=acme:agent/task-1"),
    (200, f"{SHOP}/pulls/2"),
    (200, f"{SHOP}/pulls/4"),
    (200, f"{SHOP}/pulls/2/files"),
    (200, SHOP + "/check-runs/{check}"),
    (200, SHOP + "/commits/{sha}/check-runs"),
    (200, SHOP + "/commits/{sha}/status"),
    (200, SHOP + "/commits/{sha}/statuses"),
    (200, SHOP + "/contents/docs/help.md?ref={sha}"),
    (200, f"{SHOP}/installation"),
    (200, "/app/installations?per_page=100"),
    (200, "/rate_limit"),
    (301, "/repos/acme/store"),
    (301, f"{SHOP}/issues/5"),
    (403, "/repos/acme/locked"),
    (404, "/repos/acme/none"),
    (404, "/repos/nobody/none/installation"),
    (404, f"{SHOP}/issues/5/comments"),
    (404, f"{SHOP}/git/ref/heads/none"),
    (422, f"{SHOP}/issues?page=100"),
]


@pytest.fixture
def agent(world):
    agent = Agent(world, "acme/store").contract().start().open_pull().done()
    world.rename("acme/store", "acme/shop")
    agent.say("From an App", "helper[bot]").say("From a deleted account", None).run_check(None)
    for row in (agent.issue, agent.pull):
        row.labels = ["bug"]
        row.assignees = ["agent"]
    agent.pull.files.append(File("src/new.py", "renamed", "src/old.py"))
    agent.repo.statuses[agent.head] = [Status("ci", "pending"), Status("ci")]
    agent.repo.contents[agent.head]["docs"] = "dir"
    merged = Agent(world).contract().start().open_pull().merge().close()
    agent.issue.blocked_by = [merged.number]
    Agent(world).issue.moved_to = ("acme/locked", 1)
    Agent(world, "acme/locked").repo.faults.append(Fault("", 403))
    return agent


@pytest.fixture
def github(agent):
    github = GitHub(agent.world)
    github.installations = ["acme", "beta"]
    github.suspended = {"beta"}
    return github


def ask(github, path, method="GET", **headers):
    return github.respond(httpx.Request(method, httpx.URL(API).join(path), headers=headers))


@pytest.mark.parametrize(("status", "path"), REPLIES)
def test_reply_fits_the_spec(github, agent, status, path):
    url = httpx.URL(path.format(id=agent.repo.id, sha=agent.head, check=min(agent.repo.check_runs)))
    operation = Operation("GET", url.path)
    reply = ask(github, url)
    assert reply.status_code == status
    assert reply.json(), "an empty reply would fit any schema"
    assert operation.query_errors(url.params) == []
    assert operation.reply_errors(status, reply.json()) == []


@pytest.mark.parametrize("path", ["", "docs", "docs/help.md"])
def test_content_as_an_object_fits_the_spec(github, agent, path):
    reply = ask(github, f"{SHOP}/contents/{path}?ref={agent.head}", accept=f"{OBJECT}+json")
    assert Operation("GET", f"{SHOP}/contents/{path}").reply_errors(200, reply.json(), OBJECT) == []


@pytest.mark.parametrize(("installation", "status"), [(1, 201), (2, 403)])
def test_minting_a_token_fits_the_spec(github, installation, status):
    path = f"/app/installations/{installation}/access_tokens"
    reply = ask(github, path, "POST")
    assert reply.status_code == status
    assert Operation("POST", path).reply_errors(status, reply.json()) == []


def test_not_modified_fits_the_spec(github):
    path = f"{SHOP}/issues/1"
    reply = ask(github, path, **{"if-none-match": ask(github, path).headers["etag"]})
    assert reply.status_code == 304
    assert Operation("GET", path).reply_errors(304, None) == []


@pytest.mark.parametrize("wrong", [{"colour": "red"}, {"number": "1"}, {"user": {"name": 1}}, {"created_at": "today"}])
def test_a_wrong_field_is_noticed(wrong):
    assert Operation("GET", f"{SHOP}/issues/1").reply_errors(200, wrong)


async def test_the_bot_asks_only_for_what_the_spec_offers(stage):
    agent = stage.agent().contract().start().open_pull()
    await stage.command("watch acme/shop")
    await stage.poll()
    agent.done().merge()
    await stage.poll(2)
    assert stage.slack.states(agent.url) == ["done"]
    for _, path in set(stage.github.log):
        # The cursor comes from GitHub's own links, and is not in the spec.
        url = httpx.URL(path).copy_remove_param("after")
        assert Operation("GET", url.path).query_errors(url.params) == [], path
