"""The benchmark's arithmetic, and that it refuses to time wrong answers. No speed is asserted."""

import pytest

from harness.names import free_port
from loadtest.bench import suites
from loadtest.bench.frame import Bound, WrongAnswers, measure
from loadtest.bench.stage import calls_to, proxied_calls_to, staged
from loadtest.bench.wrk import Calls


@pytest.fixture(scope="module")
async def gateway():
    async with staged() as stage:
        yield await stage.gateway()


async def test_contenders_take_turns_in_both_directions():
    turns = []

    def contender(name):
        async def one_round(seconds):
            turns.append(name)
            return {"turn": len(turns)}

        return one_round

    samples = await measure({name: contender(name) for name in "ab"}, rounds=3, seconds=1)
    assert samples == {"a": {"turn": [1, 4, 5]}, "b": {"turn": [2, 3, 6]}}


def test_a_bound_is_judged_by_the_median_of_each_rounds_ratio():
    samples = {"ours": {"rate": [10, 30, 90]}, "theirs": {"rate": [5, 30, 10]}}
    assert Bound("rate", "ours", "theirs", at_least=2).is_met(samples)
    assert not Bound("rate", "ours", "theirs", at_least=3).is_met(samples)
    assert Bound("rate", "ours", at_most=30).is_met(samples)
    assert not Bound("rate", "ours", at_most=29).is_met(samples)


@pytest.mark.parametrize("name", suites.NAMES)
def test_each_suite_has_what_the_frame_needs(name):
    suite = suites.load(name)
    assert suite.__doc__
    assert callable(suite.contenders)
    assert all(bound.at_least < bound.at_most for bound in suite.BOUNDS)


@pytest.mark.slow
async def test_right_answers_are_timed(gateway):
    figures = await proxied_calls_to(gateway, connections=2)(1)
    assert set(figures) == {"calls/s", "p50 ms", "p99 ms", "peak MB", "CPU ms/call"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"expected": b"{}"}, "200, replayed false"),
        ({"expected": b"{}", "probe": "/healthz"}, "200, replayed false"),
        ({"operation": "bench/nothing"}, "404"),
        ({"headers": {"Idempotency-Key": "always the same"}}, "200, replayed true"),
    ],
)
@pytest.mark.slow
async def test_wrong_answers_are_not_timed(gateway, options, said):
    with pytest.raises(WrongAnswers, match=said):
        await calls_to(gateway, connections=2, **options)(1)


async def test_a_server_that_is_down_is_not_timed():
    with pytest.raises(WrongAnswers, match="could not call"):
        await Calls(f"http://127.0.0.1:{free_port()}/")(1)
