"""Operations that a workflow backs, 32 at a time, from the start to the callback.

Each workflow returns its input. The gateway runs the workflows in its own process.
"""

import asyncio
from dataclasses import asdict
from functools import partial

import aiohttp
from aiohttp import web

from harness.names import unique
from harness.receiver import Received, receiving
from loadtest.bench.app import Order
from loadtest.bench.crowd import in_a_loop
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import LASTING, Stage

BOUNDS = [Bound("operations/s", "SQLite", "stock worker", at_least=0.9, aim=1.1)]

_AT_ONCE = 32
_CALLBACK_SECONDS = 60


async def contenders(stage: Stage) -> dict[str, Contender]:
    cluster = await stage.cluster()
    gateway = await stage.gateway(LASTING, task_queue=unique("queue"), **cluster.settings)
    routes = {
        "SQLite": await gateway.http.services_url(),
        "stock worker": cluster.own_route(await stage.worker_target("lasting_worker")),
    }
    receiver, session = await stage.keep(receiving()), await stage.keep(aiohttp.ClientSession())
    arrivals: dict[str, asyncio.Queue[Received]] = {}

    async def arrive(callback: Received) -> web.Response:
        arrivals[callback.query["id"]].put_nowait(callback)
        return web.Response()

    receiver.answers["/hook"] = arrive

    async def operate(route: str) -> None:
        id = unique("order")
        order, arrivals[id] = asdict(Order(1250, "EUR", id)), asyncio.Queue()
        async with session.post(
            f"{route}/lasting/echo",
            json=order,
            headers={"Nexus-Request-Id": id},
            params={"callback": f"{receiver.url}/hook?id={id}"},
        ) as started:
            said = await started.text()
            if started.status != 201:
                raise WrongAnswers(f"A start was answered {started.status}: {said}")
        try:
            callback = await asyncio.wait_for(arrivals[id].get(), _CALLBACK_SECONDS)
        except TimeoutError:
            raise WrongAnswers(f"No callback came from {route}.") from None
        if callback.json != order:
            raise WrongAnswers(f"A callback held {callback.body!r}.")

    async def one_round(route: str, seconds: int) -> dict[str, float]:
        rate, p50 = await in_a_loop(partial(operate, route), _AT_ONCE, seconds)
        return {"operations/s": rate, "p50 ms": p50}

    for route in routes.values():
        await one_round(route, 1)  # To warm up.
    return {name: partial(one_round, route) for name, route in routes.items()}
