"""Filling a gateway's outbox, through its own API."""

import asyncio

from aiohttp import web

from harness.client import Http
from harness.receiver import Received
from loadtest.bench.crowd import many_times
from loadtest.bench.frame import WrongAnswers

_NAP_SECONDS = 0.2


async def owe_callbacks(gateway: Http, url: str, count: int) -> set[str]:
    """Start operations that outlast their request, and return their tokens."""
    tokens: set[str] = set()

    async def start() -> None:
        while True:
            reply = await gateway.start(
                "bench/nap", _NAP_SECONDS, callback=url, headers={"Request-Timeout": "10ms"}
            )
            if reply.status == 201:
                return tokens.add(reply.token)
            if reply.status != 200:  # A 200 beat its own 201, so no callback is owed for it.
                raise WrongAnswers(f"A start was answered {reply}.")

    await many_times(start, count)
    return tokens


async def hang(request: Received) -> web.Response:
    return await asyncio.Future()
