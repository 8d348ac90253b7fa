"""`make chaos` in small: once as it is, and beside it once with the owner check broken."""

import asyncio
from itertools import pairwise

import pytest

from tests.chaos.checker import check, true_outcomes
from tests.chaos.run import run_chaos

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
async def runs(tmp_path_factory):
    sound, broken = (tmp_path_factory.mktemp(name) for name in ("chaos", "broken-chaos"))
    return await asyncio.gather(
        run_chaos(sound, seed=1, operations=120),
        run_chaos(
            broken, seed=1, operations=2, major=["pause_gateway"] * 2, break_owner_check=True
        ),
    )


def test_the_guarantees_hold_under_every_kind_of_fault(runs):
    evidence, _ = runs
    assert check(evidence) == {}


def test_the_run_gave_every_rule_something_to_judge(runs):
    evidence, _ = runs
    histories = evidence.histories.values()
    readers = {reader for h in histories for readers in h.readers.values() for reader in readers}
    reruns = [pair for history in histories for pair in pairwise(history.runs)]
    assert len(histories) == 120
    assert readers == {"reply", "replay", "poll", "callback", "workflow", "audit"}
    assert any(evidence.lost_its_lease(first, by=second.at) for first, second in reruns)
    assert any(history.workflows for history in histories)
    assert any(history.at_most_once for history in histories)
    assert evidence.promised


def test_the_checker_notices_a_broken_owner_check(runs):
    _, evidence = runs
    assert true_outcomes in check(evidence)
