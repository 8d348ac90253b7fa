"""One round beside a bad neighbour: a good key's latency, memory and recovery."""

import asyncio
import itertools
import json
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

import aiohttp

from harness.gateways import ROOT, GatewayProcess
from harness.keyed import new_key
from harness.names import unique
from loadtest.bench.frame import Bound, WrongAnswers
from loadtest.bench.memory import peak_memory
from loadtest.bench.stage import ECHO, Stage, calls_to
from loadtest.bench.wrk import BODY, Calls

GoodCall = Callable[[aiohttp.ClientSession], Awaitable[None]]

_APP = "loadtest.bench.unruly:app"
_SERVICES = "/nexus/endpoints/main/services"
_CALLS_A_SECOND = 50
_RECOVERED = 0.8  # Of the earlier rate. One second's rate varies by more than a tenth.
_LONGEST_RECOVERY_SECONDS = 20
_EXPECTED = {"200", "201", "202", "408", "429", "abandoned"}


def bounds(name: str) -> list[Bound]:
    return [
        Bound("p99 ms", name, at_most=250),
        Bound("recovery s", name, at_most=5),
        Bound("peak MB", name, at_most=1000),
    ]


async def echo(session: aiohttp.ClientSession, operation: str = ECHO) -> None:
    await _expect(200, session.post(f"{_SERVICES}/{operation}", data=BODY))


async def echo_in_thread(session: aiohttp.ClientSession) -> None:
    await echo(session, "unruly/echo_in_thread")


async def start_and_cancel(session: aiohttp.ClientSession) -> None:
    """It lasts until the cancel has reached the handler, and has ended the operation."""
    path = f"{_SERVICES}/unruly/cancelable"
    token = await _expect(201, session.post(path))
    await _expect(202, session.post(f"{path}/cancel", headers={"Nexus-Operation-Token": token}))
    await _expect(424, session.get(f"/operations/{token}/result?wait=30"))


async def beside(
    stage: Stage, behaviour: str, good_call: GoodCall, seconds: int, **settings: str
) -> dict[str, float]:
    """`behaviour` names a method of `Neighbour`."""
    release = stage.folder / unique("release")
    async with stage.new_gateway(_APP, shutdown_grace="0s", **settings) as gateway:
        good, bad = await new_key(gateway.http), await new_key(gateway.http)
        echoes = calls_to(gateway, headers={"Authorization": f"Bearer {good.key}"})
        before = (await echoes(1))["calls/s"]
        async with peak_memory(gateway) as memory:
            neighbour = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "loadtest.bench.neighbour", behaviour),
                *(gateway.http.url, bad.key, str(seconds), release),
                stdout=asyncio.subprocess.PIPE,
                cwd=ROOT,
            )
            await neighbour.stdout.readline()
            ended = asyncio.create_task(neighbour.communicate())
            try:
                times = await _steadily(gateway, good.key, good_call, ended)
            finally:
                output, _ = await ended
                release.touch()
            recovery = await _recovery(echoes, before)
    statuses = json.loads(output) if neighbour.returncode == 0 else {}
    if not statuses or statuses.keys() - _EXPECTED:
        raise WrongAnswers(f"The neighbour ({behaviour}) failed, or was answered {statuses}.")
    return {
        "p50 ms": times[len(times) // 2] * 1000,
        "p99 ms": times[len(times) * 99 // 100] * 1000,
        "recovery s": recovery,
        **memory,
        "its refusals": statuses.pop("429", 0),
        "its other requests": sum(statuses.values()),
    }


async def _steadily(
    gateway: GatewayProcess, key: str, call: GoodCall, until: asyncio.Task
) -> list[float]:
    """Calls keep to a timetable, so that a stall counts against all that were due during it."""

    async def timed(due: float) -> float:
        await call(session)
        return time.monotonic() - due

    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    async with aiohttp.ClientSession(gateway.http.url, headers=headers) as session:
        calls = []
        for due in itertools.count(time.monotonic(), 1 / _CALLS_A_SECOND):
            await asyncio.sleep(due - time.monotonic())
            if until.done():
                break
            calls.append(asyncio.create_task(timed(due)))
        return sorted(await asyncio.gather(*calls))


async def _recovery(echoes: Calls, before: float) -> float:
    """From the neighbour's end to the end of the first second that has the earlier rate."""
    began = time.monotonic()
    while True:
        rate = (await replace(echoes, watch=None)(1))["calls/s"]
        took = time.monotonic() - began
        if rate >= before * _RECOVERED or took > _LONGEST_RECOVERY_SECONDS:
            return took


async def _expect(status: int, request: Awaitable[aiohttp.ClientResponse]) -> str:
    response = await request
    body = await response.read()
    if response.status != status:
        raise WrongAnswers(f"The good key got {response.status}, not {status}: {body[:200]!r}")
    return response.headers.get("Nexus-Operation-Token", "")
