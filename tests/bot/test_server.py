"""`gtp serve` as a process."""

import asyncio
import json
import signal
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest

from bot.demo import slack_requests
from bot.web.slack_events import MAX_SLACK_BYTES
from tests.support import postgres
from tests.support.server import SIGNING_SECRET, WEBHOOK_SECRET, until
from tests.support.slack import text_of


async def watched(site, server, **options):
    agent = site.agent(**options).contract().start().open_pull()
    await server.slash(f"watch {agent.url}")
    return agent


async def test_http_mode_from_a_command_to_an_alert(site):
    site.forks = False  # one server starts from nothing, as a user's does
    server = await site.server(SLACK_CLIENT_ID="1", SLACK_CLIENT_SECRET="2", GTP_PRIVATE_REPOS="acme/*").start()
    site.world.repo("acme/shop").private = True
    agent = await watched(site, server, title="Secret plans")
    agent.push("secret-file.py")
    await until(lambda: site.slack.states(agent.url))
    click = slack_requests.button_click(site.slack, site.slack.messages[0], "gtp_take")
    assert (await server.from_slack(urlencode({"payload": json.dumps(click)}).encode()))[0] == 200
    await until(lambda: "is on it" in text_of(site.slack.messages[0]))

    _, metrics = await server.request("GET", "/metrics")
    expected = (
        'gtp_tasks{state="halt"} 1.0',
        'requests_total{cost="free"}',
        "poll_age",
        "outbox_depth",
        "outbox_age",
        "limit_remaining",
    )
    assert [name for name in expected if name not in metrics] == []
    log = server.log.read_text()
    assert {json.loads(line)["level"] for line in log.splitlines()} == {"info"}
    private = ("xoxb-", "ghp_", SIGNING_SECRET, WEBHOOK_SECRET, "Secret plans", "secret-file", "acme/shop")
    assert [word for word in private if word in log + metrics + json.dumps(await server.health())] == []


async def test_what_is_not_from_slack_or_github_is_refused(site):
    server = await site.server().start()
    command = urlencode(slack_requests.slash_command(site.slack, "help")).encode()
    challenge = json.dumps({"type": "url_verification", "challenge": "abc"}).encode()
    assert "abc" in (await server.from_slack(challenge, "application/json"))[1]
    replies = [
        await server.from_slack(command, secret="wrong"),
        await server.from_slack(command, age=600),
        await server.request(
            "POST", "/slack/events", b"\xff", {"X-Slack-Request-Timestamp": "x", "X-Slack-Signature": "y"}
        ),
        await server.from_github(b"{}", secret="wrong"),
        await server.from_slack(b"{", "application/json"),
        await server.from_github(b"[1]"),
        await server.from_slack(b"x" * (MAX_SLACK_BYTES + 1)),
    ]
    assert [status for status, _ in replies] == [401, 401, 401, 401, 400, 400, 413]
    assert str(MAX_SLACK_BYTES) in replies[-1][1]
    assert site.slack.answers == []


async def test_socket_mode(site):
    server = await site.server(SLACK_APP_TOKEN="xapp-for-tests", SLACK_SIGNING_SECRET="").start()
    agent, socket = site.agent().contract(), await until(lambda: site.slack.socket)
    payload = slack_requests.slash_command(site.slack, f"status {agent.url}")
    await socket.send_json(
        {"type": "slash_commands", "envelope_id": "e1", "payload": payload, "accepts_response_payload": True}
    )
    await until(lambda: site.slack.answers and "e1" in site.slack.acks)
    assert "ready" in text_of(site.slack.answers[0])
    assert (await server.request("POST", "/slack/events", b""))[0] == 404

    await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})
    await until(lambda: site.slack.socket is not socket)
    await site.slack.socket.send_json(
        {"type": "events_api", "envelope_id": "e2", "payload": slack_requests.mention("help")}
    )
    await until(lambda: site.slack.messages)
    assert (await server.health())["status"] == "ok"
    server.process.terminate()
    assert await server.process.wait() == 0


async def test_a_webhook_is_a_hint_and_may_be_repeated(site):
    server = await site.server(GTP_POLL_SECONDS="3600").start()
    await until(server.is_leader)
    commented, pushed, checked = [await watched(site, server) for _ in range(3)]
    await server.slash(f"status {checked.done(None).merge().url}")
    commented.stop(), pushed.push("billing.py"), checked.finish_checks()
    about = [
        {"issue": {"number": commented.number}},
        {"ref": f"refs/heads/{pushed.branch}"},
        {"pull_request": {"head": {"ref": pushed.branch}}},
        {"check_run": {"head_sha": checked.head}},
        {"zen": "Keep it simple"},
    ]
    for event in about:
        body = json.dumps({"repository": {"id": commented.repo.id}} | event)
        for form in (body, urlencode({"payload": body})):
            assert (await server.from_github(form.encode()))[0] == 202
    await until(lambda: len(site.slack.messages) >= 3)
    await server.slash("list")
    assert [site.slack.states(agent.url) for agent in (commented, pushed, checked)] == [["stopped"], ["halt"], ["done"]]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM], ids=["kill", "terminate"])
