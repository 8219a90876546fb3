import subprocess
import sys

import httpx
import pytest

from bot.checkout import fittings
from bot.checkout.pushes import repository_at
from tests.support.histories import play


@pytest.mark.parametrize(
    ("rest", "code", "status"),
    [
        ([], 1, "pending"),
        (["done"], 0, "success"),
        (["done", "merge"], 0, "success"),
        (["done, check running"], 1, "pending"),
        (["done", "push"], 1, "failure"),
        (["done", "stop"], 1, "failure"),
        (["edit"], 1, "failure"),
    ],
)
def test_the_gate(gtp, world, rest, code, status):
    agent = play(["contract", "start", "pull", *rest], world)
    exit_code, [found] = gtp.objects("gate", agent.pull_url)
    assert exit_code == code
    assert found["status"] == status


@pytest.mark.parametrize("queued", [None, "c" * 40])
def test_the_status_goes_on_the_head_or_the_given_commit(gtp, world, forge, queued):
    agent = play(["contract", "start", "pull"], world)
    forge.repo.contents["c" * 40] = {}
    result = gtp("gate", agent.pull_url, "--report", *(["--commit", queued] if queued else []))
    assert result.exit_code == 1
    [(_, path, status)] = forge.writes
    assert path == f"/statuses/{queued or agent.head}"
    assert status["context"] == "gtp/merge"
    assert status["state"] == "pending"


@pytest.mark.parametrize("options", [["--commit", "c" * 40], ["--report", "--commit", "c0ffee"]])
def test_a_commit_needs_its_full_sha_and_a_report(gtp, world, forge, options):
    result = gtp("gate", play(["contract", "start", "pull"], world).pull_url, *options)
    assert result.exit_code == 2
    assert "full SHA" in result.stderr
    assert forge.writes == []


def test_a_search_that_passes_its_cap_is_unknown(gtp, world):
    agent = play(["contract", "start", "pull", "done"], world)
    asked = []

    def endless_comments(request):
        if request.url.path.endswith("/issues/comments"):
            asked.append(request)
            following = request.url.copy_set_param("page", len(asked) + 1)
            return httpx.Response(200, json=[], headers={"link": f'<{following}>; rel="next"'})
        return None

    gtp.github.intercept = endless_comments
    exit_code, [found] = gtp.objects("gate", agent.pull_url)
    assert exit_code == 2
    assert "GTP_LOOKBACK_DAYS" in found["message"]
    assert len(asked) == 50
    [error] = gtp.objects("status", agent.pull_url)[1][0]["acquisition_errors"]
    assert error["code"] == "acquisition_incomplete"
    assert error["cause"] == "too_many_comments"


def test_status_takes_a_pull_request_for_its_task(gtp, world):
    agent = play(["contract", "start", "pull"], world)
    assert gtp.objects("status", agent.pull_url)[1][0]["issue_url"] == agent.url
    agent.delete()
    exit_code, [found] = gtp.objects("status", agent.pull_url)
    assert exit_code == 2
    [error] = found["acquisition_errors"]
    assert error["code"] == "invalid_issue_url"
    assert "has no task" in error["message"]


def test_an_outsiders_later_start_is_passed_over(gtp, world):
    agent = play(["contract", "start", "pull", "done"], world)
    world.outsiders.add("stranger")
    agent.successor().say(agent.issue.comments[1].body, "stranger")
    assert gtp.objects("gate", agent.pull_url)[1][0]["issue_url"] == agent.url


def test_a_forks_branch_of_the_same_name_has_no_task(gtp, world):
    agent = play(["contract", "start", "pull"], world)
    agent.pull.head_repo_id = 999
    agent.pull.login = "stranger"
    assert gtp.objects("gate", agent.pull_url)[1][0]["issue_url"] is None


@pytest.mark.parametrize(
    "url",
    ["git@github.com:acme/shop.git", "https://x:y@github.com/acme/shop", "ssh://git@ssh.github.com:443/acme/shop.git"],
)
def test_a_remote_names_its_repository(url):
    assert repository_at(url) == "acme/shop"


@pytest.mark.parametrize(
    "script",
    ['#!/bin/sh\necho "$1"; cat\n', f"#!{sys.executable}\nimport sys\nprint(sys.argv[1], input(), sep='\\n')\n"],
    ids=["shell", "python"],
)
def test_an_existing_hook_keeps_its_arguments_and_input(tmp_path, script):
    hook = tmp_path / "pre-push"
    hook.write_text(script)
    hook.chmod(0o755)
    assert fittings.install_hook(hook, "/bin/true")
    assert not fittings.install_hook(hook, "/bin/true")
    done = subprocess.run([hook, "origin", "url"], input="a$b 1 c 2\n", capture_output=True, text=True, check=True)
    assert done.stdout == "origin\na$b 1 c 2\n"


def test_the_agents_section_is_added_once(tmp_path):
    path = tmp_path / "AGENTS.md"
    path.write_bytes(b"# Ours\r\n")
    assert fittings.install_agents_section(path)
    assert not fittings.install_agents_section(path)
    assert path.read_bytes().startswith(b"# Ours\r\n")
