"""The gateway's memory while it asks a REST service about each of 10,000 open operations."""

import asyncio
from functools import partial

import aiohttp
from aiohttp import web

from harness.client import Http
from harness.receiver import Received, receiving
from harness.waiting import eventually
from loadtest.bench.crowd import many_times
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import Stage

BOUNDS = [Bound("peak MB", "10,000 being polled", at_most=250)]
ROUNDS = 1

_COUNT = 10_000
_EXPORT = {"method": "POST", "path": "/exports", "poll": {"state": "status", "succeeded": "done"}}


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {"10,000 being polled": partial(_follow, stage)}


async def _take_on(request: Received) -> web.Response:
    return web.Response(status=202, headers={"Location": request.headers["Idempotency-Key"]})


async def _follow(stage: Stage, seconds: int) -> dict[str, float]:
    """It goes on until every job has been asked about, and then for `seconds`."""
    async with (
        receiving() as service,
        stage.new_gateway() as gateway,
        aiohttp.ClientSession() as session,
    ):
        service.answers["/exports"], http = _take_on, Http(gateway.http.url, session=session)
        target = {"type": "http", "url": service.url, "operations": {"exports/run": _EXPORT}}
        await http.post("/admin/endpoints", {"name": "rest", "target": target})
        asked_about: set[str] = set()

        def all_were_polled() -> bool:
            asked_about.update(request.path for request in service.requests)
            service.requests.clear()
            return len(asked_about - {"/exports"}) == _COUNT

        async with peak_memory(gateway) as memory:
            await many_times(lambda: http.start("exports/run", on="rest"), _COUNT)
            await eventually(all_were_polled, 120)
            await asyncio.sleep(seconds)
        metrics = (await http.get("/metrics")).body.decode()
    if f'nexusgw_open_operations{{nexus_endpoint="rest"}} {_COUNT}.0\n' not in metrics:
        raise WrongAnswers(f"The gateway does not have {_COUNT} operations open.")
    return memory
