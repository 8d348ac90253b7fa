"""Each rule can fail, and passes what the guarantees allow."""

import pytest

from tests.chaos import checker
from tests.chaos.checker import Evidence, check
from tests.chaos.journal import (
    UNKNOWN,
    Arrived,
    AskedForRetry,
    Began,
    DeadLettered,
    Disabled,
    Promised,
    Raised,
    Read,
    Submitted,
    WorkflowRan,
    outcome_in,
)

ORDER, ONCE = Submitted("a", at_most_once=False), Submitted("a", at_most_once=True)
FIRST, SECOND = Began("a", "run-1", pid=1, at=100), Began("a", "run-2", pid=2, at=110)
FIRST_DIED = Disabled(pid=1, since=101, until=102)
TOLD_FIRST, TOLD_SECOND = (Read("a", "reply", f"succeeded run-{n}") for n in (1, 2))
TOLD_UNKNOWN = Read("a", "reply", UNKNOWN)
DONE, DONE_AGAIN = [ORDER, FIRST, TOLD_FIRST], [ORDER, FIRST, SECOND, TOLD_SECOND]

ALLOWED = {
    "one run": DONE,
    "a retry that the handler asked for": [*DONE_AGAIN, ONCE, AskedForRetry("run-1")],
    "a retry after an exception": [*DONE_AGAIN, Raised("run-1")],
    "a rerun after the owner died": [*DONE_AGAIN, FIRST_DIED],
    "a stale owner that begins last": [ORDER, FIRST, SECOND, TOLD_FIRST, Disabled(2, 95, 109)],
    "an unknown outcome": [ONCE, FIRST, TOLD_UNKNOWN, DeadLettered("a", "unknown_outcome")],
    "a callback that arrived": [*DONE, Promised("a/0"), Arrived("a/0")],
    "a dead callback": [*DONE, Promised("a/0"), DeadLettered("a", "callback", "a/0")],
    "a workflow's replay": [*DONE, WorkflowRan("a", "run-7"), WorkflowRan("a", "run-7")],
}

FORBIDDEN = {
    "no outcome": (checker.one_outcome, [ORDER, FIRST]),
    "readers who disagree": (checker.one_outcome, [*DONE, Read("a", "poll", "failed run-1")]),
    "a stale owner's outcome": (checker.true_outcomes, [*DONE, SECOND, FIRST_DIED]),
    "an outcome from nowhere": (checker.true_outcomes, [ORDER, FIRST, TOLD_SECOND]),
    "an unknown outcome with no letter": (checker.true_outcomes, [ONCE, FIRST, TOLD_UNKNOWN]),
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
}


@pytest.mark.parametrize("case", ALLOWED)
def test_the_checker_allows(case):
    assert check(Evidence(ALLOWED[case], lease=3)) == {}


@pytest.mark.parametrize("case", FORBIDDEN)
def test_exactly_one_rule_forbids(case):
    rule, entries = FORBIDDEN[case]
    assert list(check(Evidence(entries, lease=3))) == [rule]


def test_every_rule_is_shown_to_fail():
    assert {rule for rule, _ in FORBIDDEN.values()} == set(checker.RULES)


def test_outcomes_are_equal_only_in_both_state_and_run():
    declined = outcome_in("failed", '{"message": "Declined by run-1f"}')
    assert declined == outcome_in("failed", 'cause { message: "Declined by run-1f" }')
    assert declined != outcome_in("failed", "Declined by run-2f")
    assert declined != outcome_in("succeeded", '"run-1f"')
