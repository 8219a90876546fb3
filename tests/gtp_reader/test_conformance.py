from datetime import timedelta

import pytest

from bot.demo.world import Comment
from gtp_reader import check_comment
from tests.support.corpus import COMMENTS, HALTS, ISSUES, name_of, ref_of, world_of
from tests.support.reading import report_on


@pytest.mark.parametrize("case", COMMENTS, ids=name_of)
def test_comment(case):
    result, expect = check_comment(case["body"]), case["expect"]
    assert (result.recognized, result.valid) == (expect["recognized"], bool(expect["schema_valid"]))
    if "error" in expect:
        assert (expect["error"]["code"], expect["error"]["path"]) in result.errors


@pytest.mark.parametrize("case", ISSUES, ids=name_of)
def test_issue(case):
    verdict = report_on(world_of(case), ref_of(case)).verdict
    assert {key: getattr(verdict, key) for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize("case", HALTS, ids=name_of)
def test_a_stop_is_offered_exactly_where_it_works(case):
    world, ref = world_of(case), ref_of(case)
    recovery = report_on(world, ref).recovery
    assert recovery.ways
    assert bool(recovery.stop_comment) == case["stop_clears"]
    if recovery.stop_comment:
        at = world.clock.now() + timedelta(minutes=1)
        world.repos[ref.repo].issues[ref.number].comments.append(Comment(world.serial(), recovery.stop_comment, at, at))
        assert report_on(world, ref).verdict.state == "stopped"
