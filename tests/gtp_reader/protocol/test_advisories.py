import pytest

from bot.demo.agent import CONDITIONS, Agent
from gtp_reader.access import PUBLIC_ONLY
from tests.support.histories import play
from tests.support.reading import report
from tests.support.stand_ins.world import Fault

OPEN = ["contract", "start", "pull"]


def concerns(agent, *, shown=False, guard=None):
    return {item.concern.value for item in report(agent, guard).advisories if item.needs_a_person or not shown}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (["contract", "start"], set()),
        (OPEN, {"about_to_halt.merge"}),
        ([*OPEN, "done"], {"about_to_halt.push"}),
        ([*OPEN, "close pull"], {"out_of_step.pull_closed"}),
        ([*OPEN, "done", "merge"], {"out_of_step.issue_open"}),
        ([*OPEN, "merge"], {"other_reader.branch_deleted"}),
        ([*OPEN, "stop"], {"out_of_step.pull_open"}),
    ],
)
def test_the_usual_course(history, expected):
    assert concerns(play(history)) == expected


def test_a_closed_issue_is_out_of_step_only_while_unfinished():
    assert concerns(play(["contract"]).close()) == {"out_of_step.issue_closed"}
    assert concerns(play([*OPEN, "done", "merge"]).close()) == set()


def test_weak_evidence(world):
    conditions = CONDITIONS | {"more": CONDITIONS["docs"]}
    agent = Agent(world).contract(scope=["."], done_conditions=conditions).start()
    agent.open_pull(".github/workflows/ci.yml").done()
    kinds = ("artifact_untouched", "shared", "workflows_edited", "scope_everything")
    assert concerns(agent) == {"about_to_halt.push", *(f"weak_evidence.{kind}" for kind in kinds)}
    assert report(agent).verdict.state == "in_progress"


def test_a_wide_scope_is_on_the_card_only_when_someone_weighs_it(world):
    agent = Agent(world).contract(scope=["."])
    assert concerns(agent, shown=True) == {"weak_evidence.scope_everything"}
    assert concerns(agent.start(), shown=True) == set()


def test_what_a_successor_gives_up_shows_on_the_old_issue(world):
    old = Agent(world).contract(done_conditions=CONDITIONS | {"lint": CONDITIONS["tests"]})
    new = old.successor()
    old.stop(new)
    assert concerns(old) == set()
    weaker = {
        "tests": CONDITIONS["tests"] | {"evidence_kind": "artifact"},
        "docs": CONDITIONS["docs"] | {"text": "Any"},
    }
    new.contract(scope=["src/deep/", "docs/"], done_conditions=weaker)
    found = {item.concern.partition(".")[2]: item.details for item in report(old).advisories}
    assert found.keys() == {"lost", "reworded", "weakened", "scope_widened"}
    assert found["scope_widened"] == {"paths": ("docs/",)}


def test_a_blocker_counts_until_it_is_done_or_closed(world):
    blocker, agent = play(OPEN, world), play(["contract", "start"], world)
    agent.issue.blocked_by = [blocker.number]
    assert concerns(agent) == {"dependency_open.blocked"}
    blocker.done().merge()
    assert concerns(agent, guard=PUBLIC_ONLY) == set()


def test_a_failed_read_drops_only_its_advisory():
    agent = play(OPEN)
    agent.repo.faults.append(Fault("blocked_by", 500))
    assert concerns(agent) == {"about_to_halt.merge"}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda body: body.replace("gtp-record", "gtp_record"), {"near_miss.mistyped_marker"}),
        (lambda body: " " + body, {"near_miss.mistyped_marker"}),
        (lambda body: body[body.index("{") : body.rindex("}") + 1], {"near_miss.bare_json"}),
        (lambda body: "> " + body.replace("\n", "\n> "), set()),
        (lambda body: "Begin the comment with `<!-- gtp-record:v1 -->`, as the protocol says.", set()),
        (lambda body: body.replace("\n", "\r\n"), {"other_reader.line_endings"}),
        (lambda body: "\ufeff" + body, {"other_reader.line_endings"}),
    ],
)
def test_comments_that_only_look_right(world, change, expected):
    assert concerns(Agent(world).say(change(play(["contract"]).issue.comments[0].body))) == expected


def test_a_near_miss_leaves_the_card_once_a_record_follows(world):
    agent = Agent(world).say('{"gtp": "1.0", "type": "contract"}').contract()
    assert (concerns(agent), concerns(agent, shown=True)) == ({"near_miss.bare_json"}, set())


def test_the_other_reader_after_a_rename_and_with_lost_evidence(world):
    agent = play(["contract", "start"], world)
    world.rename("acme/shop", "acme/store")
    assert concerns(agent) == {"other_reader.contract_ref"}
    stopped = play([*OPEN, "done", "stop"])
    stopped.repo.check_runs.clear()
    assert concerns(stopped) == {"other_reader.evidence_unreadable", "out_of_step.pull_open"}
