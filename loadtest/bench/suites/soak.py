"""Memory under long load, with a retention of a minute. Run it with `soak --seconds 600`."""

from functools import partial

from loadtest.bench.frame import Contender, Target
from loadtest.bench.stage import Stage, calls_to
from loadtest.bench.wrk import Calls

TARGETS = [
    Target("peak MB", "SQLite", at_most=250, aim=150),
    Target("last / second quarter's peak", "SQLite", at_most=1.1),
]
ROUNDS = 1
BY_NAME_ONLY = True


async def contenders(stage: Stage) -> dict[str, Contender]:
    gateway = await stage.gateway(policies={"bench/*": {"retention": "1m"}})
    return {"SQLite": partial(_soak, calls_to(gateway))}


async def _soak(calls: Calls, seconds: int) -> dict[str, float]:
    """Caches fill in the first quarter."""
    quarters = [await calls(max(seconds // 4, 1)) for _ in range(4)]
    peaks = [quarter["peak MB"] for quarter in quarters]
    return {
        "calls/s": sum(quarter["calls/s"] for quarter in quarters) / 4,
        "peak MB": max(peaks),
        "last / second quarter's peak": peaks[3] / peaks[1],
    }
