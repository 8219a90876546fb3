"""`gtp serve`, `gtp doctor` and the docs' receiver, as real processes."""

import asyncio
import re
import sys
from contextlib import suppress
from pathlib import Path

import aiohttp
import ephemeral_port_reserve
from sqlalchemy import NullPool, create_engine

from jobs.store.database import parse_url
from tests.support.office import PASSWORD, Office
from tests.support.server import until
from tests.support.stand_ins.receivers import ROUTING_KEY, SECRET, Alertmanager, Chat, PagerDuty, Receiver

NO_SLACK = {"SLACK_BOT_TOKEN": "", "SLACK_SIGNING_SECRET": ""}


def first_looks(site):
    with create_engine(parse_url(site.environment["DATABASE_URL"]), poolclass=NullPool).connect() as connection:
        return connection.exec_driver_sql("SELECT count(*) FROM following").scalar()


def variables(settings):
    return {name.upper(): value for name, value in settings.items()}


async def start_the_docs_receiver(site):
    page = (Path(__file__).parents[2] / "docs/relays.md").read_text("utf-8")
    [program] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    port = str(ephemeral_port_reserve.reserve())
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-uc",
        program.replace("8000", port),
        env={"GTP_RELAY_AGENT_SECRET": SECRET},
        stdout=asyncio.subprocess.PIPE,
    )
    return process, f"http://127.0.0.1:{port}/gtp"


async def status_of_a_forgery(site, url):
    with suppress(aiohttp.ClientError):
        async with site.http.post(url, json={"type": "gtp.task.halted"}) as reply:
            return reply.status
    return None


async def test_without_slack_the_docs_receiver_hears_and_dead_relays_show_without_their_secrets(site, listen):
    dead, chat, pagerduty = [await listen(kind(site.world.clock)) for kind in (Receiver, Chat, PagerDuty)]
    for endpoint in (dead, chat, pagerduty):
        endpoint.go_down()
    agent = site.agent().contract().start().open_pull()
    process, url = await start_the_docs_receiver(site)
    settings = dead.settings("agent", "acme/shop") | {"gtp_relay_agent_url": url}
    settings |= dead.settings("dead", "acme/shop") | chat.settings("acme/shop") | pagerduty.settings("acme/shop")
    site.environment |= variables(settings) | NO_SLACK

    async def each_relay_was_tried():
        relays = (await server.health())["relays"]
        failing = [name for name in relays if relays[name]["status"] == "failing"]
        return failing == ["chat", "dead", "pager"] and relays["agent"]["waiting"] == 0

    try:
        server = await site.server().start()
        assert await until(lambda: status_of_a_forgery(site, url)) == 401
        await until(lambda: first_looks(site) == 4)
        agent.push("stray.py")
        printed = await asyncio.wait_for(process.stdout.readuntil(b"stray.py"), 60)
        # The receiver prints before it answers, so it must live until the server has that answer.
        await until(each_relay_was_tried)
    finally:
        process.kill()
        await process.wait()
    assert agent.url in printed.decode()
    status, doctor = await site.run("doctor")
    assert status == 1
    assert "The relay agent (a webhook) has no failed deliveries." in doctor
    assert "The relay dead has not been reached for 1 minute (http_503). Events waiting: 1." in doctor
    assert site.slack.calls == []
    routes = [(await server.request("GET", path))[1] for path in ("/healthz", "/metrics")]
    stored = [file.read_text("latin-1") for file in site.folder.glob("gtp.db*")]
    everything = "".join([server.log.read_text(), doctor, *routes, *stored])
    secrets = ("path-token", "hook-token", SECRET.removeprefix("whsec_"), ROUTING_KEY)
    assert [secret for secret in secrets if secret in everything] == []


async def test_the_doctors_test_reaches_every_relay_and_channel_through_the_offices_proxy(site, listen):
    kinds = (Receiver, PagerDuty, Alertmanager, Chat, Receiver)
    receiver, pagerduty, alertmanager, chat, refusing = [await listen(kind(site.world.clock)) for kind in kinds]
    refusing.go_down(401)
    site.world.repo("acme/shop")
    office = Office(site.folder)
    receiver.url = await office.front("webhook", receiver.url)
    chat.url = await office.front("apprise", chat.url)
    proxy = f"gtp:{PASSWORD}@{await office.proxy()}"
    (site.folder / ".env").write_text(f"HTTPS_PROXY={proxy}\nSSL_CERT_FILE={office.certificate}\n")
    settings = receiver.settings("audit", "acme/*") | refusing.settings("old", "acme/typo,nobody/*")
    settings |= pagerduty.settings("acme/shop") | alertmanager.settings("acme/shop") | chat.settings("acme/shop")
    status, output = await site.run("doctor", "--send-test", GTP_WATCH="C0TASKS=acme/*", **variables(settings))
    office.close()
    expected = (
        "acme/* can be listed, and has 1 repository",
        "acme/typo cannot be read",
        "nobody/* cannot be listed",
        "The relay old did not accept a test (http_401)",
        "3 faults",
    )
    assert [line for line in expected if line not in output] == [], output
    assert status == 1
    assert office.tunnels == {"webhook", "apprise"}
    assert [event["type"] for event in receiver.events.values()] == ["gtp.test"]
    assert pagerduty.statuses == ["resolved"]
    assert [alert["labels"]["alertname"] for alert in alertmanager.firing] == ["GtpTest"]
    assert "only a test" in chat.posts[0]["message"]
    assert "only a test" in site.slack.messages[0]["text"]
