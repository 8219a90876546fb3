"""Every event in every state."""

import pytest

from tests.support.histories import play
from tests.support.reading import report

EVENTS = ("contract", "start", "done", "stop", "broken", "push", "merge")
RECORD, CONFLICT, ORDER = "invalid_record", "conflicting_records", "invalid_transition"
STALE, TERMINAL, WORKING = "stale_evidence", "terminal_violation", "in_progress"

# fmt: off
TABLE = {
    # history                          contract  start     done      stop       broken    push         merge
    "":                               ("ready",  ORDER,    ORDER,    "stopped", RECORD,   "unmanaged", "unmanaged"),
    "contract":                       (CONFLICT, WORKING,  ORDER,    "stopped", RECORD,   "ready",     "ready"),
    "contract start":                 (ORDER,    CONFLICT, None,     "stopped", RECORD,   WORKING,     WORKING),
    "contract start pull":            (ORDER,    CONFLICT, WORKING,  "stopped", RECORD,   WORKING,     TERMINAL),
    "contract start pull done":       (ORDER,    CONFLICT, CONFLICT, "stopped", RECORD,   STALE,       "done"),
    "contract start pull done merge": (TERMINAL, TERMINAL, TERMINAL, TERMINAL,  TERMINAL, "done",      "done"),
    "contract start pull stop":       (TERMINAL, TERMINAL, TERMINAL, TERMINAL,  TERMINAL, "stopped",   TERMINAL),
    "contract start pull broken":     (RECORD,   RECORD,   RECORD,   "stopped", RECORD,   RECORD,      RECORD),
    "contract start pull merge":      (ORDER,    CONFLICT, TERMINAL, "stopped", RECORD,   TERMINAL,    TERMINAL),
    "contract start pull done push":  (ORDER,    CONFLICT, CONFLICT, "stopped", RECORD,   STALE,       STALE),
}
# fmt: on


@pytest.mark.parametrize(
    ("history", "event", "expected"),
    [(history, event, result) for history, row in TABLE.items() for event, result in zip(EVENTS, row, strict=True)],
)
def test_transition(history, event, expected):
    verdict = report(play([*history.split(), event])).verdict
    assert (verdict.halt_reason or verdict.state) == expected


def test_reusing_the_contracts_id_unbinds_only_the_contract():
    agent = play(["contract", "start", "pull"])
    agent.contract(id=agent.records["contract"]["id"], goal="Something else").stop().merge()
    assert report(agent).verdict.problem.cause == "merged_after_stop"


def test_a_done_before_the_start_still_counts_as_the_claim():
    agent = play(["contract", "done", "start"])
    assert report(agent).verdict.failure.subject == "pull"


def test_many_conflicting_records_name_a_bounded_number_of_comments():
    agent = play(["contract"] * 200)
    problems = report(agent).verdict.problems
    assert len(problems) == 199
    assert problems[-1].urls[-1] == agent.urls["last"]
    assert max(len(problem.urls) for problem in problems) == 21