async def test_a_stop_in_the_middle_of_a_post(site, stop):
    server = await site.server().start()
    agent = await watched(site, server)
    site.slack.faults["chat.postMessage"].append("hang")
    agent.contract()
    await until(lambda: site.slack.messages)
    server.process.send_signal(stop)
    assert await asyncio.wait_for(server.process.wait(), 15) == (0 if stop == signal.SIGTERM else -9)
    agent.stop()
    await server.start()
    await until(lambda: "stopped" in site.slack.states(agent.url))
    assert site.slack.states(agent.url) == ["halt", "stopped"]


async def test_health_fails_for_a_dead_token_but_not_for_github(site):
    server = await site.server().start()
    await watched(site, server)
    site.github.outage = 502

    async def health_with(word):
        status, body = await server.request("GET", "/healthz")
        return status if word in body else None

    assert await until(lambda: health_with("server_error")) == 200
    site.slack.dead_tokens.add("xoxb-for-tests")
    assert await until(lambda: health_with("invalid_auth")) == 503


@postgres.sqlite_only
async def test_a_database_that_cannot_be_written_is_reported_and_repeats_nothing(site):
    server = await site.server().start()
    agent = await watched(site, server)

    async def is_failing():
        return "database" in (await server.health())["problems"]

    with closing(sqlite3.connect(site.folder / "gtp.db", isolation_level=None)) as file:
        for table in ("seen", "following"):
            file.execute(
                f"CREATE TRIGGER full_{table} BEFORE UPDATE ON {table} BEGIN SELECT RAISE(ABORT, 'disk is full'); END"
            )
        agent.stop()
        await until(is_failing)
        assert "stopped" in text_of(await server.slash(f"status {agent.url}"))
        file.executescript("DROP TRIGGER full_seen; DROP TRIGGER full_following")
    await until(lambda: site.slack.messages)
    assert site.slack.states(agent.url) == ["stopped"]
    assert "the database cannot be written" in server.log.read_text()


async def test_every_faulty_setting_is_named_at_once(site):
    wrong = {"SLACK_BOT_TOKEN": "xoxp-secret", "PORT": "x", "GTP_POLL_SECONDS": "0", "GTP_WATCH": "tasks=acme/shop"}
    wrong |= {
        "GITHUB_API_URL": "ftp://127.0.0.1",
        "DATABASE_URL": "mysql://user:secret@127.0.0.1/x",
        "GTP_LANGUAGE": "fr",
    }
    status, output = await site.run("serve", **wrong, GITHUB_TOKEN="", SLACK_SIGNING_SECRET="")
    assert status == 2
    assert [name for name in (*wrong, "GITHUB_TOKEN", "SLACK_APP_TOKEN") if name not in output] == []
    assert "secret" not in output


async def test_refused_tokens_end_the_start(site):
    site.slack.dead_tokens |= {"xoxb-for-tests", "xapp-bad"}
    site.github.outage = 401
    status, output = await site.run("serve", SLACK_APP_TOKEN="xapp-bad")
    assert status == 2
    assert all(f"refused {name}" in output for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "GITHUB_TOKEN"))


@postgres.sqlite_only
async def test_a_second_server_on_one_file_or_one_port_is_refused(site):
    first = await site.server().start()
    assert "Another `gtp serve`" in (await site.run("serve"))[1]
    assert "HOST and PORT" in (await site.run("serve", DATABASE_URL="sqlite:///other.db", PORT=str(first.port)))[1]


@postgres.required
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "freezes"])
async def test_another_replica_takes_over(site, stop):
    first, second = await asyncio.gather(site.server().start(), site.server().start())

    async def leaders():
        return [server for server in (first, second) if await server.is_leader()]

    [leader] = await until(leaders)
    follower = second if leader is first else first
    agent = await watched(site, follower)
    agent.contract()
    await until(lambda: site.slack.messages)
    leader.process.send_signal(stop)
    agent.stop()
    await until(lambda: "stopped" in site.slack.states(agent.url), 90)
    if stop == signal.SIGSTOP:
        leader.process.send_signal(signal.SIGCONT)

        async def has_stepped_down():
            return await leaders() == [follower]

        await until(has_stepped_down)
    assert site.slack.states(agent.url) == ["halt", "stopped"]
