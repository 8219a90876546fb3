"""After a read, plan the next one, or None if it needs none. No I/O, and nothing is changed."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from gtp_reader.github.pacing import Priority
from gtp_reader.protocol.facts import OUTAGES
from gtp_reader.protocol.report import Report
from gtp_reader.protocol.vocabulary import Step
from jobs.model.backoff import backoff
from jobs.model.probes import HeadList, HeadProbe, NamedProbe, Probe, Said, fingerprint_of, load_probe
from jobs.model.timing import Timing, phase_of
from jobs.polling.deliveries import PERIODS_TO_FIND_A_LOSS
from jobs.store.tables import Refresh

# How long GitHub's replicas may disagree after a change.
SETTLING = timedelta(seconds=20)
# A commit that has no check run by then is taken to get none, and likewise for statuses.
CHECKS_MAY_COME_FOR = timedelta(minutes=4)
# A failure is taken to be lasting only after this many.
TRIES = 3
_LONGEST_BACKOFF = timedelta(minutes=15)
_LONGEST_OUTAGE_BACKOFF = timedelta(minutes=2)
# Between the probes from which no news is expected. The most leaves time to read what a lost delivery was about.
_PERIODS_TO_BE_SURE = 6
_MOST_PERIODS_TO_BE_SURE = PERIODS_TO_FIND_A_LOSS - 2
_EXPECTED_WITHIN = timedelta(hours=1)
_HANG_ON_CHECKS = (Step.WAIT_CHECKS, Step.FIX_CHECKS, Step.REVIEW, Step.POST_DONE, Step.MERGE, Step.DECIDE)


@dataclass(frozen=True)
class Plan:
    """The fields are those of `Refresh`."""

    due_at: datetime
    priority: Priority = Priority.POLL
    moved_at: datetime | None = None
    probe: Probe | None = None
    probing_since: datetime | None = None
    full_read_at: datetime | None = None


def after_verdict(refresh: Refresh, report: Report, began: datetime, timing: Timing, *, again: bool) -> Plan | None:
    assert report.verdict.task
    if plan := while_settling(refresh, began, timing):
        return plan
    if again:
        return Plan(began + timing.next_poll)
    if report.verdict.reached:
        return None
    if report.lost_its_turn:
        return _until_the_turn_is_back(refresh, report, began, timing)
    priority = Priority.BACKGROUND if report.verdict.task.issue.is_open else Priority.SPARE
    in_the_sweep = Plan(_sweep_turn(refresh, began, timing), priority)
    return _while_probing(refresh, report, began, timing) or in_the_sweep


def after_failure(
    refresh: Refresh, report: Report | None, began: datetime, timing: Timing, *, may_retire: bool
) -> Plan | None:
    """`refresh` has the failure noted. With `may_retire`, a lasting one ends the refreshes."""
    passing = refresh.failure in OUTAGES
    if plan := while_settling(refresh, began, timing):
        return plan
    if may_retire and not passing and (refresh.failures >= TRIES or refresh.priority == Priority.SPARE):
        return None
    if report and (plan := _while_probing(refresh, report, began, timing)):
        return plan
    # The first tries come quickly, since a new object can give 404 for a moment. Later ones are charged for nothing.
    longest = _LONGEST_OUTAGE_BACKOFF if passing and not may_retire else _LONGEST_BACKOFF
    delay = backoff(refresh.failures - TRIES + 1, timing.next_poll, max(longest, timing.next_poll))
    return Plan(began + delay, Priority(refresh.priority))


def while_settling(refresh: Refresh, began: datetime, timing: Timing) -> Plan | None:
    """A change is read again later: replicas lag, and a second change in the same second shows in no feed."""
    moved_at = refresh.moved_at
    if moved_at is None or began - moved_at >= SETTLING:
        return None
    due_at = moved_at if moved_at > began else began + max(timing.next_poll, (began - moved_at) / 2)
    return Plan(due_at, moved_at=moved_at)


def probe_priority(probe: Probe, age: timedelta) -> Priority:
    """Only what is likely to change soon may stand in line with the tasks that have moved."""
    is_for_a_branch = isinstance(probe, NamedProbe) and probe.said is Said.MISSING
    is_soon = probe.is_awaited and age < _EXPECTED_WITHIN and not is_for_a_branch
    return Priority.POLL if is_soon else Priority.BACKGROUND


def probe_delay(probe: Probe, age: timedelta, timing: Timing, *, is_led: bool = False) -> timedelta:
    """The longer a probe has said the same, the less often it is asked."""
    to_be_sure = min(max(age / 2, _PERIODS_TO_BE_SURE * timing.period), _MOST_PERIODS_TO_BE_SURE * timing.period)
    if not probe.is_awaited:
        return to_be_sure
    # Where a webhook leads, it brings the change that is awaited.
    return max(to_be_sure if is_led else timing.next_poll, age / 100)


def _until_the_turn_is_back(refresh: Refresh, report: Report, began: datetime, timing: Timing) -> Plan:
    since = (None if refresh.probe else refresh.probing_since) or began
    delay = max(timing.next_poll, min((began - since) / 4, _LONGEST_OUTAGE_BACKOFF))
    # An endpoint that hangs must not hold up the repository's sound tasks for long.
    is_urgent = bool(report.awaited) or began - since < SETTLING
    return Plan(began + delay, Priority.POLL if is_urgent else Priority.BACKGROUND, probing_since=since)


def _while_probing(refresh: Refresh, report: Report, began: datetime, timing: Timing) -> Plan | None:
    probe = _head_probe(report, began) or _named_probe(report)
    if probe is None:
        return None
    is_same = refresh.probe is not None and load_probe(refresh.probe, probe.reads[0].repo) == probe
    since = (refresh.probing_since if is_same else None) or began
    sweep = _sweep_turn(refresh, began, timing)
    until = report.turn.until if report.turn else None
    return Plan(
        due_at=min(began + probe_delay(probe, timedelta(0), timing), until or sweep),
        priority=probe_priority(probe, began - since),
        probe=probe,
        probing_since=since,
        full_read_at=min(sweep, until or sweep),
    )


def _head_probe(report: Report, now: datetime) -> HeadProbe | None:
    turn = report.turn
    if not (turn and turn.pull and turn.step in _HANG_ON_CHECKS):
        return None
    if not turn.checks and now - turn.pull.updated_at > CHECKS_MAY_COME_FOR:
        return None  # nothing runs here, and the sweep finds the exception
    repo = turn.pull.ref.repo
    if not {read.url for read in report.awaited} <= {check.run_url for check in turn.checks}:
        return None  # a newer run hides the cited one
    is_awaited = (turn.step is Step.WAIT_CHECKS and bool(turn.checks)) or bool(report.awaited)
    lists = {HeadList.RUNS} if report.statuses_refused else set(HeadList)
    return HeadProbe(repo, turn.pull.head_sha, fingerprint_of(turn.checks), is_awaited, frozenset(lists))


def _named_probe(report: Report) -> NamedProbe | None:
    """The verdict can hang on a check when the turn does not, as in a halt or during a question."""
    verdict = report.verdict
    if report.awaited:
        said = Said.MISSING if verdict.failure else Said.FAILED if verdict.problem else Said.RUNNING
        return NamedProbe(report.awaited, said)
    return NamedProbe(report.passed_checks, Said.PASSED) if report.passed_checks else None


def _sweep_turn(refresh: Refresh, after: datetime, timing: Timing) -> datetime:
    """A read that a change led to stands in for the sweep's. Other tasks have fixed moments, which spread the cost."""
    if refresh.moved_at or refresh.probe:
        return after + timing.sweep
    length = timing.sweep.total_seconds()
    phase = phase_of(f"{refresh.repo_id}#{refresh.number}", length)
    return datetime.fromtimestamp(((after.timestamp() - phase) // length + 1) * length + phase, UTC)
