"""One ending's consequences are over before the next ending is shown."""

import asyncio

import pytest

from nexusgw_services.runs.records import Entry
from nexusgw_services.runs.turns import Turns


async def passes(count):
    for _ in range(count):
        await asyncio.sleep(0)


@pytest.mark.parametrize("aside_passes", range(15, 25))
async def test_what_follows_a_line_of_the_log_belongs_to_the_same_turn(aside_passes):
    turns, seen = Turns([]), []
    turns.has_branches = True

    async def branch(position, aside_passes, later_passes):
        async with turns.take(Entry(kind="step", position=position, after=0)):
            pass
        with turns.aside():
            await passes(aside_passes)
        await passes(later_passes)  # As an ending gets through `gather` or a task group.
        seen.append(position)

    await asyncio.gather(branch(1, aside_passes, 5), branch(2, 0, 0))

    assert seen == [1, 2]
