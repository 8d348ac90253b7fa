"""How long after its time a delayed call begins, while the echo runs at full speed."""

import time
from datetime import UTC, datetime
from functools import partial
from statistics import median

from harness.gateways import GatewayProcess
from loadtest.bench.frame import Bound, Contender, WrongAnswers
from loadtest.bench.stage import Stage, calls_to

BOUNDS = [Bound("latest ms", store, at_most=1000) for store in ("SQLite", "PostgreSQL")]

_CALLS = 100
_LEAD_SECONDS = 2  # For the calls to be sent, and the echo to warm up.


async def contenders(stage: Stage) -> dict[str, Contender]:
    return {
        "SQLite": partial(_lateness, await stage.gateway()),
        "PostgreSQL": partial(_lateness, await stage.gateway(database=await stage.postgres())),
    }


async def _lateness(gateway: GatewayProcess, seconds: int) -> dict[str, float]:
    first = time.time() + _LEAD_SECONDS
    times = [round(first + seconds * n / _CALLS, 3) for n in range(_CALLS)]
    tokens = []
    for at in times:
        headers = {"Nexusgw-Start-At": datetime.fromtimestamp(at, UTC).isoformat()}
        tokens.append((await gateway.http.start("bench/nap", 0, headers=headers)).token)
    await calls_to(gateway)(seconds + _LEAD_SECONDS)
    began = [(await gateway.http.result(token)).json for token in tokens]
    late = [(ran - at) * 1000 for ran, at in zip(began, times, strict=True)]
    if min(late) < -1:
        raise WrongAnswers(f"A call began {-min(late):.0f} ms early.")
    return {"p50 ms": median(late), "latest ms": max(late)}
