"""Time limits that cost a timer only once they have stood for a while."""

import asyncio

from nexusgw._tasks import Alarms, Tasks


async def test_an_alarm_rings_unless_it_is_cleared_before_or_after_it_gets_its_timer():
    alarms, rung = Alarms(Tasks()), asyncio.Queue()
    early, late, first, last = (lambda n=n: rung.put(n) for n in ("early", "late", "first", "last"))
    alarms.set(early, 0)
    alarms.set(first, 0)
    alarms.clear(early)
    assert await rung.get() == "first"

    async def clear_late():
        alarms.clear(late)

    alarms.clear(first)
    alarms.set(clear_late, 0)
    alarms.set(late, 1)
    alarms.set(last, 1.1)
    assert await rung.get() == "last"
    assert rung.empty()
