import pytest

from gtp_reader.protocol.facts import BranchRead, CheckRead
from gtp_reader.protocol.vocabulary import Step
from jobs.model.card import Card
from jobs.model.probes import HeadList, HeadProbe, NamedProbe, Said, load_probe
from jobs.polling.deliveries import PERIODS_TO_FIND_A_LOSS
from tests.support.slack import execute, watch, working

CHECKS = (CheckRead("acme/shop", 7), CheckRead("acme/shop", 8))


@pytest.fixture(autouse=True)
async def without_a_sweep(stage):
    await stage.start(gtp_sweep_minutes="500000")


@pytest.mark.parametrize(
    ("stored", "probe"),
    [
        ("check:7,8", NamedProbe(CHECKS, Said.RUNNING)),
        ("failed:7,8", NamedProbe(CHECKS, Said.FAILED)),
        ("passed:7,8", NamedProbe(CHECKS, Said.PASSED)),
        ("branch:fix/a,b", NamedProbe((BranchRead("acme/shop", "fix/a,b"),), Said.MISSING)),
        ("head:abc,f00,1,runs", HeadProbe("acme/shop", "abc", "f00", is_awaited=True, lists={HeadList.RUNS})),
    ],
)
async def test_stored_probes_load(stored, probe):
    assert load_probe(stored, "acme/shop") == probe
    assert str(probe) == stored


async def probes_in(stage, polls):
    """The lists that are asked for. All must be free."""
    mark = len(stage.github.log)
    await stage.poll(polls)
    assert stage.github.charged(mark) == 0
    return [path.partition("?")[0].rpartition("/")[2] for _, path in stage.github.log[mark:] if "/commits/" in path]


async def step_now(stage):
    [(card,)] = await execute(stage, "SELECT card FROM last_verdict")
    return Card.model_validate_json(card).step


async def test_checks_that_have_long_passed_are_asked_about_seldom_and_a_red_one_is_still_found(stage):
    agent = working(stage).done()
    await watch(stage, agent)
    await stage.poll(60)
    assert await probes_in(stage, 56) == ["check-runs"] * 2
    agent.checks[0].conclusion = "failure"
    await stage.poll(PERIODS_TO_FIND_A_LOSS)
    assert stage.slack.states(agent.url)[-1] == "halt"


async def test_without_checks_the_probes_end(stage):
    agent = working(stage)
    await watch(stage, agent)
    assert {"check-runs", "status"} == set(await probes_in(stage, 14))
    assert await probes_in(stage, 40) == []


@pytest.mark.parametrize("period", [1, 30])
async def test_a_check_that_is_slow_to_appear_is_found(stage, period):
    await stage.start(gtp_poll_seconds=str(period))
    agent = working(stage)
    await watch(stage, agent)
    await stage.poll(15 if period == 1 else 7)
    agent.check("failure")
    await stage.poll(12)
    assert await step_now(stage) is Step.FIX_CHECKS


async def test_the_last_releases_probe_of_a_failed_check_still_finds_it_green(stage):
    agent = working(stage).done()
    agent.checks[0].conclusion = "failure"
    await watch(stage, agent)
    [check_id] = agent.repo.check_runs
    await execute(stage, f"UPDATE look SET probe = 'check:{check_id}'")
    await stage.poll(3)
    assert await execute(stage, "SELECT probe FROM look") == [(f"failed:{check_id}",)]
    agent.finish_checks()
    await stage.poll(3)
    assert await step_now(stage) is Step.MERGE
