import pytest
from hypothesis import given, settings, strategies

from gtp_reader.protocol.urls import parse_issue
from tests.support.histories import histories, play
from tests.support.still import report, report_on

LATE_PUSH = ["contract", "start", "pull", "done", "push"]
WRITES = 7


def begin(world, forge, history):
    """A fresh repository, since a property's examples share their fixtures."""
    world.repos.clear()
    agent = play(history, world)
    world.clock.advance(60)
    forge.repo = agent.repo
    forge.writes = []
    return agent


def status(gtp, url):
    return gtp.objects("status", url)[1][0]


@pytest.mark.parametrize("fault", ["refuse", "drop"])
@pytest.mark.parametrize("number", range(1, WRITES + 1))
def test_it_goes_on_after_a_failure_at_each_write(gtp, forge, world, number, fault):
    agent = begin(world, forge, LATE_PUSH)
    agent.issue.labels = ["pay"]
    forge.spoil = {number: fault}
    assert gtp("restart", agent.url).exit_code == 2
    url = gtp("restart", agent.url).stdout.strip()
    assert len(forge.writes) == WRITES + (fault == "refuse")
    assert status(gtp, agent.url)["state"] == "stopped"
    assert status(gtp, url)["next_action"] == "post_done"
    assert [issue.labels for issue in agent.repo.issues.values()] == [["pay"], ["pay"]]
    assert [pull.head_sha for pull in agent.repo.pulls.values() if pull.state == "open"] == [agent.head]
    assert agent.pull.state == "closed"


@settings(max_examples=60)
@given(history=histories, number=strategies.integers(0, WRITES), fault=strategies.sampled_from(["refuse", "drop"]))
def test_it_ends_in_stopped_and_in_progress_or_writes_nothing(gtp, forge, world, history, number, fault):
    agent = begin(world, forge, history)
    forge.spoil = {number: fault}
    gtp("restart", agent.url)
    if not forge.writes:
        return
    forge.spoil = {}
    url = gtp("restart", agent.url).stdout.strip()
    assert report(agent).verdict.state == "stopped"
    assert report_on(world, parse_issue(url)).verdict.state == "in_progress"


def test_a_dry_run_shows_the_steps(gtp, forge, world):
    result = gtp("restart", begin(world, forge, LATE_PUSH).url, "--dry-run")
    assert "agent/task-1-retry" in result.stdout
    assert forge.writes == []


@pytest.mark.parametrize(
    ("history", "options", "words"),
    [
        (["contract", "start", "pull", "stray"], [], "--add-scope elsewhere.py"),
        (["contract", "start", "pull", "done", "merge"], [], "has reached"),
        (["contract", "stop"], [], "abandoned"),
        (["contract", "contract"], [], "no single valid Contract"),
        (LATE_PUSH, ["--branch", "main"], "in use"),
        (LATE_PUSH, ["--branch", "agent"], "in use"),
        (LATE_PUSH, ["--branch", "two words"], "cannot be"),
        (LATE_PUSH, ["--add-scope", "src/*"], "wildcards"),
        (LATE_PUSH, ["--drop", "speed"], "no condition"),
    ],
)
def test_a_refusal_writes_nothing(gtp, forge, world, history, options, words):
    result = gtp("restart", begin(world, forge, history).url, *options)
    assert result.exit_code == 1
    assert words in result.stderr
    assert forge.writes == []


@pytest.mark.parametrize("ending", [["stray"], ["done"], ["merge"]])
def test_other_tasks_that_it_serves(gtp, forge, world, ending):
    agent = begin(world, forge, ["contract", "start", "pull", *ending])
    url = gtp("restart", agent.url, "--add-scope", "elsewhere.py").stdout.strip()
    assert status(gtp, url)["state"] == "in_progress"
