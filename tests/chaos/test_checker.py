"""Each rule can fail, and passes what the guarantees allow."""

import pytest

from tests.chaos import checker, turns
from tests.chaos.checker import check
from tests.chaos.evidence import Evidence
from tests.chaos.journal import (
    CANCELED,
    TIMED_OUT,
    UNKNOWN,
    Accepted,
    Arrived,
    AskedForRetry,
    Began,
    DeadLettered,
    Disabled,
    Ended,
    Promised,
    Raised,
    Read,
    Returned,
    Submitted,
    WorkflowRan,
    ballast,
    outcome_in,
)

ORDER, ONCE = Submitted("a", at=99), Submitted("a", at_most_once=True, at=99)
FIRST, SECOND = Began("a", "run-1", pid=1, at=100), Began("a", "run-2", pid=2, at=110)
FIRST_DIED = Disabled(pid=1, since=101, until=102)
TOLD_FIRST, TOLD_SECOND = (Read("a", "reply", f"succeeded run-{n}") for n in (1, 2))
TOLD_UNKNOWN = Read("a", "reply", UNKNOWN)
DONE, DONE_AGAIN = [ORDER, FIRST, TOLD_FIRST], [ORDER, FIRST, SECOND, TOLD_SECOND]
DOUBT, LATE = DeadLettered("a", "unknown_outcome", at=105), DeadLettered("a", "late_result")
EXPIRED = [Submitted("a", at=99, has_deadline=True), Read("a", "poll", TIMED_OUT)]
STOPPED = [Submitted("a", at=99, cancels=True), Read("a", "poll", CANCELED)]
WORKFLOW = [FIRST, WorkflowRan("a", "run-7")]
POLLED = Submitted("a", cancels=True, polled=True)
UNSIGNED = [FIRST, Ended("run-1", "canceled"), Read("a", "workflow", CANCELED)]
TOLD_CANCELED = Read("a", "audit", "canceled run-1")


def in_turn(name, account, sent, *spans, pid=1):
    """It is accepted just after it is sent. Each span is a run, of which the last succeeds."""
    entries = [Submitted(name, at=sent, account=account), Accepted(name, sent + 0.1)]
    for number, (began, returned) in enumerate(spans):
        run = f"run-{name}{number}"
        entries += [Began(name, run, pid, began), Returned(run, returned)]
        entries += [AskedForRetry(run)] if number < len(spans) - 1 else []
    return entries + ([Read(name, "poll", f"succeeded {run}")] if spans else [])


HOLDER = in_turn("a", "x", 90, (100, 110))
BESIDE_IT = in_turn("b", "x", 91, (105, 106), pid=2)
TWO_MORE = [*in_turn("b", "y", 91, (101, 110), pid=2), *in_turn("c", "z", 92, (102, 110), pid=2)]
IN_ITS_RETRY = in_turn("b", "x", 91, (102, 103))

ALLOWED = {
    "one turn after another": [*HOLDER, *in_turn("b", "x", 91, (111, 112))],
    "a turn beside a stale owner": [*HOLDER, *BESIDE_IT, FIRST_DIED],
    "a slot that a stale owner has lost": [*HOLDER, *TWO_MORE, FIRST_DIED],
    "either order, for calls that were sent together": [
        *HOLDER,
        *in_turn("b", "x", 90.05, (95, 96)),
    ],
    "a turn that was given up with an error": [
        *in_turn("a", "x", 90, (89, 89.5), (104, 105)),
        *IN_ITS_RETRY,
    ],
    "one run": DONE,
    "a retry that the handler asked for": [*DONE_AGAIN, ONCE, AskedForRetry("run-1")],
    "a retry after an exception": [*DONE_AGAIN, Raised("run-1")],
    "a rerun after the owner died": [*DONE_AGAIN, FIRST_DIED],
    "a stale owner that begins last": [ORDER, FIRST, SECOND, TOLD_FIRST, Disabled(2, 95, 109)],
    "an unknown outcome": [ONCE, FIRST, TOLD_UNKNOWN, DOUBT],
    "a callback that arrived": [*DONE, Promised("a/0"), Arrived("a/0")],
    "a dead callback": [*DONE, Promised("a/0"), DeadLettered("a", "callback", "a/0")],
    "a workflow's replay": [*DONE, WorkflowRan("a", "run-7"), WorkflowRan("a", "run-7")],
    "a cancel before any run": STOPPED,
    "a cancel after a request for a retry": [*STOPPED, FIRST, AskedForRetry("run-1")],
    "a polled cancel without its message": [POLLED, *UNSIGNED, TOLD_CANCELED],
    "a canceled workflow": [*STOPPED, *WORKFLOW, Ended("run-7", "canceled")],
    "a handler that stopped at its deadline": [*EXPIRED, FIRST, Ended("run-1", "canceled")],
    "a late success with a letter": [*EXPIRED, FIRST, Ended("run-1", "succeeded"), LATE],
    "a death before the deadline, with a letter": [*EXPIRED, FIRST, FIRST_DIED, DOUBT],
    "an owner that died before its handler began": [ONCE, TOLD_UNKNOWN, DOUBT, FIRST_DIED],
}

