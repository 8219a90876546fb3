import pytest

from tests.support.corpus import ISSUES, name_of, ref_of, world_of
from tests.support.histories import play
from tests.support.reading import report, report_on

SIGNS = {"met": "+", "unmet": "-", "pending": "?"}


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([], "?contract"),
        (["contract"], "+contract ?branch"),
        (["contract", "contract"], "-contract"),
        (["contract", "start on main"], "+contract -branch"),
        (["contract", "start"], "+contract +branch ?pull ?scope ?evidence ?evidence ?merged"),
        (["contract", "pull", "start"], "+contract +branch -pull ?scope ?evidence ?evidence ?merged"),
        (["contract", "start", "pull", "stray"], "+contract +branch +pull -scope ?evidence ?evidence ?merged"),
        (["contract", "start", "pull", "done"], "+contract +branch +pull +scope +evidence +evidence ?merged"),
        (["contract", "start", "pull", "done", "push"], "+contract +branch +pull +scope -evidence -evidence ?merged"),
        (
            ["contract", "start", "pull", "done, check running", "merge"],
            "+contract +branch +pull +scope +evidence ?evidence +merged",
        ),
        (["contract", "start", "pull", "merge"], "+contract +branch +pull +scope ?evidence ?evidence -merged"),
        (["contract", "start", "pull", "done", "merge"], ""),
        (["contract", "stop"], ""),
    ],
)
def test_gates(history, expected):
    assert " ".join(SIGNS[gate.status] + gate.code for gate in report(play(history)).gates) == expected


@pytest.mark.parametrize(
    "case", [case for case in ISSUES if case["expect"]["next_action"] == "await_merge"], ids=name_of
)
def test_a_sound_claim_lacks_only_the_merge(case):
    gates = report_on(world_of(case), ref_of(case)).gates
    assert [gate.code for gate in gates if gate.status != "met"] == ["merged"]
