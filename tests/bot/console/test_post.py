import subprocess

import pytest

from bot.demo.agent import Agent
from bot.demo.world import File, Status
from tests.support.histories import play
from tests.support.stand_ins.world import Fault

CONTRACT = ("--goal", "Coupons work", "--check", "tests=They pass", "--scope")
EVIDENCE = ("-e", "tests=tests", "-e", "docs=docs/help.md")


@pytest.fixture
def finished(world):
    agent = play(["contract", "start", "pull"], world)
    agent.run_check()
    agent.commit_file()
    world.clock.advance(60)
    return agent


def assert_refused(result, forge, words):
    assert result.exit_code == 1
    assert words in result.stderr
    assert result.stdout == ""
    assert forge.writes == []


@pytest.mark.parametrize("fault", [None, "drop", "refuse"])
def test_running_it_twice_leaves_one_record(gtp, forge, world, fault):
    agent = Agent(world)
    forge.spoil = {1: fault}
    assert gtp("post", "contract", agent.url, *CONTRACT, "src/").exit_code == (2 if fault else 0)
    again = gtp("post", "contract", agent.url, *CONTRACT, "src/")
    [comment] = agent.issue.comments
    assert again.stdout == f"{agent.ref.comment_url(comment.id)}\n"


def test_a_folder_needs_its_slash(gtp, forge, world):
    agent = Agent(world)
    agent.repo.contents[agent.repo.branches["main"]] = {"src": "dir"}
    assert_refused(gtp("post", "contract", agent.url, *CONTRACT, "src"), forge, "src/")
    assert gtp("post", "contract", agent.url, *CONTRACT, "new.py").exit_code == 0


def test_a_branch_that_already_strays(gtp, forge, world):
    agent = Agent(world).contract().push()
    forge.diffs[agent.head] = [File("src/moved.py", "renamed", "uv.lock")]
    arguments = ("start", agent.url, "--branch", agent.branch)
    assert_refused(gtp("post", *arguments), forge, "uv.lock")
    drafted = gtp("draft", *arguments)
    assert drafted.exit_code == 0
    assert "uv.lock" in drafted.stderr
    assert gtp("post", *arguments, "--anyway").exit_code == 0


def test_another_failed_check_holds_the_done(gtp, forge, finished):
    finished.run_check("failure", "lint")
    assert_refused(gtp("post", "done", finished.url, *EVIDENCE), forge, "lint")
    finished.run_check("success", "lint")
    finished.repo.statuses[finished.head] = [Status("gtp/merge", "failure")]
    assert gtp("post", "done", finished.url, *EVIDENCE).exit_code == 0


def test_requested_changes_hold_the_done(gtp, forge, finished):
    reviews = forge.reviews[finished.pull_number] = [("reviewer", "CHANGES_REQUESTED"), ("reviewer", "COMMENTED")]
    assert_refused(gtp("post", "done", finished.url, *EVIDENCE), forge, "reviewer")
    reviews.append(("reviewer", "APPROVED"))
    assert gtp("post", "done", finished.url, *EVIDENCE).exit_code == 0


def test_unpushed_commits_hold_the_done(gtp, forge, finished):
    for command in (
        f"init -b {finished.branch}",
        "remote add origin ../acme/shop.git",
        "-c user.name=Agent -c user.email=agent@example.com commit --allow-empty -m Work",
    ):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    assert_refused(gtp("post", "done", finished.url, *EVIDENCE), forge, "git push")


def test_an_outage_is_not_taken_for_an_all_clear(gtp, forge, finished):
    finished.repo.faults.append(Fault("/reviews", 502))
    assert gtp("post", "done", finished.url, *EVIDENCE).exit_code == 2
    assert forge.writes == []


def test_anyway_never_posts_a_halt(gtp, forge, finished):
    assert_refused(gtp("post", "contract", finished.url, *CONTRACT, "src/", "--anyway"), forge, "halt")


def test_a_missing_permission_is_named(gtp, forge, finished):
    forge.forbidden = "."
    result = gtp("post", "stop", finished.url)
    assert result.exit_code == 2
    assert "“Issues”" in result.stderr
    assert "Resource not accessible" in result.stderr


def test_a_stop_says_to_close_the_pull_request(gtp, forge, finished):
    assert "without merging" in gtp("post", "stop", finished.url).stderr
    assert "without merging" in gtp("status", finished.url).stdout
    finished.close_pull()
    assert "without merging" not in gtp("status", finished.url).stdout
