"""The 429s on 64 connections while 2,000 handlers that wait fill `limits.in_flight`.

Recovery runs from letting them all end to the first call that is served. Then it runs the echo.
"""

import json
import time
from dataclasses import replace
from functools import partial

from harness.client import Http
from harness.names import unique
from harness.receiver import receiving
from harness.waiting import eventually
from loadtest.bench.crowd import many_times
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import ECHO, LASTING, Stage, calls_to
from loadtest.bench.wrk import BODY, Calls
from nexusgw.base.settings import Limits

BOUNDS = [
    Bound("refusal p99 ms", "overloaded", at_most=100),
    Bound("recovery ms", "overloaded", at_most=1000),
    Bound("calls/s", "overloaded", "never overloaded", at_least=0.9),
]
ROUNDS = 3

_IN_FLIGHT = Limits().in_flight


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway(LASTING)
    return {
        "overloaded": partial(_overload, stage, gateway.http, calls_to(gateway)),
        "never overloaded": calls_to(await stage.gateway(LASTING)),
    }


async def _overload(stage: Stage, http: Http, echoes: Calls, seconds: int) -> dict[str, float]:
    """Recovery runs from letting the handlers end to the first call that is served."""
    release, echo = stage.folder / unique("release"), partial(http.start, ECHO, json.loads(BODY))

    async def hold() -> None:
        options = {"callback": f"{receiver.url}/hook", "headers": {"Request-Timeout": "10ms"}}
        if (reply := await http.start("lasting/hold", str(release), **options)).status != 201:
            raise WrongAnswers(f"A start within the limit was answered {reply}.")

    async def serves() -> bool:
        return (await echo()).status == 200

    async with receiving() as receiver:
        await many_times(hold, _IN_FLIGHT)
        refusal = await echo()
        refusals = await replace(echoes, status=429, expected=refusal.body)(seconds)
        release.touch()
        released = time.monotonic()
        await eventually(serves)
        recovery = time.monotonic() - released
        await receiver.got("/hook", _IN_FLIGHT)
    return await echoes(seconds) | {
        "refusals/s": refusals["calls/s"],
        "refusal p99 ms": refusals["p99 ms"],
        "recovery ms": recovery * 1000,
    }
