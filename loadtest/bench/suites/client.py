"""64 echoes in flight from one `nexusgw.Client`, and from a bare aiohttp client."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import asdict

import aiohttp

import nexusgw
from loadtest.bench.app import Bench, Order
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage, calls_to

BOUNDS = [Bound("calls/s", "Client", "bare aiohttp", at_least=0.7)]

_IN_FLIGHT = 64
_ORDER = Order(1250, "EUR", "A-1001")


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway()
    client = await stage.keep(nexusgw.Client(gateway.http.url))
    session = await stage.keep(aiohttp.ClientSession())
    url, order = calls_to(gateway).url, asdict(_ORDER)

    async def typed() -> bool:
        return await client.call(Bench.echo, _ORDER) == _ORDER

    async def bare() -> bool:
        headers = {"Nexus-Request-Id": str(uuid.uuid4())}
        async with session.post(url, json=order, headers=headers) as reply:
            return await reply.json() == order

    contenders = {"Client": _kept_busy(typed), "bare aiohttp": _kept_busy(bare)}
    for warm_up in contenders.values():
        await warm_up(1)
    return contenders


def _kept_busy(echoes: Callable[[], Awaitable[bool]]) -> Contender:
    async def keep_calling(until: float) -> int:
        calls = 0
        while time.monotonic() < until:
            if not await echoes():
                raise WrongAnswers("An echo came back changed.")
            calls += 1
        return calls

    async def one_round(seconds: int) -> dict[str, float]:
        began, spent = time.monotonic(), time.process_time()
        callers = (keep_calling(began + seconds) for _ in range(_IN_FLIGHT))
        calls = sum(await asyncio.gather(*callers))
        return {
            "calls/s": calls / (time.monotonic() - began),
            "caller's CPU µs": (time.process_time() - spent) / calls * 1e6,
        }

    return one_round
