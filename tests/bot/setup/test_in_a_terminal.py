"""`gtp setup` as a process, with a person at its terminal."""

import html
import json
import re
import stat
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml
from dotenv import dotenv_values

from bot.demo.slack import CHANNEL
from tests.support.keys import app_key
from tests.support.server import until
from tests.support.stand_ins.setup import APP_ID, APP_SLUG, APP_TOKEN, BOT_TOKEN, GITHUB_TOKEN
from tests.support.terminal import terminal

DEPLOY = Path(__file__).parents[3] / "deploy"
NUMBER = "Type a number"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


async def visit(site, index):
    return (await until(lambda: site.visited.read_text().split()[index:]))[0]


async def test_from_nothing_to_a_halt_with_swapped_tokens_and_an_interruption(site):
    env = site.folder / ".env"
    site.slack.rooms[CHANNEL].is_member = False

    with terminal(site, "setup") as person:
        await person.answers(NUMBER)  # English
        await person.answers(NUMBER)  # open Slack's page
        await person.pastes("Paste the app-level token", BOT_TOKEN)
        await person.sees("That is the bot token.")
        await person.pastes("Paste the app-level token", f' "{APP_TOKEN}" ')
        await person.answers(NUMBER, "3")
        await person.sees("Paste the GitHub token")
        person.presses_ctrl_c()
        assert await person.exit_status() == 2
    assert "run the same command to go on" in person.screen
    assert APP_TOKEN not in person.screen
    assert BOT_TOKEN not in person.screen
    page = urlsplit(await visit(site, 0))
    assert page[:3] == ("https", "api.slack.com", "/apps")
    sent = yaml.safe_load(parse_qs(page.query)["manifest_yaml"][0])
    assert sent == yaml.safe_load((DEPLOY / "slack-app-manifest.yaml").read_text("utf-8"))

    with terminal(site, "setup") as person:
        await person.answers(NUMBER, "3")
        await person.pastes("Paste the GitHub token", GITHUB_TOKEN)
        await person.sees("/invite @gtp")
        site.slack.rooms[CHANNEL].is_member = True
        await person.answers("Press Enter")
        await person.answers(NUMBER)
        await person.answers("Repositories:", "2")
        await person.sees("everyone in the Slack workspace")
        await person.answers(NUMBER, "2")
        assert await person.exit_status() == 0
    assert "bot serve" in person.screen
    assert GITHUB_TOKEN not in person.screen
    assert mode(env) == 0o600
    assert dotenv_values(env) == {
        "GTP_LANGUAGE": "en",
        "SLACK_APP_TOKEN": APP_TOKEN,
        "SLACK_BOT_TOKEN": BOT_TOKEN,
        "GITHUB_TOKEN": GITHUB_TOKEN,
        "GTP_PRIVATE_REPOS": "acme/vault",
        "GTP_WATCH": f"{CHANNEL}=acme/vault",
    }
    [test_alert] = site.slack.messages
    assert test_alert["channel"] == CHANNEL
    assert "Test alert" in test_alert["text"]

    agent = site.agent("acme/vault").contract().start().open_pull()
    await site.server().start()
    await until(lambda: any("/pulls/2/files" in path for _, path in site.github.log))
    agent.push("README.md")
    await until(lambda: site.slack.states(agent.url, CHANNEL) == ["halt"])
    assert site.slack.refused == []


async def test_an_app_is_made_in_japanese_and_its_installation_is_awaited(site):
    env = site.folder / ".env"
    env.write_text(f"SLACK_APP_TOKEN={APP_TOKEN}\nSLACK_BOT_TOKEN={BOT_TOKEN}\n")
    number = "番号を入力"

    with terminal(site, "setup") as person:
        await person.answers(NUMBER, "２")
        await person.answers(number)
        await person.answers("Organization の名前", "https://github.com/acme")
        async with site.http.get(await visit(site, 0)) as reply:
            form = await reply.text()
        action = urlsplit(html.unescape(re.search(r'action="(.*?)"', form)[1]))
        manifest = json.loads(html.unescape(re.search(r'name="manifest" value="(.*?)"', form)[1]))
        assert action[:3] == ("https", "github.com", "/organizations/acme/settings/apps/new")
        assert set(manifest["default_permissions"].values()) == {"read"}
        assert len(manifest["name"]) <= 34
        assert urlsplit(manifest["redirect_url"]).hostname == "127.0.0.1"

        site.github.codes.add("c0de")
        async with site.http.get(f"{manifest['redirect_url']}?code=old&state=of-an-earlier-run") as reply:
            assert reply.status == 400
        async with site.http.get(f"{manifest['redirect_url']}?code=c0de&{action.query}") as reply:
            assert "ターミナルに戻って" in await reply.text()
        assert await visit(site, 1) == f"https://github.com/apps/{APP_SLUG}/installations/new"
        person.presses_ctrl_c()
        assert await person.exit_status() == 2

    saved = dotenv_values(env)
    key = Path(saved["GITHUB_APP_PRIVATE_KEY"])
    assert saved["GITHUB_APP_ID"] == str(APP_ID)
    assert key.read_text() == app_key()
    assert mode(key) == 0o600

    with terminal(site, "setup") as person:
        await person.answers(number)  # keep the App
        await person.sees(f"{APP_SLUG}/installations/new")
        site.github.installations.append("acme")
        await person.answers(number)
        await person.sees("acme/vault（非公開）")
        await person.answers("リポジトリ:", "1")
        assert await person.exit_status() == 0
    assert dotenv_values(env)["GTP_WATCH"] == f"{CHANNEL}=acme/shop"
    assert "テスト通知" in site.slack.messages[0]["text"]


def test_without_a_terminal_it_says_so_and_writes_nothing(gtp, tmp_path):
    result = gtp("setup")
    assert result.exit_code == 2
    assert "needs a terminal" in result.stderr
    assert not (tmp_path / ".env").exists()
