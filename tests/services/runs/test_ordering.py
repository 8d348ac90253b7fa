"""One ending's consequences are over before the next ending is shown."""

import asyncio

import pytest

from nexusgw_services.runs.ordering import EndingOrder
from nexusgw_services.runs.records import Entry


async def passes(count):
    for _ in range(count):
        await asyncio.sleep(0)


@pytest.mark.parametrize("aside_passes", range(15, 25))
async def test_what_follows_a_line_of_the_log_comes_before_the_next_ending(aside_passes):
    order, seen = EndingOrder([]), []
    order.has_branches = True

    async def branch(position, aside_passes, later_passes):
        async with order.in_place(Entry(kind="step", position=position, after=0)):
            pass
        with order.aside():
            await passes(aside_passes)
        await passes(later_passes)  # As an ending gets through `gather` or a task group.
        seen.append(position)

    await asyncio.gather(branch(1, aside_passes, 5), branch(2, 0, 0))

    assert seen == [1, 2]
