"""`make chaos` in small: once on each route, and beside them with checks broken."""

import asyncio
from itertools import chain, pairwise

import pytest

from tests.chaos import turns
from tests.chaos.checker import check, true_outcomes
from tests.chaos.faults import COLUMNS
from tests.chaos.journal import CANCELED, TIMED_OUT
from tests.chaos.run import run_chaos
from tests.chaos.stack import ROUTES

pytestmark = pytest.mark.slow

OPERATIONS = 200
BROKEN_BY = {
    "key": turns.one_at_a_time,
    "order": turns.nobody_overtakes,
    "cap": turns.the_cap_holds,
    "hand-over": turns.nothing_waits_for_ever,
}


@pytest.fixture(scope="module")
async def runs(tmp_path_factory):
    options = {route: {"route": route, "operations": OPERATIONS} for route in ROUTES} | {
        "broken": {
            "operations": 2,
            "columns": [["pause_gateway"] * 2],
            "broken": ["owner"],
            "in_turn": 0,
        },
        "unruly": {
            "operations": 400,
            "columns": [["fail_receivers"]],
            "broken": list(BROKEN_BY),
            "in_turn": 1,
            "patience": 10,
        },
    }
    running = (run_chaos(tmp_path_factory.mktemp(n), seed=1, **o) for n, o in options.items())
    return dict(zip(options, await asyncio.gather(*running), strict=True))


@pytest.mark.parametrize("route", ROUTES)
def test_the_guarantees_hold_under_every_kind_of_fault(runs, route):
    assert runs[route].faults.keys() == set(chain(*COLUMNS))
    assert check(runs[route]) == {}


@pytest.mark.parametrize("route", ROUTES)
def test_the_run_gave_every_rule_something_to_judge(runs, route):
    evidence = runs[route]
    histories = evidence.histories.values()
    readers = {reader for h in histories for readers in h.readers.values() for reader in readers}
    outcomes = {outcome.partition(" run-")[0] for h in histories for outcome in h.readers}
    reruns = [pair for history in histories for pair in pairwise(history.runs)]
    assert len(histories) == OPERATIONS
    assert readers == {"reply", "replay", "poll", "callback", "workflow", "audit"}
    assert outcomes >= {"succeeded", "failed", CANCELED, TIMED_OUT}
    assert any(evidence.lost_its_lease(first, by=second.at) for first, second in reruns)
    assert any(history.workflows for history in histories)
    assert any(history.call.at_most_once for history in histories)
    assert evidence.promised
    assert any(history.call.account and history.runs for history in histories)


def test_the_checker_notices_a_broken_owner_check(runs):
    assert true_outcomes in check(runs["broken"])


@pytest.mark.parametrize("broken", BROKEN_BY)
def test_the_checker_notices_each_broken_check_of_the_lines(runs, broken):
    assert BROKEN_BY[broken] in check(runs["unruly"])