FORBIDDEN = {
    "two at once for an account": (turns.one_at_a_time, [*HOLDER, *BESIDE_IT]),
    "a later call that goes first": (
        turns.nobody_overtakes,
        [*HOLDER, *in_turn("b", "x", 91, (95, 96))],
    ),
    "a later call between two attempts": (
        turns.nobody_overtakes,
        [*in_turn("a", "x", 90, (100, 101), (104, 105)), *IN_ITS_RETRY],
    ),
    "three under a cap of two": (turns.the_cap_holds, [*HOLDER, *TWO_MORE]),
    "a turn that never comes": (turns.nothing_waits_for_ever, in_turn("a", "x", 90)),
    "no outcome": (checker.one_outcome, [ORDER, FIRST]),
    "readers who disagree": (checker.one_outcome, [*DONE, Read("a", "poll", "failed run-1")]),
    "a polled cancel of a success": (checker.one_outcome, [POLLED, *UNSIGNED, TOLD_FIRST]),
    "any other cancel without its message": (
        checker.one_outcome,
        [Submitted("a", cancels=True), *UNSIGNED, TOLD_CANCELED],
    ),
    "a stale owner's outcome": (checker.true_outcomes, [*DONE, SECOND, FIRST_DIED]),
    "an outcome from nowhere": (checker.true_outcomes, [ORDER, FIRST, TOLD_SECOND]),
    "an unknown outcome with no letter": (checker.true_outcomes, [ONCE, FIRST, TOLD_UNKNOWN]),
    "a timeout with no deadline": (checker.true_outcomes, [*EXPIRED, ORDER]),
    "a cancel that nobody asked for": (checker.true_outcomes, [*STOPPED, ORDER]),
    "a damaged result": (checker.true_outcomes, [ORDER, FIRST, Read("a", "reply", "damaged")]),
    "a lost callback": (checker.callbacks_arrive, [*DONE, Promised("a/0"), Arrived("a/1")]),
    "a rerun with no cause": (checker.reruns_have_a_cause, DONE_AGAIN),
    "a rerun while another process was dead": (
        checker.reruns_have_a_cause,
        [*DONE_AGAIN, Disabled(3, 101, 102)],
    ),
    "a rerun long after a pause, and before a death": (
        checker.reruns_have_a_cause,
        [*DONE_AGAIN, Disabled(1, 80, 90), Disabled(1, 111, 112)],
    ),
    "at_most_once after a death": (checker.at_most_once_holds, [*DONE_AGAIN, ONCE, FIRST_DIED]),
    "at_most_once after an exception": (
        checker.at_most_once_holds,
        [*DONE_AGAIN, ONCE, Raised("run-1")],
    ),
    "two workflows": (
        checker.one_workflow,
        [*DONE, WorkflowRan("a", "run-7"), WorkflowRan("a", "run-8")],
    ),
    "a plain timeout after a death": (checker.work_is_accounted_for, [*EXPIRED, FIRST, FIRST_DIED]),
    "a late success with no letter": (
        checker.work_is_accounted_for,
        [*EXPIRED, FIRST, Ended("run-1", "succeeded"), DeadLettered("a", "callback", "a/0")],
    ),
    "a plain cancel after an exception and a request for a retry": (
        checker.work_is_accounted_for,
        [*STOPPED, FIRST, Raised("run-1"), SECOND, AskedForRetry("run-2")],
    ),
    "a plain cancel of a workflow that succeeded": (
        checker.work_is_accounted_for,
        [*STOPPED, *WORKFLOW, Ended("run-7", "succeeded")],
    ),
    "unknown with no run": (checker.unknown_has_a_cause, [ONCE, TOLD_UNKNOWN, DOUBT]),
    "unknown after a request for a retry": (
        checker.unknown_has_a_cause,
        [ONCE, FIRST, AskedForRetry("run-1"), TOLD_UNKNOWN, DOUBT],
    ),
    "a letter of doubt, with deaths only before and after": (
        checker.unknown_has_a_cause,
        [*EXPIRED, DOUBT, Disabled(1, 80, 90), Disabled(2, 111, 112)],
    ),
}


@pytest.mark.parametrize("case", ALLOWED)
def test_the_checker_allows(case):
    assert check(Evidence(ALLOWED[case], lease=3, cap=2)) == {}


@pytest.mark.parametrize("case", FORBIDDEN)
def test_exactly_one_rule_forbids(case):
    rule, entries = FORBIDDEN[case]
    assert list(check(Evidence(entries, lease=3, cap=2))) == [rule]


def test_every_rule_is_shown_to_fail():
    assert {rule for rule, _ in FORBIDDEN.values()} == set(checker.RULES)


def test_outcomes_are_equal_only_in_both_state_and_run():
    declined = outcome_in("failed", '{"message": "Declined by run-1f"}')
    assert declined == outcome_in("failed", 'cause { message: "Declined by run-1f" }')
    assert declined != outcome_in("failed", "Declined by run-2f")
    assert declined != outcome_in("succeeded", '"run-1f"')


def test_a_large_result_must_be_whole():
    result = f"run-1f {ballast(1000)}"
    assert outcome_in("succeeded", result) == "succeeded run-1f"
    assert outcome_in("succeeded", result[:-10]) == "damaged"
