"""Waiting on a condition."""

import asyncio
import inspect


async def eventually(probe, seconds=60):
    """Call `probe`, plain or async, until it gives something true, and return that."""
    loop = asyncio.get_running_loop()
    give_up, pause = loop.time() + seconds, 0.005
    while True:
        value = probe()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert loop.time() < give_up, f"{probe} was still {value!r} after {seconds} s"
        await asyncio.sleep(pause)
        pause = min(pause * 2, 0.1)
