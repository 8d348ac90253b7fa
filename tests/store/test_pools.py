"""The connection that stays checked out between uses."""

import asyncio

import pytest

from harness.postgres import execute
from harness.waiting import eventually
from nexusgw.store.pools import Pools


@pytest.fixture
async def pools(postgres):
    pools = await Pools.open(postgres)
    yield pools
    pools.close()


async def backend(pools):
    """By way of the pool that has room for one connection."""
    async with pools.borrow(pools.pings, 30) as borrowed:
        return await borrowed.connection.fetchval("SELECT pg_backend_pid()")


async def test_it_goes_to_those_who_wait_for_it(pools):
    assert len(set(await asyncio.gather(*(backend(pools) for _ in range(5))))) == 1


async def test_it_is_replaced_without_an_error_if_it_broke_while_idle(pools, postgres):
    before, spare = await backend(pools), pools.pings._spare._con
    await execute(postgres, f"SELECT pg_terminate_backend({before})")
    await eventually(spare.is_closed)

    assert await backend(pools) != before


async def test_it_expires_with_the_rest_whether_idle_or_in_use(pools):
    idle = await backend(pools)
    await pools.reconnect()
    async with pools.borrow(pools.pings, 30) as borrowed:
        in_use = borrowed.connection.get_server_pid()
        await pools.reconnect()

    assert len({idle, in_use, await backend(pools)}) == 3
