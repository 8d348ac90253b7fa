"""Places are shared out so that a caller who is alone has all, and nobody is shut out."""

import asyncio

from nexusgw.base.shares import Shares


def fill(shares, caller):
    taken = 0
    while shares.has_room(caller):
        shares.take(caller)
        taken += 1
    return taken


def test_a_caller_who_is_alone_has_every_place_and_later_ones_still_get_some():
    shares = Shares(100)
    assert [fill(shares, caller) for caller in "abcde"] == [100, 50, 25, 13, 6]


def test_the_ceiling_holds_however_many_callers_come():
    shares = Shares(100)
    assert sum(fill(shares, caller) for caller in range(1000)) == shares.ceiling


def test_two_who_take_all_they_can_end_up_with_half_each():
    shares = Shares(100)
    held = {caller: fill(shares, caller) for caller in "ab"}
    for caller in "ab" * 100:
        shares.give_back(caller)
        held[caller] += fill(shares, caller) - 1
    assert held == {"a": 50, "b": 50}


async def test_whoever_holds_least_goes_first_and_a_waiter_who_left_takes_nothing():
    shares, order = Shares(1), []

    async def wait(caller, name):
        await shares.wait_and_take(caller)
        order.append(name)

    shares.take("a")
    shares.take("c")
    first, left, second, other = [
        asyncio.create_task(wait(name[0], name)) for name in ("a1", "a2", "a3", "b1")
    ]
    await asyncio.sleep(0)
    left.cancel()
    shares.give_back("c")
    await other
    shares.give_back("b")
    shares.give_back("a")
    await first
    shares.give_back("a")
    await second
    shares.give_back("a")
    assert (order, fill(shares, "a")) == (["b1", "a1", "a3"], 1)
