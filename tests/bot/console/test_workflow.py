"""The workflow's script under bash, as Actions runs it. `gtp` and `gh` note their arguments, and replay real output."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from bot.checkout import fittings
from tests.support.histories import play

pytestmark = pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")

REPLAY = '#!/bin/sh\necho "$(basename "$0") $*" >>calls\ncat "$1.out"\n'
GATE = "gtp gate acme/shop#2 --report --json"
STATUS = "gtp status acme/shop#1 --json"
SHA = "c" * 40


@pytest.fixture
def run(tmp_path, gtp, forge):
    fittings.install_workflow(tmp_path / "gate.yml", None)
    step = yaml.safe_load((tmp_path / "gate.yml").read_text())["jobs"]["gtp-gate"]["steps"][-1]
    for name in ("gtp", "gh"):
        (tmp_path / name).write_text(REPLAY)
        (tmp_path / name).chmod(0o755)

    def run(agent, event, action="created", **variables):
        """The job's exit status, and the commands that it ran."""
        files = {
            "status.out": gtp("status", agent.url, "--json").stdout,
            "gate.out": gtp("gate", "acme/shop#2", "--report", "--json").stdout,
            "pr.out": "2\n",
            "api.out": "2\n",
            "event.json": json.dumps({"action": action}),
        }
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        assert variables.keys() <= step["env"].keys()
        environment = dict.fromkeys(step["env"], "") | variables
        environment |= {
            "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
            "GH_REPO": "acme/shop",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": "event.json",
        }
        done = subprocess.run(["bash", "-e", "-c", step["run"]], env=environment, capture_output=True, check=False)
        return done.returncode, (tmp_path / "calls").read_text().splitlines()

    return run


@pytest.fixture
def agent(world):
    return play(["contract", "start", "pull"], world)


def test_the_job_passes_once_it_has_reported_a_closed_gate(run, agent):
    assert run(agent, "pull_request_target", PULL="2") == (0, [GATE])


def test_the_job_fails_if_the_status_cannot_be_set(run, agent, forge):
    forge.forbidden = "/statuses/"
    assert run(agent, "pull_request_target", PULL="2") == (1, [GATE])


def test_a_merge_queue_gets_the_status_on_its_own_commit(run, agent):
    queue = f"refs/heads/gh-readonly-queue/release/pr-7-a/pr-2-{'b' * 40}"
    assert run(agent, "merge_group", QUEUE_REF=queue, QUEUE_SHA=SHA) == (0, [f"{GATE} --commit {SHA}"])


def test_a_finished_check_judges_the_pull_requests_of_its_commit(run, agent):
    _, (asked, judged) = run(agent, "workflow_run", CHECKED=SHA)
    assert asked.startswith(f"gh api repos/acme/shop/commits/{SHA}/pulls ")
    assert judged == GATE


def test_a_record_judges_the_pull_requests_of_its_branch_whose_name_stays_text(run, world, tmp_path):
    agent = play(["contract"], world).start("fix/$(id>ran)").open_pull()
    _, (_, asked, judged) = run(agent, "issue_comment", ISSUE="1")
    assert asked.startswith("gh pr list --head=fix/$(id>ran) ")
    assert judged == GATE
    assert not (tmp_path / "ran").exists()


def test_a_deleted_start_judges_every_open_pull_request(run, agent):
    _, (_, asked, judged) = run(agent.delete(), "issue_comment", "deleted", ISSUE="1")
    assert asked.startswith("gh pr list --head= ")
    assert judged == GATE


def test_a_contract_judges_nothing(run, world):
    assert run(play(["contract"], world), "issue_comment", ISSUE="1") == (0, [STATUS])
